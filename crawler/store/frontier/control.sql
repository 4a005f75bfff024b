-- What the supervisor does before, during and after a run.

-- name: take_control
-- Held until the session ends, so a killed command never leaves it behind.
SELECT pg_try_advisory_lock('_run'::regclass::oid::bigint);

-- name: close_abandoned_runs
-- The lock comes first, since a worker of the killed run may hold it and be about to count its pages in _run.
SELECT pg_temp.lock_frontier();
UPDATE _run r
SET ending = 'interrupted', reason = 'killed',
    ended_at = greatest(started_at, (SELECT max(heartbeat) FROM _worker w WHERE w.run_id = r.id))
WHERE ended_at IS NULL;
SELECT pg_temp.release_workers(ARRAY(SELECT id FROM _worker));

-- name: end_own_session
-- After a dropped connection, the server may not have noticed yet, and the old session would keep control.
SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = %s AND backend_start = %s;

-- name: own_session
SELECT pid, backend_start FROM pg_stat_activity WHERE pid = pg_backend_pid();

-- name: set_rules
-- Returns whether paths were stale, whether their limits changed, whether the trap guard did, and the scope that was in force.
UPDATE _crawl new
SET tolerance = %(tolerance)s, max_depth = %(max_depth)s, max_pages = %(max_pages)s, delay = %(delay)s,
    per_host = %(per_host)s, scope = %(scope)s, max_repeats = %(max_repeats)s, first_interval = %(interval)s,
    min_interval = %(min_interval)s, max_interval = %(max_interval)s, keep_versions = %(keep_versions)s,
    adaptive_tunnelling = %(adaptive_tunnelling)s, keep_responses = %(keep_responses)s, is_logged = false
FROM _crawl old
RETURNING old.has_stale_paths,
    (old.tolerance, old.adaptive_tunnelling, old.max_depth) IS DISTINCT FROM (new.tolerance, new.adaptive_tunnelling, new.max_depth),
    old.max_repeats IS DISTINCT FROM new.max_repeats, old.scope;

-- name: count_reached
SELECT count(DISTINCT id) FROM _candidate;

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

-- name: reopen
-- The URLs that meet the condition, which is one of the following.
WITH reopened AS (
    UPDATE _url u SET state = 'open', reason = CASE WHEN %(keeps_reason)s THEN u.reason END, http_status = NULL, tried = false
    FROM _url old
    WHERE old.id = u.id AND u.id IN (SELECT id FROM _url u WHERE {condition})
    RETURNING u.id, u.host_id, old.state, old.tried AND %(stays_counted)s AS is_counted
)
INSERT INTO _frontier (id, host_id, is_counted, urgency, parked)
SELECT id, host_id, is_counted, CASE WHEN is_counted THEN 2 WHEN state = 'trapped' THEN 0 ELSE 1 END,
    NOT EXISTS (SELECT FROM _path t WHERE t.id = reopened.id)
FROM reopened
ON CONFLICT (id) DO UPDATE
SET is_revisit = false, is_counted = excluded.is_counted, urgency = greatest(excluded.urgency, 1), attempts = 0;

-- name: failed
state = 'failed'

-- name: trapped
state = 'trapped'

-- name: unread_seeds
-- A sitemap or feed that was met as a link, and passed over, may since have turned out to be a seed.
state = 'unread' AND EXISTS (SELECT FROM _path t WHERE t.id = u.id AND t.depth = 0)

-- name: failed_by_bug
state = 'failed' AND reason IS NOT NULL AND starts_with(reason, 'internal error')

-- name: failed_before_any_answer
state = 'failed' AND reason IS NOT NULL AND checked_at < (SELECT coalesce(first_answer_at, 'infinity') FROM _crawl)

-- name: worth_another_try
-- At a refresh. No one member of a redirect loop would show that it has been mended, and only a new robots.txt lifts a ban.
-- A file with a generic type may have become a document, or have been skipped before such documents were read.
state = 'failed' AND (reason = 'redirect loop' OR (
    revisit_seconds IS NULL AND coalesce(http_status NOT IN (404, 410, 451), true)
    AND (%(everything)s OR checked_at + (SELECT first_interval FROM _crawl) * interval '1 second' <= now())
)) OR state = 'skipped' AND reason = %(disallowed)s AND NOT EXISTS (
    SELECT FROM _robots r WHERE r.host_id = u.host_id AND r.fetched_at > now() - interval '1 day'
) OR state = 'skipped' AND %(everything)s AND reason ~ '^content type .*(wordprocessingml|octet|download|binary)'

-- name: close_early_failures
-- They are tried again only once after the first answer.
DELETE FROM _robots WHERE body IS NULL AND fetched_at < (SELECT coalesce(first_answer_at, 'infinity') FROM _crawl);
UPDATE _crawl SET first_answer_at = '-infinity' WHERE isfinite(first_answer_at);

-- name: revisit_after_bug
INSERT INTO _frontier (id, host_id, urgency, is_revisit, parked)
SELECT id, host_id, 2, true, false FROM _url WHERE starts_with(reason, 'refresh failed') AND reason LIKE '%: internal error%'
ON CONFLICT DO NOTHING;

-- name: has_internal_errors
SELECT EXISTS (
    SELECT FROM _url
    WHERE (state = 'failed' OR starts_with(reason, 'refresh failed')) AND reason ~ '^(refresh failed: )?(site outage: )?internal error'
);

-- name: has_had_answer
SELECT first_answer_at IS NOT NULL FROM _crawl;

-- name: count_failed_hosts
-- Those that failed in one way.
SELECT coalesce(max(hosts), 0) FROM (SELECT count(DISTINCT host_id) AS hosts FROM _url WHERE state = 'failed' GROUP BY reason) alike;

-- name: has_every_seed_failed
-- A seed that has gone since does not count, for its links still do.
SELECT coalesce(bool_and(final.state = 'failed' AND final.revisit_seconds IS NULL AND seed.revisit_seconds IS NULL), false)
FROM _seed JOIN _url seed USING (id) JOIN _url final ON final.id = coalesce(seed.final_id, seed.id);

-- name: offline
SELECT coalesce(extract(epoch FROM now() - offline_since)::float8, 0), offline_cause FROM _crawl;

-- name: queue_revisits
-- Repository pages go first. A URL that was once a page stays on the round after it has gone.
INSERT INTO _frontier (id, host_id, urgency, is_revisit, parked, priority, domain_id)
SELECT u.id, u.host_id, 2, true, false, (r.domain_id IS NOT NULL)::integer, coalesce(r.domain_id, 0)
FROM _url u
JOIN _path t ON t.id = coalesce(u.final_id, u.id)
CROSS JOIN _crawl rules
CROSS JOIN LATERAL (SELECT min(domain_id) AS domain_id FROM _relevant WHERE id = u.id) r
WHERE (u.state IN ('fetched', 'listed', 'redirected') OR (u.state IN ('failed', 'skipped', 'unread') AND u.revisit_seconds IS NOT NULL))
    AND (%s OR u.revisit_seconds IS NULL OR starts_with(u.reason, 'refresh failed')
        OR u.checked_at + least(u.revisit_seconds, rules.max_interval) * interval '1 second' <= now()
        OR (rules.keep_responses AND r.domain_id IS NOT NULL AND NOT EXISTS (SELECT FROM _response WHERE id = u.id)
            AND (SELECT 'noarchive' <> ALL (reservations) FROM _page WHERE id = u.id)))
ORDER BY u.checked_at
ON CONFLICT DO NOTHING;

-- name: log_membership
WITH member AS MATERIALIZED (
    SELECT m.id, d.name AS domain, h.extension
    FROM _member m JOIN _domain_in_force d ON d.id = m.domain_id JOIN _host h ON h.id = m.host_id
), entered AS (
    INSERT INTO _logged_member (id, domain, extension) SELECT * FROM member EXCEPT SELECT id, domain, extension FROM _logged_member
    RETURNING id, domain
), gone AS (
    DELETE FROM _logged_member l WHERE NOT EXISTS (SELECT FROM member m WHERE m.id = l.id AND m.domain = l.domain)
    RETURNING id, domain
)
INSERT INTO _event (id, domain, event, reason)
SELECT id, domain, 'entered', NULL FROM entered
UNION ALL
SELECT gone.id, gone.domain, 'left', CASE
    WHEN p.id IS NULL THEN coalesce(u.reason, u.state)
    WHEN d.id IS NULL THEN 'domain removed'
    WHEN NOT EXISTS (SELECT FROM _relevant r WHERE r.id = gone.id AND r.domain_id = d.id) THEN 'no longer relevant'
    WHEN p.noindex THEN 'noindex'
    WHEN EXISTS (SELECT FROM _label l WHERE l.excluded AND l.id = gone.id AND coalesce(l.domain_id = d.id, true))
        THEN 'excluded by the curator'
    WHEN NOT EXISTS (SELECT FROM _path t WHERE t.id = gone.id) THEN 'unreachable'
    ELSE 'duplicate'
END
FROM gone
JOIN _url u USING (id)
LEFT JOIN _page p USING (id)
LEFT JOIN _domain_in_force d ON d.name = gone.domain;
UPDATE _crawl SET is_logged = true;

-- name: count_tried
UPDATE _crawl
SET tried = (SELECT count(*) FROM _url WHERE tried)
    + (SELECT count(*) FROM _frontier WHERE (attempts > 0 OR is_counted) AND NOT is_revisit)
RETURNING tried;

-- name: unfinished_grant
SELECT tried_before, max_new_pages, ending = 'interrupted'
FROM (SELECT * FROM _run ORDER BY id DESC LIMIT 1) last
WHERE tried_before IS NOT NULL AND (ending IN ('interrupted', 'waiting') OR reason = 'max_time');

-- name: assign_shares
UPDATE _queue SET share_id = _share_of(lane, host_id) WHERE share_id <> _share_of(lane, host_id);

-- name: end_run
UPDATE _run SET ended_at = now(), ending = %s, reason = %s WHERE id = %s RETURNING pages, revisited, changed;

-- name: has_trapped
SELECT EXISTS (SELECT FROM _url JOIN _path USING (id) WHERE state = 'trapped');

-- name: count_reached
SELECT count(*) FROM _path JOIN _url USING (id) WHERE state <> 'out_of_scope';

-- name: spread_by_fixed_tolerance
-- From the pages at which adaptive tunnelling gave up early. To be rolled back.
UPDATE _crawl SET adaptive_tunnelling = false;
SELECT pg_temp.propagate_paths(ARRAY(
    SELECT id FROM _page JOIN _path t USING (id), _crawl rules
    WHERE t.parent_level < rules.tolerance AND _tunnel_cost(id, t.parent_cost) > 4::bigint * rules.tolerance
));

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

-- name: analyze
ANALYZE _crawl, _domain, _term, _host, _url, _path, _frontier, _page, _content (id), _score (id, version), _relevant, _label;

-- name: reset
-- Curators' views on ours survive this, which they would not if the schema were dropped.
DO $$ BEGIN
    EXECUTE (
        SELECT 'TRUNCATE ' || string_agg(name, ', ' ORDER BY name) || ' RESTART IDENTITY'
        FROM _own_relation JOIN pg_class c ON c.oid = to_regclass(name)
        WHERE c.relkind = 'r' AND name NOT IN ('_schema_version', '_forgotten', '_project', '_reader', '_mark', '_oai_namespace')
    );
END $$;
INSERT INTO _crawl DEFAULT VALUES;

-- name: count_dead_worker
UPDATE _run SET dead_workers = dead_workers + 1 WHERE id = %s RETURNING revisited + (SELECT tried FROM _crawl);

-- name: start_afresh
-- A run asks again for each robots.txt that was given up, and a shorter delay takes effect at once.
DELETE FROM _robots WHERE failures >= max_failures;
UPDATE _crawl SET offline_since = NULL, offline_cause = NULL;
UPDATE _host h SET ready_at = now() + greatest(c.delay, h.crawl_delay) * interval '1 second'
FROM _crawl c
WHERE h.rest_reason IS NULL AND h.ready_at > now() + greatest(c.delay, h.crawl_delay) * interval '1 second';
