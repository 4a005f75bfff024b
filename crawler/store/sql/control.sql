-- What the supervisor does before, during and after a run.

-- name: take_control
-- Held until the session ends, so a killed command never leaves it behind.
SELECT pg_try_advisory_lock('_run'::regclass::oid::bigint);

-- name: close_abandoned_runs
UPDATE _run r
SET ending = 'interrupted', reason = 'killed',
    ended_at = greatest(started_at, (SELECT max(heartbeat) FROM _worker w WHERE w.run_id = r.id))
WHERE ended_at IS NULL;
SELECT pg_temp.dismiss(ARRAY(SELECT id FROM _worker));

-- name: set_rules
-- Returns whether paths depend on a rule that changed, and the scope that was in force.
UPDATE _crawl new
SET tolerance = %(tolerance)s, max_depth = %(max_depth)s, max_pages = %(max_pages)s, delay = %(delay)s,
    per_host = %(per_host)s, scope = %(scope)s
FROM _crawl old
RETURNING (old.tolerance, old.max_depth) IS DISTINCT FROM (new.tolerance, new.max_depth), old.scope;

-- name: add_seeds
WITH seed AS (
    SELECT * FROM unnest(%s::bigint[], %s::text[], %s::bigint[], %s::smallint[]) WITH ORDINALITY
        s (id, url, host_id, domain_id, place)
), made_known AS (
    INSERT INTO _url (id, url, host_id, state) SELECT id, url, host_id, 'open' FROM seed
    ON CONFLICT (id) DO UPDATE SET state = 'open', reason = NULL WHERE _url.state = 'out_of_scope'
), listed AS (
    INSERT INTO _seed SELECT id FROM seed
)
INSERT INTO _frontier (id, host_id, domain_id, urgency, parked)
SELECT id, host_id, domain_id, 1, false
FROM seed
WHERE NOT EXISTS (SELECT FROM _url u WHERE u.id = seed.id AND u.state NOT IN ('open', 'out_of_scope'))
ORDER BY place
ON CONFLICT (id) DO UPDATE SET domain_id = excluded.domain_id, urgency = greatest(_frontier.urgency, 1);

-- name: unfetched_urls
SELECT u.id, u.url, t.depth, CASE WHEN u.state = 'out_of_scope' THEN u.reason END
FROM _url u LEFT JOIN _path t USING (id)
WHERE u.state IN ('open', 'out_of_scope');

-- name: set_refusals
-- A null refusal opens the URL.
WITH changed AS (
    UPDATE _url u
    SET state = CASE WHEN verdict.refusal IS NULL THEN 'open' ELSE 'out_of_scope' END, reason = verdict.refusal
    FROM unnest(%s::bigint[], %s::text[]) verdict (id, refusal)
    WHERE u.id = verdict.id
    RETURNING u.id, u.host_id, u.state
), closed AS (
    DELETE FROM _frontier WHERE id IN (SELECT id FROM changed WHERE state <> 'open')
)
INSERT INTO _frontier (id, host_id, parked)
SELECT id, host_id, NOT EXISTS (SELECT FROM _path t WHERE t.id = changed.id) FROM changed WHERE state = 'open';

-- name: reopen_failed
DELETE FROM _robots WHERE body IS NULL;
WITH reopened AS (
    UPDATE _url SET state = 'open', reason = NULL, http_status = NULL, tried = false WHERE state = 'failed'
    RETURNING id, host_id
)
INSERT INTO _frontier (id, host_id, urgency, parked)
SELECT id, host_id, 1, NOT EXISTS (SELECT FROM _path t WHERE t.id = reopened.id) FROM reopened;

-- name: count_tried
UPDATE _crawl SET tried = (SELECT count(*) FROM _url WHERE tried) + (SELECT count(*) FROM _frontier WHERE attempts > 0);

-- name: assign_shares
UPDATE _queue SET share_id = _share_of(lane, host_id) WHERE share_id <> _share_of(lane, host_id);

-- name: end_run
UPDATE _run SET ended_at = now(), ending = %s, reason = %s WHERE id = %s RETURNING pages;

-- name: outlook
-- Whether any URL is leased; if none is, the seconds until one can be, and whether any is queued at all.
SELECT is_busy,
    CASE WHEN NOT is_busy THEN (
        SELECT extract(epoch FROM min(greatest(ready_at, now())) - now())::float8
        FROM (
            SELECT h.ready_at FROM _queue q JOIN _host h ON h.id = q.host_id
            WHERE q.lane = -2 OR (SELECT tried < max_pages FROM _crawl)
            UNION ALL
            SELECT greatest(f.not_before, h.ready_at) FROM _frontier f JOIN _host h ON h.id = f.host_id
            WHERE f.not_before IS NOT NULL AND NOT f.parked
        ) due
        HAVING count(*) > 0
    ) END,
    EXISTS (SELECT FROM _queue)
FROM (SELECT (SELECT worker_id FROM _frontier WHERE worker_id IS NOT NULL ORDER BY worker_id LIMIT 1) IS NOT NULL) b (is_busy);

-- name: silent_workers
SELECT id FROM _worker WHERE heartbeat < now() - %s * interval '1 second';

-- name: analyze
ANALYZE _crawl, _domain, _term, _host, _url, _path, _frontier, _page, _content (id), _score (id, version), _relevant;

-- name: reset
-- Curators' views on ours survive this, which they would not if the schema were dropped.
TRUNCATE _version, _domain, _term, _synonym, _crawl, _run, _worker, _host, _robots, _url, _seed, _path, _frontier,
    _share, _queue, _page, _content, _score, _relevant, _response RESTART IDENTITY;
INSERT INTO _crawl DEFAULT VALUES;
