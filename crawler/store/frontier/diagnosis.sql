-- name: pace
-- The hosts with queued URLs, and the requests a second that their delays allow, if each has one.
SELECT count(*), CASE WHEN min(gap) > 0 THEN sum(1 / nullif(gap, 0)) END
FROM (
    SELECT greatest(c.delay, h.crawl_delay) AS gap FROM _host h, _crawl c WHERE h.id IN (SELECT host_id FROM _queue)
) hosts;

-- name: waiting_hosts
-- Hosts with queued URLs that wait for more than the delay that the curator set.
SELECT host, (SELECT count(*) FROM _frontier f WHERE f.host_id = waiting.id AND f.is_ready)
        + (SELECT count(*) FROM _frontier f WHERE f.host_id = waiting.id AND f.not_before IS NOT NULL),
    seconds, reason
FROM (
    SELECT h.id, h.host, greatest(0, extract(epoch FROM greatest(h.ready_at, now()) - now()))::float8 AS seconds,
        CASE WHEN h.ready_at > now() AND h.rest_reason IS NOT NULL THEN h.rest_reason
            ELSE 'Crawl-delay of ' || h.crawl_delay || ' s' END AS reason
    FROM _host h, _crawl c
    WHERE ((h.ready_at > now() AND h.rest_reason IS NOT NULL) OR h.crawl_delay > c.delay)
        AND h.id IN (SELECT host_id FROM _queue UNION ALL SELECT host_id FROM _frontier WHERE not_before IS NOT NULL)
    ORDER BY seconds DESC, h.host
    LIMIT %s
) waiting;

-- name: errors
-- URLs that failed, wait for a retry or could not be refreshed, by reason.
SELECT reason, count(*)
FROM _url
WHERE reason IS NOT NULL AND (state IN ('failed', 'open') OR starts_with(reason, 'refresh failed'))
GROUP BY reason
ORDER BY 2 DESC, 1
LIMIT 50;

-- name: unrendered
SELECT count(*) FROM _url WHERE starts_with(reason, 'needs rendering') AND state = 'fetched';

-- name: outages
SELECT h.host, count(*), min(s.outage_since),
    mode() WITHIN GROUP (ORDER BY coalesce(s.problem, 'the same page at every URL'))
FROM _suspect s JOIN _host h ON h.id = s.host_id
WHERE s.outage_since IS NOT NULL
GROUP BY h.host
ORDER BY 2 DESC, 1
LIMIT %s;

-- name: workers
SELECT count(*), count(*) FILTER (WHERE heartbeat < now() - %s * interval '1 second'),
    coalesce((SELECT dead_workers FROM _run ORDER BY id DESC LIMIT 1), 0)
FROM _worker;

-- name: long_transactions
-- The server hides when another role's transaction began, but not how many it is behind.
SELECT pid, coalesce(nullif(application_name, ''), usename), extract(epoch FROM now() - xact_start)::float8,
    backend_xmin IS NOT NULL OR backend_xid IS NOT NULL
FROM pg_stat_activity
WHERE datname = current_database() AND pid <> pg_backend_pid() AND usename IS NOT NULL
    AND coalesce(xact_start < now() - %s * interval '1 second', greatest(age(backend_xmin), age(backend_xid)) > 1000)
ORDER BY xact_start;
