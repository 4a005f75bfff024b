-- Who may request what, and when. A slot is the right to send one request to a host; a leased URL comes with one.
-- All that write run under the frontier lock.

-- How many slots at this host the worker may take now.
CREATE OR REPLACE FUNCTION pg_temp.free_slots(h _host, rules _crawl, worker integer, fair_share integer, at timestamptz)
RETURNS integer LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN h.ready_at > at OR h.starting_worker IS NOT NULL THEN 0 ELSE least(
        CASE WHEN h.crawl_delay IS NULL THEN 1 ELSE rules.per_host END - cardinality(h.holders),
        fair_share - cardinality(array_positions(h.holders, worker)),
        CASE WHEN greatest(rules.delay, h.crawl_delay) > 0 THEN 1 END
    ) END
$$;

CREATE OR REPLACE FUNCTION pg_temp.take_slots(worker integer, host_ids bigint[], rules _crawl) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE _host h
    SET holders = h.holders || array_fill(worker, ARRAY[cardinality(array_positions(host_ids, h.id))]),
        starting_worker = CASE WHEN greatest(rules.delay, h.crawl_delay) > 0 THEN worker END
    WHERE h.id = ANY (host_ids);
END $$;

-- For each host: whether the awaited request has left, how many slots have ended, and how long it must now be left alone.
-- Once ten URLs in a row have failed there, the back-off doubles with every second one more, up to an hour.
CREATE OR REPLACE FUNCTION pg_temp.report_hosts(
    worker integer, ids bigint[], have_started boolean[], ended integer[], waits real[], backoff_reasons text[],
    have_answered boolean[], failure_counts integer[]
) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE _host h
    SET holders = array_remove(h.holders, worker)
            || array_fill(worker, ARRAY[greatest(0, cardinality(array_positions(h.holders, worker)) - report.ended)]),
        -- A worker that holds no slot is not awaited. It reports no start if the delay was lifted before leased_urls().
        starting_worker = CASE WHEN report.has_started OR report.ended >= cardinality(array_positions(h.holders, worker))
            THEN nullif(h.starting_worker, worker) ELSE h.starting_worker END,
        ready_at = greatest(h.ready_at, report.ready_at),
        rest_reason = CASE WHEN report.ready_at > h.ready_at THEN report.backoff_reason ELSE h.rest_reason END,
        failures = report.failures + CASE WHEN report.has_answered THEN 0 ELSE h.failures END
    FROM (
        SELECT *, clock_timestamp() + wait * interval '1 second' AS ready_at
        FROM unnest(ids, have_started, ended, waits, backoff_reasons, have_answered, failure_counts)
            n (id, has_started, ended, wait, backoff_reason, has_answered, failures)
    ) report
    WHERE h.id = report.id AND h.id = ANY (ids);

    IF 0 < ANY (failure_counts) THEN
        UPDATE _host h
        SET ready_at = greatest(ready_at, clock_timestamp() + least(3600, 2 ^ least((failures - 10) / 2.0, 12)) * interval '1 second'),
            rest_reason = failures || ' URLs in a row failed'
        WHERE id = ANY (ARRAY(SELECT id FROM unnest(ids, failure_counts) n (id, failures) WHERE failures > 0)) AND failures > 10;
    END IF;
END $$;

-- The crawl counts as offline from when a worker finds that it is, until any worker has an answer.
CREATE OR REPLACE FUNCTION pg_temp.report_connectivity(has_answer boolean, cause text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE _crawl SET first_answer_at = coalesce(first_answer_at, now()), offline_since = NULL, offline_cause = NULL
    WHERE has_answer AND (first_answer_at IS NULL OR offline_since IS NOT NULL);
    UPDATE _crawl SET offline_since = now(), offline_cause = cause WHERE cause IS NOT NULL AND offline_since IS NULL;
END $$;

-- Slots without a URL, for a page's further requests. A host that is not ready is held back from lease().
-- One that has asked for a long back-off gives no slot, but the seconds left of it.
CREATE OR REPLACE FUNCTION pg_temp.acquire_slots(worker integer, wanted bigint[])
RETURNS TABLE (host_id bigint, delay double precision, backoff double precision) LANGUAGE plpgsql AS $$
DECLARE
    rules _crawl := (SELECT c FROM _crawl c);
    granted bigint[] := ARRAY(
        SELECT h.id FROM _host h
        WHERE h.id = ANY (wanted) AND pg_temp.free_slots(h, rules, worker, rules.per_host, clock_timestamp()) > 0
    );
BEGIN
    PERFORM pg_temp.take_slots(worker, granted, rules);
    UPDATE _host h
    SET wanted_until = CASE WHEN h.id = ANY (granted) THEN '-infinity' ELSE clock_timestamp() + interval '1 second' END
    WHERE h.id = ANY (wanted);
    RETURN QUERY
    SELECT h.id, greatest(rules.delay, h.crawl_delay),
        CASE WHEN h.id <> ALL (granted) THEN extract(epoch FROM h.ready_at - clock_timestamp())::float8 END
    FROM _host h
    WHERE h.id = ANY (wanted)
        AND (h.id = ANY (granted) OR (h.rest_reason IS NOT NULL AND h.ready_at > clock_timestamp() + interval '5 seconds'));
END $$;

-- Leases the best URLs of one share among the ready hosts. The best n URLs lie in the n best queues.
CREATE OR REPLACE FUNCTION pg_temp.lease_from(share smallint, wanted integer, worker integer, rules _crawl, fair_share integer)
RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    at timestamptz := clock_timestamp();
    ids bigint[];
    host_ids bigint[];
BEGIN
    WITH queue AS MATERIALIZED (
        SELECT q.host_id, q.lane, q.priority, host.slots
        FROM _queue q
        CROSS JOIN LATERAL (
            SELECT pg_temp.free_slots(h, rules, worker, fair_share, at) AS slots
            FROM _host h WHERE h.id = q.host_id AND h.wanted_until < at LIMIT 1
        ) host
        WHERE q.share_id = share AND host.slots > 0
        ORDER BY q.priority DESC, q.arrival
        LIMIT wanted
    ), best AS MATERIALIZED (
        SELECT url.place
        FROM queue
        CROSS JOIN LATERAL (
            SELECT f.ctid AS place, f.priority, f.arrival FROM _frontier f
            WHERE f.host_id = queue.host_id AND f.lane = queue.lane AND f.is_ready AND f.priority <= queue.priority
                AND f.priority >= (SELECT CASE WHEN count(*) = wanted THEN min(priority) ELSE '-infinity' END FROM queue)
            ORDER BY f.priority DESC, f.arrival
            LIMIT least(queue.slots, wanted)
        ) url
        ORDER BY url.priority DESC, url.arrival
        LIMIT wanted
    ), leased AS (
        UPDATE _frontier SET worker_id = worker
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM _frontier WHERE ctid = ANY (ARRAY(SELECT place FROM best)) FOR NO KEY UPDATE SKIP LOCKED
        ))
        RETURNING id, host_id
    )
    SELECT array_agg(id), array_agg(host_id) INTO ids, host_ids FROM leased;
    IF ids IS NULL THEN
        RETURN '{}';
    END IF;
    PERFORM pg_temp.take_slots(worker, host_ids, rules);
    RETURN ids;
END $$;

-- Whether a link on one of more than max_repeats alike pages should be skipped. A trap is an endless chain of
-- alike pages that leads to nothing else, so all three signs must hold.
CREATE OR REPLACE FUNCTION pg_temp.continues_trap(link text, page _page, max_repeats integer) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    previous _page := (SELECT p FROM _page p WHERE p.id = (SELECT predecessor_id FROM _path WHERE id = page.id));
    shape text := regexp_replace(page.url, '[0-9]+', '0', 'g');
    last_find timestamptz := (SELECT max(fetched_at) FROM _page WHERE source_pattern = page.pattern);
BEGIN
    -- The page was itself reached from one of many alike pages.
    RETURN (SELECT true FROM _page WHERE pattern = previous.pattern OFFSET max_repeats LIMIT 1) IS NOT NULL
        -- The link does not branch off from a numbered series, as /report/8 does from /card/7, /card/8.
        AND NOT (shape = regexp_replace(previous.url, '[0-9]+', '0', 'g') AND shape <> regexp_replace(link, '[0-9]+', '0', 'g'))
        -- More than max_repeats of its kind have come since one last led to a new kind of page.
        AND (
            SELECT true FROM _page WHERE pattern = page.pattern AND fetched_at >= coalesce(last_find, '-infinity')
            ORDER BY fetched_at OFFSET max_repeats LIMIT 1
        ) IS NOT NULL;
END $$;

-- No worker takes all of a host's slots, so that one large site keeps every worker busy.
CREATE OR REPLACE FUNCTION pg_temp.fair_share(rules _crawl) RETURNS integer
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ceil(rules.per_host::numeric / (SELECT count(*) FROM _worker));
END $$;

-- For a worker with nothing to commit: takes the lock only if there seems to be a URL for it.
CREATE OR REPLACE FUNCTION pg_temp.poll(worker integer, wanted integer) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    rules _crawl := (SELECT c FROM _crawl c);
    fair_share integer := pg_temp.fair_share(rules);
    at timestamptz := clock_timestamp();
BEGIN
    IF EXISTS (SELECT FROM _frontier WHERE not_before <= now()) OR EXISTS (
        SELECT FROM _queue q
        WHERE q.share_id <= CASE WHEN rules.tried < rules.max_pages THEN 32767 ELSE -2 END AND (
            SELECT pg_temp.free_slots(h, rules, worker, fair_share, at) FROM _host h WHERE h.id = q.host_id AND h.wanted_until < at
        ) > 0
    ) THEN
        PERFORM pg_temp.lock_among_workers();
        PERFORM pg_temp.lease(worker, wanted);
    ELSE
        PERFORM set_config('ontocrawl.leased', '{}', false);
    END IF;
END $$;

-- Retries and revisits first, then seeds and redirect targets, then the shares: whichever has been served least goes next.
-- The URLs are noted in the session, for leased_urls() to describe once the lock is released.
CREATE OR REPLACE FUNCTION pg_temp.lease(worker integer, wanted integer) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    most_credit CONSTANT integer := 50;  -- URLs that a share may save up while it has nothing ready
    rules _crawl := (SELECT c FROM _crawl c);
    fair_share integer := pg_temp.fair_share(rules);
    retries bigint[];
    fresh bigint[] := '{}';
    got bigint[];
    dry smallint[] := '{}';
    next record;
    quota integer;
    clock double precision;
BEGIN
    IF EXISTS (SELECT FROM _frontier WHERE not_before <= now()) THEN
        UPDATE _frontier SET not_before = NULL
        WHERE id = ANY (ARRAY(SELECT id FROM _frontier WHERE not_before <= now() FOR NO KEY UPDATE SKIP LOCKED));
    END IF;
    retries := pg_temp.lease_from(-2::smallint, wanted, worker, rules, fair_share);
    wanted := least(wanted - cardinality(retries), rules.max_pages - rules.tried);
    IF wanted > 0 THEN
        fresh := pg_temp.lease_from(-1::smallint, wanted, worker, rules, fair_share);
    END IF;

    WHILE cardinality(fresh) < wanted LOOP
        SELECT s.id, s.share, s.served, s.share / nullif(sum(s.share) OVER (), 0) AS portion INTO next
        FROM _share s
        WHERE s.id <> ALL (dry) AND (SELECT true FROM _queue q WHERE q.share_id = s.id LIMIT 1)
        ORDER BY s.share = 0, s.served, s.id
        LIMIT 1;
        EXIT WHEN NOT FOUND;
        quota := least(wanted - cardinality(fresh), ceil(wanted * next.portion));
        got := pg_temp.lease_from(next.id, quota, worker, rules, fair_share);
        fresh := fresh || got;
        IF cardinality(got) < quota THEN
            dry := dry || next.id;
        END IF;
        IF cardinality(got) > 0 AND next.share > 0 THEN
            clock := next.served;
            UPDATE _share SET served = served + cardinality(got) / share WHERE id = next.id;
        END IF;
    END LOOP;

    IF fresh <> '{}' THEN
        UPDATE _crawl SET tried = tried + cardinality(fresh);
        UPDATE _share SET served = clock - most_credit / share WHERE share > 0 AND (clock - served) * share > 2 * most_credit;
    END IF;
    PERFORM set_config('ontocrawl.leased', (retries || fresh)::text, false);
END $$;

CREATE OR REPLACE FUNCTION pg_temp.leased_urls(worker integer)
RETURNS TABLE (
    url text, depth integer, parent_level integer, domain_id smallint, note real, attempts smallint, redirects smallint,
    delay double precision, is_from_repeat boolean, last_state text, digest bigint, etag text, last_modified text,
    lacks_response boolean, is_released boolean, directives text[], is_outdated boolean
) LANGUAGE plpgsql AS $$
DECLARE
    rules _crawl := (SELECT c FROM _crawl c);
    ids bigint[] := current_setting('ontocrawl.leased');
BEGIN
    RETURN QUERY
    SELECT u.url, coalesce(t.depth, 1), coalesce(t.parent_level, 0), f.domain_id, f.note, f.attempts, f.redirects,
        greatest(rules.delay, (SELECT h.crawl_delay FROM _host h WHERE h.id = f.host_id)),
        rules.max_repeats > 0 AND (
            SELECT CASE WHEN (SELECT true FROM _page same WHERE same.pattern = p.pattern OFFSET rules.max_repeats LIMIT 1)
                THEN pg_temp.continues_trap(u.url, p, rules.max_repeats) END
            FROM _page p WHERE p.id = t.predecessor_id AND p.host_id = f.host_id
        ) IS TRUE,
        CASE WHEN f.is_revisit THEN u.state END, u.digest, u.etag, u.last_modified,
        f.is_revisit AND rules.keep_responses AND (SELECT true FROM _relevant r WHERE r.id = f.id LIMIT 1) IS NOT NULL
            AND (SELECT true FROM _response r WHERE r.id = f.id) IS NULL AND 'noarchive' <> ALL (stored.reservations),
        f.is_revisit AND (SELECT true FROM _suspect s WHERE s.id = f.id AND s.state = 'released') IS NOT NULL,
        stored.reservations || stored.robots, stored.outdated_hash IS NOT NULL
    FROM _frontier f
    CROSS JOIN LATERAL (SELECT * FROM _url known WHERE known.id = f.id LIMIT 1) u
    LEFT JOIN LATERAL (SELECT * FROM _path way WHERE way.id = coalesce(u.final_id, f.id) LIMIT 1) t ON true
    LEFT JOIN LATERAL (
        SELECT p.reservations, p.outdated_hash,
            array_remove(ARRAY[CASE WHEN p.noindex THEN 'noindex' END, CASE WHEN p.nofollow THEN 'nofollow' END], NULL) AS robots
        FROM _page p WHERE f.is_revisit AND p.id = f.id LIMIT 1
    ) stored ON true
    WHERE f.id = ANY (ids) AND (f.worker_id = worker) IS TRUE
    ORDER BY f.urgency DESC, f.priority DESC, f.arrival;
END $$;

-- Takes back all that these workers hold. Their hosts wait one delay, since a request may have left at any moment.
CREATE OR REPLACE FUNCTION pg_temp.release_workers(workers integer[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_temp.lock_frontier();
    DELETE FROM _worker WHERE id = ANY (workers);
    PERFORM pg_temp.requeue(ids => ARRAY(SELECT id FROM _frontier WHERE worker_id = ANY (workers)));
    UPDATE _host h
    SET holders = ARRAY(SELECT holder FROM unnest(h.holders) holder WHERE holder <> ALL (workers)),
        starting_worker = CASE WHEN h.starting_worker <> ALL (workers) THEN h.starting_worker END,
        ready_at = greatest(h.ready_at, clock_timestamp() + greatest(c.delay, h.crawl_delay) * interval '1 second'),
        rest_reason = CASE WHEN h.ready_at > clock_timestamp() THEN h.rest_reason END
    FROM _crawl c
    WHERE h.holders && workers;
END $$;
