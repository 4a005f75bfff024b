-- What a refresh has found.

-- Removes what was stored for URLs that have changed, to make way for what they hold now. With a reason, a page is gone.
-- It needs no lock, since only the lease's holder writes these rows.
CREATE OR REPLACE FUNCTION pg_temp.archive_pages(ids bigint[], reasons text[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO _event (id, event, reason)
    SELECT id, CASE WHEN reason IS NULL THEN 'changed' ELSE 'gone' END, reason
    FROM unnest(ids, reasons) found (id, reason)
    WHERE (SELECT true FROM _page p WHERE p.id = found.id);

    INSERT INTO _old_page (id, fetched_at, title, content_type, text, message)
    SELECT id, fetched_at, title, content_type, (SELECT text FROM _content c WHERE c.id = p.id),
        (SELECT message FROM _response r WHERE r.id = p.id)
    FROM _page p
    WHERE id = ANY (ids) AND coalesce(
        (SELECT keep_versions FROM _crawl),
        (SELECT true FROM _relevant r WHERE r.id = p.id LIMIT 1),
        (SELECT true FROM _event e WHERE e.id = p.id AND e.event = 'entered' AND e.at >= p.fetched_at LIMIT 1)
    );

    PERFORM pg_temp.keep_links(ids);
    PERFORM pg_temp.delete_pages(ids);
END $$;

-- Makes way for the new rows of pages that have not changed but for their menus, directives or metadata.
-- A response goes with the time at which it was fetched, so only the renewed pages lose theirs.
CREATE OR REPLACE FUNCTION pg_temp.clear_amended(ids bigint[], renewed bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM _page WHERE id = ANY (ids) ORDER BY id FOR UPDATE;  -- keeps a search from indexing them meanwhile
    PERFORM pg_temp.keep_links(ids);
    DELETE FROM _content WHERE id = ANY (ids);
    DELETE FROM _score WHERE id = ANY (ids);
    DELETE FROM _relevant WHERE id = ANY (ids);
    DELETE FROM _response WHERE id = ANY (renewed);
    UPDATE _page SET fetched_at = now() WHERE id = ANY (renewed);
END $$;

-- For the same pages, once their new rows are stored. Call it after revisit().
CREATE OR REPLACE FUNCTION pg_temp.amend_urls(
    ids bigint[], rewritten bigint[], reasons text[], digests bigint[], etags text[], modified_dates text[]
) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE _url u SET reason = v.reason, digest = v.digest, etag = v.etag, last_modified = v.last_modified
    FROM unnest(ids, reasons, digests, etags, modified_dates) v (id, reason, digest, etag, last_modified)
    WHERE u.id = v.id AND u.id = ANY (ids);
    UPDATE _crawl SET has_stale_paths = true;
    PERFORM _search_outdate(ids, rewritten);
END $$;

-- A link once followed keeps counting, so that no page leaves because of what happened to another.
CREATE OR REPLACE FUNCTION pg_temp.keep_links(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO _former_link AS former (id, kind, cost, link_ids)
    SELECT id, 'page', _tunnel_cost(id, 0), (SELECT link_ids FROM _content c WHERE c.id = p.id)
    FROM _page p WHERE id = ANY (ids) AND NOT nofollow
    UNION ALL
    SELECT id, 'redirect', 0, ARRAY[next_id, final_id] FROM _url WHERE id = ANY (ids) AND final_id IS NOT NULL
    UNION ALL
    SELECT id, 'listing', 0, link_ids FROM _listing WHERE id = ANY (ids)
    ON CONFLICT (id, kind, cost) DO UPDATE
    SET link_ids = ARRAY(SELECT DISTINCT unnest(former.link_ids || excluded.link_ids));
END $$;

CREATE OR REPLACE FUNCTION pg_temp.delete_pages(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM _page WHERE id = ANY (ids);
    DELETE FROM _content WHERE id = ANY (ids);
    DELETE FROM _score WHERE id = ANY (ids);
    DELETE FROM _relevant WHERE id = ANY (ids);
    DELETE FROM _response WHERE id = ANY (ids);
    DELETE FROM _listing WHERE id = ANY (ids);
END $$;

-- Chains of redirects that passed through these URLs now end there.
CREATE OR REPLACE FUNCTION pg_temp.cut_redirects(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE _url SET next_id = NULL, final_id = NULL WHERE id = ANY (ids) AND final_id IS NOT NULL;
    WITH RECURSIVE upstream (id, end_id) AS (
        SELECT id, next_id FROM _url WHERE next_id = ANY (ids)
        UNION
        SELECT u.id, upstream.end_id FROM upstream JOIN _url u ON u.next_id = upstream.id
    )
    UPDATE _url u SET final_id = upstream.end_id FROM upstream WHERE u.id = upstream.id AND u.state = 'redirected';
END $$;

-- Takes revisits out of the frontier, and counts each URL once in a run. Returns those that are its first.
CREATE OR REPLACE FUNCTION pg_temp.close_revisits(worker integer, ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    run _run := (SELECT r FROM _run r WHERE id = (SELECT run_id FROM _worker WHERE id = worker));
    firsts bigint[];
BEGIN
    WITH closed AS (DELETE FROM _frontier WHERE id = ANY (ids) AND is_revisit RETURNING id)
    SELECT coalesce(array_agg(id), '{}') INTO firsts FROM closed
    WHERE (SELECT true FROM _url u WHERE u.id = closed.id AND u.checked_at >= run.started_at) IS NULL
        AND (SELECT true FROM _suspect s WHERE s.id = closed.id AND s.run_id = run.id) IS NULL;
    UPDATE _run SET revisited = revisited + cardinality(firsts) WHERE id = run.id;
    RETURN firsts;
END $$;

-- Sets revisits aside until the supervisor has judged their site. Call it after revisit().
CREATE OR REPLACE FUNCTION pg_temp.hold(
    worker integer, ids bigint[], host_ids bigint[], problems text[], text_hashes bigint[], old_text_hashes bigint[],
    wordings bigint[], old_wordings bigint[], final_urls text[], first_statuses smallint[], messages bytea[]
) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_temp.close_revisits(worker, ids);
    WITH earlier AS (DELETE FROM _suspect WHERE id = ANY (ids) RETURNING id, outage_since, final_url)
    INSERT INTO _suspect (
        run_id, outage_since,
        id, host_id, problem, text_hash, old_text_hash, wording, old_wording, final_url, first_status, message
    )
    SELECT (SELECT run_id FROM _worker WHERE id = worker),
        -- Failures, which replace nothing, do not count towards max_outage.
        (SELECT outage_since FROM earlier e WHERE e.id = new.id AND (e.final_url IS NULL) = (new.final_url IS NULL)), new.*
    FROM unnest(
        ids, host_ids, problems, text_hashes, old_text_hashes, wordings, old_wordings, final_urls, first_statuses, messages
    ) new (id, host_id, problem, text_hash, old_text_hash, wording, old_wording, final_url);
END $$;

-- Ends revisits. The interval halves after a change and doubles without one; a changed URL is opened for finish_urls().
-- A revisit that failed changes nothing, so its URL stays due.
CREATE OR REPLACE FUNCTION pg_temp.revisit(
    worker integer, ids bigint[], have_changed boolean[], failures text[], etags text[], modified_dates text[]
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    rules _crawl := (SELECT c FROM _crawl c);
    changed_ids bigint[] := ARRAY(SELECT id FROM unnest(ids, have_changed) v (id, has_changed) WHERE has_changed);
    firsts bigint[] := pg_temp.close_revisits(worker, ids);
BEGIN
    DELETE FROM _suspect WHERE id = ANY (ids) AND (state = 'released' OR failures[array_position(ids, id)] IS NULL);
    IF changed_ids <> '{}' THEN
        UPDATE _run SET changed = changed + cardinality(changed_ids) WHERE id = (SELECT run_id FROM _worker WHERE id = worker);
        PERFORM pg_temp.cut_redirects(changed_ids);
        UPDATE _crawl SET has_stale_paths = true;
    END IF;

    UPDATE _url u SET reason = 'refresh failed: ' || v.failure
    FROM unnest(ids, failures) v (id, failure)
    WHERE u.id = v.id AND u.id = ANY (ids) AND v.failure IS NOT NULL AND u.state IN ('fetched', 'listed', 'redirected');

    UPDATE _url u
    SET state = CASE WHEN v.has_changed THEN 'open' ELSE u.state END,
        reason = CASE WHEN NOT starts_with(u.reason, 'refresh failed: ') THEN u.reason END,
        etag = coalesce(v.etag, u.etag),
        last_modified = coalesce(v.last_modified, u.last_modified),
        checked_at = now(),
        revisit_seconds = least(rules.max_interval, greatest(rules.min_interval, CASE
            WHEN v.has_changed THEN coalesce(u.revisit_seconds, rules.first_interval) / 2
            WHEN u.id <> ALL (firsts) THEN coalesce(u.revisit_seconds, rules.first_interval)
            ELSE greatest(coalesce(2 * u.revisit_seconds, rules.first_interval), extract(epoch FROM now() - u.checked_at))
        END))
    FROM unnest(ids, have_changed, failures, etags, modified_dates) v (id, has_changed, failure, etag, last_modified)
    WHERE u.id = v.id AND u.id = ANY (ids) AND v.failure IS NULL;
END $$;

-- Counts a failed attempt against the URL that a dead worker was reading.
CREATE OR REPLACE FUNCTION pg_temp.record_crash(worker integer, culprit bigint, cause text, max_attempts integer) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    lease _frontier;
BEGIN
    PERFORM pg_temp.lock_frontier();
    SELECT * INTO lease FROM _frontier WHERE id = culprit AND worker_id = worker;
    IF NOT FOUND THEN
        RETURN;
    ELSIF lease.attempts + 1 < max_attempts THEN
        PERFORM pg_temp.requeue(ids => ARRAY[culprit], waits => '{2}', reasons => ARRAY[cause]);
    ELSIF lease.is_revisit THEN
        PERFORM pg_temp.revisit(
            worker, ids => ARRAY[culprit], have_changed => '{false}', failures => ARRAY[cause], etags => '{}', modified_dates => '{}'
        );
    ELSE
        PERFORM pg_temp.finish_urls(
            worker, ids => ARRAY[id], urls => ARRAY[url], host_ids => ARRAY[host_id], states => '{failed}', reasons => ARRAY[cause],
            statuses => '{}', were_tried => '{true}', digests => '{}', etags => '{}', modified_dates => '{}'
        ) FROM _url WHERE id = culprit;
    END IF;
END $$;
