-- name: run_pages
SELECT pages FROM _run WHERE id = %s;

-- name: relevant_counts
SELECT d.name, coalesce(r.count, 0)
FROM _domain_in_force d LEFT JOIN (SELECT domain_id, count(*) FROM _relevant GROUP BY domain_id) r ON r.domain_id = d.id
ORDER BY d.id;

-- name: hold_busy_tables
-- Before the snapshot, in which a table that compaction rewrites later would look empty.
LOCK _tally, _queue, _frontier IN ACCESS SHARE MODE;

-- name: tally
SELECT name, sum(count)::bigint FROM _tally GROUP BY name;

-- name: meta_domains
-- Between commands, the history's copy of the membership is current, and far quicker to count.
SELECT domain, extension, pages FROM meta_domains WHERE NOT (SELECT is_logged FROM _crawl)
UNION ALL
SELECT domain, extension, count(*) FROM _logged_member WHERE (SELECT is_logged FROM _crawl) GROUP BY domain, extension
ORDER BY pages DESC, extension;

-- name: has_more_relevant_pages
SELECT EXISTS (SELECT FROM _relevant OFFSET %s);

-- name: store_live_count
WITH earlier AS (DELETE FROM _live_count)
INSERT INTO _live_count (run_id, domain, extension, pages) SELECT %s, domain, extension, pages FROM meta_domains;

-- name: live_count
SELECT domain, extension, pages, extract(epoch FROM now() - counted_at)::float8 FROM _live_count
WHERE run_id = (SELECT max(id) FROM _run)
ORDER BY pages DESC, extension;

-- name: limits
SELECT name, rel_lmt FROM _domain_in_force ORDER BY id;

-- name: last_run
-- A run is live while its supervisor holds the lock that take_control takes.
SELECT started_at, ended_at, ending, reason, pages,
    EXISTS (
        SELECT FROM pg_locks
        WHERE locktype = 'advisory' AND objid = '_run'::regclass::oid AND classid = 0 AND granted
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    )
FROM _run
ORDER BY id DESC
LIMIT 1;

-- name: seed_problems
-- Seeds that have ended without a relevant page: what became of each, and the domain that came nearest.
SELECT seed.url, final.state, final.reason, nearest.name, nearest.rel_val, nearest.rel_lmt
FROM _seed
JOIN _url seed USING (id)
JOIN _url final ON final.id = coalesce(seed.final_id, seed.id)
LEFT JOIN LATERAL (
    SELECT d.name, s.rel_vals[d.id + 1] AS rel_val, d.rel_lmt
    FROM _score s JOIN _domain d USING (version)
    WHERE s.id = final.id
    ORDER BY s.rel_vals[d.id + 1] / greatest(d.rel_lmt, 1e-9) DESC, d.id
    LIMIT 1
) nearest ON true
WHERE final.state NOT IN ('open', 'listed') AND NOT EXISTS (SELECT FROM _relevant r WHERE r.id = final.id)
ORDER BY seed.url;

-- name: tree
SELECT t.domain, t.url, t.parent_url, t.depth, t.rel_val, p.title
FROM rpat t JOIN _page p USING (url)
WHERE t.domain = ANY (%s)
ORDER BY t.domain, t.rel_val DESC, t.url;

-- name: graph_nodes
SELECT p.url, p.title, kept.domains, s.rel_vals
FROM (
    SELECT m.id, array_agg(d.name ORDER BY m.rel_val / greatest(d.rel_lmt, 1e-9) DESC, d.id) AS domains
    FROM _member m JOIN _domain_in_force d ON d.id = m.domain_id
    GROUP BY m.id
) kept
JOIN _page p USING (id)
JOIN _score s USING (id)
ORDER BY p.url;

-- name: graph_edges
SELECT source_url, target_url, hops FROM rpag_edges ORDER BY source_url, target_url;
