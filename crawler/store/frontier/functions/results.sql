-- What a worker has found. Each function takes one batch as parallel arrays, and all but add_hosts(),
-- add_listings() and announce() run under the frontier lock.
-- A lookup is written as LATERAL ... LIMIT 1, or an update given "id = ANY", so that it goes by index even while the
-- planner still believes that the table is empty. New rows, which are most, are spared the cost of ON CONFLICT.

CREATE OR REPLACE FUNCTION pg_temp.add_hosts(ids bigint[], hosts text[], extensions text[], suffixes text[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO _host (id, host, extension, suffix)
    SELECT * FROM unnest(ids, hosts, extensions, suffixes) ORDER BY 1
    ON CONFLICT DO NOTHING;
END $$;

CREATE OR REPLACE FUNCTION pg_temp.save_robots(
    origins text[], host_ids bigint[], bodies bytea[], problems text[], failure_counts integer[], most integer[],
    crawl_delays real[], answer_kinds text[]
) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO _robots (origin, host_id, body, problem, failures, max_failures, crawl_delay, answer_kind)
    SELECT * FROM unnest(origins, host_ids, bodies, problems, failure_counts, most, crawl_delays, answer_kinds)
    ON CONFLICT (origin) DO UPDATE
    SET body = excluded.body, problem = excluded.problem, failures = excluded.failures,
        max_failures = excluded.max_failures, crawl_delay = coalesce(excluded.crawl_delay, _robots.crawl_delay),
        answer_kind = coalesce(excluded.answer_kind, _robots.answer_kind), fetched_at = now();
    UPDATE _host h SET crawl_delay = (SELECT max(r.crawl_delay) FROM _robots r WHERE r.host_id = h.id)
    WHERE h.id = ANY (host_ids);
END $$;

-- Closes URLs. A stored page is never overwritten: only revisit() opens it again.
CREATE OR REPLACE FUNCTION pg_temp.finish_urls(
    worker integer, ids bigint[], urls text[], host_ids bigint[], states text[], reasons text[], statuses smallint[],
    were_tried boolean[], digests bigint[], etags text[], modified_dates text[]
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    reserved integer;
    spent integer;
    stored integer;
BEGIN
    WITH closed AS (DELETE FROM _frontier WHERE id = ANY (ids) RETURNING worker_id, attempts, is_counted, is_revisit)
    SELECT count(*) INTO reserved FROM closed WHERE (worker_id IS NOT NULL OR attempts > 0 OR is_counted) AND NOT is_revisit;
    reserved := reserved + (SELECT count(*) FROM _url WHERE id = ANY (ids) AND tried AND state <> 'fetched');

    WITH written AS (
        INSERT INTO _url (id, url, host_id, state, reason, http_status, tried, digest, etag, last_modified, checked_at)
        SELECT *, now()
        FROM unnest(ids, urls, host_ids, states, reasons, statuses, were_tried, digests, etags, modified_dates)
        ON CONFLICT (id) DO UPDATE
        SET state = excluded.state, reason = excluded.reason, http_status = excluded.http_status,
            tried = excluded.tried, digest = excluded.digest, etag = excluded.etag,
            last_modified = excluded.last_modified, checked_at = now(), next_id = NULL, final_id = NULL
        WHERE _url.state <> 'fetched'
        RETURNING state, tried
    )
    SELECT count(*) FILTER (WHERE tried), count(*) FILTER (WHERE state = 'fetched') INTO spent, stored FROM written;

    IF spent <> reserved THEN
        UPDATE _crawl SET tried = tried + spent - reserved;
    END IF;
    UPDATE _run SET pages = pages + stored WHERE stored > 0 AND id = (SELECT run_id FROM _worker WHERE id = worker);
END $$;

-- Points settled URLs at their targets, which go to the front of the frontier.
CREATE OR REPLACE FUNCTION pg_temp.redirect(
    ids bigint[], target_ids bigint[], target_urls text[], host_ids bigint[], refusals text[], domain_ids smallint[],
    hop_counts smallint[], notes real[], max_hops integer
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    final bigint;
BEGIN
    FOR i IN 1 .. cardinality(ids) LOOP
        IF (SELECT state FROM _url WHERE id = ids[i]) <> 'redirected' THEN
            -- Another worker has stored a page here. The target is known by now, though nothing may lead to it.
            INSERT INTO _frontier (id, host_id, parked)
            SELECT id, host_id, (SELECT true FROM _path t WHERE t.id = u.id) IS NULL
            FROM _url u WHERE id = target_ids[i] AND state = 'open'
            ON CONFLICT DO NOTHING;
            CONTINUE;
        END IF;
        final := coalesce((SELECT final_id FROM _url WHERE id = target_ids[i]), target_ids[i]);
        IF final = ids[i] OR hop_counts[i] > max_hops THEN
            UPDATE _url
            SET state = 'failed', final_id = NULL,
                reason = CASE WHEN final = ids[i] THEN 'redirect loop' ELSE 'too many redirects' END
            WHERE id = ANY (ids[i] || ARRAY(SELECT id FROM _url WHERE final_id = ids[i]));
            CONTINUE;
        END IF;
        UPDATE _url SET next_id = target_ids[i] WHERE id = ids[i];
        UPDATE _url SET final_id = final WHERE id = ANY (ids[i] || ARRAY(SELECT id FROM _url WHERE final_id = ids[i]));

        INSERT INTO _url (id, url, host_id, state, reason)
        VALUES (target_ids[i], target_urls[i], host_ids[i], CASE WHEN refusals[i] IS NULL THEN 'open' ELSE 'out_of_scope' END,
            refusals[i])
        ON CONFLICT (id) DO UPDATE SET state = 'open', reason = NULL
        WHERE _url.state = 'out_of_scope' AND refusals[i] IS NULL;

        INSERT INTO _frontier (id, host_id, domain_id, urgency, redirects, note, parked)
        SELECT id, host_id, domain_ids[i], 1, hop_counts[i], notes[i], false FROM _url WHERE id = target_ids[i] AND state = 'open'
        ON CONFLICT (id) DO UPDATE SET urgency = greatest(_frontier.urgency, 1);
    END LOOP;
END $$;

-- The URLs of sitemaps and feeds, as pairs. Call it before add_links().
CREATE OR REPLACE FUNCTION pg_temp.add_listings(ids bigint[], target_ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO _listing (id, link_ids)
    SELECT id, array_agg(target_id) FROM unnest(ids, target_ids) pair (id, target_id) GROUP BY id ORDER BY id
    ON CONFLICT (id) DO UPDATE SET link_ids = excluded.link_ids;
END $$;

-- Returns leased URLs to the frontier: after a wait if an attempt failed, else as they were.
CREATE OR REPLACE FUNCTION pg_temp.requeue(
    ids bigint[], waits real[] DEFAULT '{}', reasons text[] DEFAULT '{}', statuses smallint[] DEFAULT '{}'
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    refund integer;
BEGIN
    WITH returned AS (
        UPDATE _frontier f
        SET worker_id = NULL,
            attempts = f.attempts + (back.reason IS NOT NULL)::integer,
            urgency = CASE WHEN back.reason IS NULL THEN f.urgency ELSE 2 END,
            not_before = CASE WHEN back.wait > 0 THEN clock_timestamp() + back.wait * interval '1 second' END
        FROM unnest(ids, waits, reasons) back (id, wait, reason)
        WHERE f.id = back.id AND f.id = ANY (ids) AND f.worker_id IS NOT NULL
        RETURNING f.attempts, f.is_counted, f.is_revisit
    )
    SELECT count(*) INTO refund FROM returned WHERE attempts = 0 AND NOT is_counted AND NOT is_revisit;
    UPDATE _crawl SET tried = tried - refund WHERE refund > 0;

    UPDATE _url u SET reason = back.reason, http_status = back.status
    FROM unnest(ids, reasons, statuses) back (id, reason, status)
    WHERE u.id = back.id AND u.id = ANY (ids) AND u.state = 'open' AND back.reason IS NOT NULL;
END $$;

-- Tells the other workers of new pages to learn from, as many as one notice can hold.
CREATE OR REPLACE FUNCTION pg_temp.announce(ids bigint[], channel text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify(channel, array_to_string(ids[:300], ' ')) WHERE (SELECT count(*) FROM _worker) > 1;
END $$;
