-- A batch's links. Most of this runs before the frontier lock is taken: locks.sql has the rules.

-- Where a ready row of the frontier stands in its queue.
DROP TYPE IF EXISTS pg_temp.queued CASCADE;  -- a pooler may hand on a used session
CREATE TYPE pg_temp.queued AS (host_id bigint, arrival bigint, priority real, lane smallint);

-- Adds evidence to URLs that wait in the frontier. Returns how the rows stand, and the URLs that it had to pass over.
CREATE OR REPLACE FUNCTION pg_temp.add_votes(
    ids bigint[], domain_ids smallint[], priorities real[], doubts integer[], notes real[], pools_evidence boolean,
    has_lock boolean, OUT changed pg_temp.queued[], OUT missed bigint[]
) LANGUAGE plpgsql AS $$
BEGIN
    WITH wanted AS MATERIALIZED (
        SELECT known.*, ranked.priority AS new_priority, votes.doubt AS new_doubt, link.note AS new_note,
            CASE WHEN link.priority > votes.sum THEN link.domain_id ELSE known.domain_id END AS new_domain_id
        FROM unnest(ids, domain_ids, priorities, doubts, notes) link (id, domain_id, priority, doubt, note)
        CROSS JOIN LATERAL (SELECT f.ctid AS place, f.xmin AS version, f.* FROM _frontier f WHERE f.id = link.id LIMIT 1) known
        CROSS JOIN LATERAL (SELECT known.priority * (1 + known.doubt), known.doubt + link.doubt) votes (sum, doubt)
        CROSS JOIN LATERAL (
            SELECT CASE WHEN pools_evidence AND known.domain_id = link.domain_id THEN votes.sum + link.priority
                ELSE greatest(votes.sum, link.priority) END / (1 + votes.doubt)
        ) ranked (priority)
        -- A change of under a hundredth is not worth a new row version.
        WHERE abs(ranked.priority - known.priority) > pools_evidence::integer * abs(known.priority) / 100
            AND known.worker_id IS NULL AND NOT known.is_revisit AND (pools_evidence OR link.priority > votes.sum)
    ), taken AS MATERIALIZED (
        SELECT * FROM wanted w
        WHERE (w.is_ready OR has_lock) AND (
            SELECT true FROM _frontier f WHERE f.ctid = w.place AND f.xmin = w.version FOR NO KEY UPDATE SKIP LOCKED
        )
    ), written AS (
        UPDATE _frontier f SET priority = new_priority, doubt = new_doubt, note = new_note, domain_id = new_domain_id
        FROM taken WHERE f.ctid = taken.place
        RETURNING f.host_id, f.arrival, f.priority, f.lane, f.is_ready, taken.lane AS old_lane
    )
    SELECT ARRAY(
        SELECT (host_id, arrival, priority, lane)::pg_temp.queued FROM written WHERE is_ready
        UNION ALL
        SELECT (host_id, arrival, '-infinity', old_lane)::pg_temp.queued FROM written WHERE is_ready AND lane <> old_lane
    ), ARRAY(SELECT id FROM wanted EXCEPT SELECT id FROM taken)
    INTO changed, missed;
END $$;

-- A strategy's second thoughts: new priorities or, where evidence is pooled, changes to the sum. Returns the same.
CREATE OR REPLACE FUNCTION pg_temp.rerank(
    ids bigint[], priorities real[], pools_evidence boolean, has_lock boolean, OUT changed pg_temp.queued[], OUT missed bigint[]
) LANGUAGE plpgsql AS $$
BEGIN
    WITH wanted AS MATERIALIZED (
        SELECT known.*, CASE WHEN pools_evidence THEN greatest(known.priority + new.priority / (1 + known.doubt)::float8, 1e-30)
            ELSE new.priority END AS new_priority
        FROM unnest(ids, priorities) new (id, priority)
        CROSS JOIN LATERAL (SELECT f.ctid AS place, f.xmin AS version, f.* FROM _frontier f WHERE f.id = new.id LIMIT 1) known
        WHERE known.worker_id IS NULL AND NOT known.is_revisit
    ), taken AS MATERIALIZED (
        SELECT * FROM wanted w
        WHERE (w.is_ready OR has_lock) AND (
            SELECT true FROM _frontier f WHERE f.ctid = w.place AND f.xmin = w.version FOR NO KEY UPDATE SKIP LOCKED
        )
    ), written AS (
        UPDATE _frontier f SET priority = new_priority FROM taken WHERE f.ctid = taken.place
        RETURNING f.host_id, f.arrival, f.priority, f.lane, f.is_ready
    )
    SELECT ARRAY(SELECT (host_id, arrival, priority, lane)::pg_temp.queued FROM written WHERE is_ready),
        ARRAY(SELECT id FROM wanted EXCEPT SELECT id FROM taken)
    INTO changed, missed;
END $$;

-- The items whose key is among the wanted.
CREATE OR REPLACE FUNCTION pg_temp.pick(items anyarray, keys bigint[], wanted bigint[]) RETURNS anyarray
LANGUAGE sql IMMUTABLE AS $$
    SELECT ARRAY(SELECT item FROM unnest(items, keys) pair (item, key) WHERE (key IN (SELECT unnest(wanted))) IS TRUE)
$$;

-- Under the lock: makes _queue true of frontier rows that were written before it. Few of them are a head, or beat one.
CREATE OR REPLACE FUNCTION pg_temp.set_heads(changed pg_temp.queued[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM _refresh_heads(array_agg(host_id), array_agg(lane))
    FROM (
        SELECT DISTINCT c.host_id, c.lane FROM unnest(changed) c
        WHERE (
            SELECT q.priority > c.priority AND q.arrival <> c.arrival OR q.priority = c.priority AND q.arrival < c.arrival
            FROM _queue q WHERE q.host_id = c.host_id AND q.lane = c.lane
        ) IS NOT TRUE
    ) stale;
END $$;

-- Makes URLs known, hands on the paths of its pages and listings, and adds its evidence. It takes the frontier lock midway.
-- A URL without a priority is only made known, for finish_urls() or redirect(). `own` are the URLs whose frontier rows
-- the rest of the transaction will change. Returns the URLs whose evidence must be sent again, since another had the row.
CREATE OR REPLACE FUNCTION pg_temp.add_links(
    ids bigint[], urls text[], host_ids bigint[], refusals text[], domain_ids smallint[], priorities real[],
    doubts integer[], notes real[], reranked bigint[], new_priorities real[], pools_evidence boolean,
    pages bigint[], own bigint[], OUT missed_links bigint[], OUT missed_reranks bigint[]
) LANGUAGE plpgsql AS $$
DECLARE
    rules _crawl := (SELECT c FROM _crawl c);
    paths_before pg_temp.offer[] := ARRAY(SELECT ROW(t.*)::pg_temp.offer FROM _path t WHERE t.id = ANY (pages));
    known record;
    changed pg_temp.queued[];
    step record;
BEGIN
    PERFORM set_config('ontocrawl.sets_heads', 'on', true);

    -- Whoever inserts a URL owns it until the commit, and so may give it a path and a place in the frontier.
    WITH link AS MATERIALIZED (
        SELECT * FROM unnest(ids, urls, host_ids, refusals, domain_ids, priorities, doubts, notes) WITH ORDINALITY
            l (id, url, host_id, refusal, domain_id, priority, doubt, note, place)
    ), made_known AS (
        INSERT INTO _url (id, url, host_id, state, reason)
        SELECT id, url, host_id, CASE WHEN refusal IS NULL THEN 'open' ELSE 'out_of_scope' END, refusal FROM link ORDER BY id
        ON CONFLICT DO NOTHING
        RETURNING id
    ), better AS MATERIALIZED (
        SELECT b.*, b.is_new AND b.id IN (SELECT id FROM made_known) AS is_own FROM pg_temp.better_paths(pages, '{}', rules) b
    ), reached AS (
        INSERT INTO _path (id, predecessor_id, depth, parent_level, parent_cost)
        SELECT id, predecessor_id, depth, parent_level, parent_cost FROM better WHERE is_own
        RETURNING id
    ), ranked AS MATERIALIZED (
        SELECT id, host_id, domain_id, priority, doubt, note, place, refusal, id IN (SELECT id FROM made_known) AS is_new
        FROM link WHERE priority IS NOT NULL
    ), queued AS (
        INSERT INTO _frontier (id, host_id, domain_id, priority, doubt, note, parked)
        SELECT id, host_id, domain_id, priority::float8 / (1 + doubt), doubt, note,
            id NOT IN (SELECT id FROM reached) AND (SELECT true FROM _path t WHERE t.id = ranked.id) IS NULL
        FROM ranked WHERE is_new AND refusal IS NULL
        RETURNING host_id, arrival, priority, lane, is_ready
    )
    SELECT ARRAY(SELECT (host_id, arrival, priority, lane)::pg_temp.queued FROM queued WHERE is_ready) AS changed,
        ARRAY(SELECT (id, predecessor_id, depth, parent_level, parent_cost)::pg_temp.offer FROM better WHERE NOT is_own) AS offers,
        array_agg(id) AS ids, array_agg(domain_id) AS domain_ids, array_agg(priority) AS priorities,
        array_agg(doubt) AS doubts, array_agg(note) AS notes
    INTO known
    FROM ranked WHERE NOT is_new;
    changed := known.changed;

    PERFORM FROM _frontier WHERE id = ANY (own) AND NOT parked ORDER BY id FOR UPDATE;

    -- Rows that are not ready wait for the lock, since its holder may have to wake them.
    step := pg_temp.add_votes(known.ids, known.domain_ids, known.priorities, known.doubts, known.notes, pools_evidence, false);
    changed := changed || step.changed;
    missed_links := step.missed;
    step := pg_temp.rerank(reranked, new_priorities, pools_evidence, false);
    changed := changed || step.changed;
    missed_reranks := step.missed;

    PERFORM pg_temp.lock_among_workers();

    IF missed_links <> '{}' THEN
        step := pg_temp.add_votes(
            pg_temp.pick(ids, ids, missed_links), pg_temp.pick(domain_ids, ids, missed_links),
            pg_temp.pick(priorities, ids, missed_links), pg_temp.pick(doubts, ids, missed_links),
            pg_temp.pick(notes, ids, missed_links), pools_evidence, true
        );
        changed := changed || step.changed;
        missed_links := step.missed;
    END IF;
    IF missed_reranks <> '{}' THEN
        step := pg_temp.rerank(
            pg_temp.pick(reranked, reranked, missed_reranks), pg_temp.pick(new_priorities, reranked, missed_reranks),
            pools_evidence, true
        );
        changed := changed || step.changed;
        missed_reranks := step.missed;
    END IF;
    PERFORM pg_temp.set_heads(changed), set_config('ontocrawl.sets_heads', 'off', true);

    -- Paths only fall, so an offer that was no better then is none now. But a page's own path may have fallen meanwhile.
    PERFORM pg_temp.propagate_paths(
        ARRAY(SELECT id FROM (SELECT * FROM _path WHERE id = ANY (pages) EXCEPT SELECT * FROM unnest(paths_before)) fallen),
        known.offers, unfinished => pages
    );
END $$;
