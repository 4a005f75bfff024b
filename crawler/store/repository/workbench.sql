-- What the workbench shows. Ids are hashes, so the pages up to some id are a fair sample, and an index finds them.

-- name: crawl_state
SELECT c.version, c.tried, c.tolerance, c.max_depth, (SELECT stamp FROM _repository_stamp),
    coalesce((SELECT sum(count) FROM _tally WHERE name = 'fetched'), 0)::bigint,
    coalesce((SELECT sum(CASE name WHEN 'open' THEN count WHEN 'parked' THEN -count END) FROM _tally), 0)::bigint
FROM _crawl c;

-- name: dead_seeds
-- Among a sample of the seeds, since a project may have very many.
SELECT seed.url, final.reason
FROM (SELECT id FROM _seed ORDER BY id LIMIT 1000) sample
JOIN _url seed USING (id)
JOIN _url final ON final.id = coalesce(seed.final_id, seed.id)
WHERE final.state NOT IN ('fetched', 'listed') AND final.reason IS NOT NULL
ORDER BY count(*) OVER (PARTITION BY final.reason) DESC, final.reason, seed.url
LIMIT %s;

-- name: series
-- The sample in order of fetching, cut into equal parts.
WITH page AS MATERIALIZED (
    SELECT p.id, p.fetched_at, ntile(%(parts)s) OVER (ORDER BY p.fetched_at, p.id) AS part, s.rel_vals
    FROM _page p JOIN _score s USING (id)
    WHERE p.id <= %(last_id)s AND s.id <= %(last_id)s
)
SELECT d.name, count(*), max(page.fetched_at), count(r.id)::float8 / count(*), avg(page.rel_vals[d.id + 1])
FROM page
CROSS JOIN _domain_in_force d
LEFT JOIN _relevant r ON r.id = page.id AND r.domain_id = d.id AND r.id <= %(last_id)s
GROUP BY d.id, d.name, page.part
ORDER BY d.id, page.part;

-- name: reach
SELECT t.depth, t.parent_level, count(*), count(r.id)
FROM _page p
JOIN _path t USING (id)
LEFT JOIN (SELECT DISTINCT id FROM _relevant) r USING (id)
GROUP BY t.depth, t.parent_level;

-- name: best_pages
-- Put in order first, and only then checked against _member until there are enough.
SELECT m.id, m.url, m.title, m.rel_val
FROM (
    SELECT id, domain_id FROM _relevant WHERE domain_id = (SELECT id FROM _domain_in_force WHERE name = %(domain)s)
    ORDER BY rel_val DESC, id
    OFFSET 0
) r
CROSS JOIN LATERAL (SELECT * FROM _member m WHERE m.id = r.id AND m.domain_id = r.domain_id LIMIT 1) m
LIMIT %(most)s;

-- name: rel_vals
SELECT s.rel_vals[d.id + 1] FROM _score s, _domain_in_force d WHERE d.name = %(domain)s AND s.id <= %(last_id)s;

-- name: term_pages
SELECT t.term, hit.pages
FROM (
    SELECT term_id, count(*) AS pages FROM (SELECT unnest(term_ids) AS term_id FROM _score WHERE id <= %(last_id)s) each
    GROUP BY term_id
) hit
JOIN _term t ON t.id = hit.term_id
JOIN _domain_in_force d ON d.version = t.version AND d.id = t.domain_id
WHERE d.name = %(domain)s;

-- name: pages
SELECT p.id, p.url, p.title, s.rel_vals[(SELECT id + 1 FROM _domain_in_force WHERE name = %(domain)s)]
FROM _page p JOIN _score s USING (id)
WHERE p.id = ANY (%(ids)s::bigint[]);

-- name: branch
SELECT t.url, t.parent_url, t.depth, t.rel_val, (SELECT title FROM _page WHERE id = %(id)s)
FROM rpat t
WHERE t.domain = %(domain)s AND t.url = %(url)s;

-- name: edges_among
-- The rows of rpag_edges between these repository pages, without reading any other page's links.
WITH RECURSIVE node AS MATERIALIZED (
    SELECT DISTINCT copy.id, copy.predecessor_id, kept.url AS kept_url
    FROM _page kept
    CROSS JOIN LATERAL (SELECT * FROM _candidate c WHERE c.content_hash = kept.content_hash OFFSET 0) copy
    WHERE kept.id = ANY (%(ids)s::bigint[])
        AND (copy.id = kept.id OR NOT EXISTS (SELECT FROM _member m WHERE m.id = copy.id OFFSET 0))
), climb (target_url, ancestor_id, hops) AS (
    SELECT kept_url, predecessor_id, 1 FROM node
    UNION ALL
    SELECT climb.target_url, (SELECT t.predecessor_id FROM _path t WHERE t.id = climb.ancestor_id), climb.hops + 1
    FROM climb
    WHERE climb.ancestor_id IS NOT NULL AND NOT EXISTS (SELECT FROM _candidate c WHERE c.id = climb.ancestor_id OFFSET 0)
), alias (id, kept_url) AS MATERIALIZED (
    SELECT id, kept_url FROM node
    UNION ALL
    SELECT u.id, node.kept_url FROM node JOIN _url u ON u.final_id = node.id
), edge (source_url, target_url, hops) AS (
    SELECT source.kept_url, target.kept_url, 1
    FROM (SELECT kept_url, unnest((SELECT link_ids FROM _content c WHERE c.id = node.id)) AS id FROM node) source
    JOIN alias target USING (id)
    UNION ALL
    SELECT node.kept_url, climb.target_url, climb.hops FROM climb JOIN node ON node.id = climb.ancestor_id
)
SELECT source_url, target_url, min(hops) FROM edge WHERE source_url <> target_url GROUP BY 1, 2 ORDER BY 1, 2;

-- name: waiting_links
-- Of the URLs that this page links to and that may be fetched: how many are queued, and how many parked.
SELECT count(*) FILTER (WHERE NOT f.parked), count(*) FILTER (WHERE f.parked)
FROM _frontier f
WHERE f.id = ANY ((SELECT link_ids FROM _content JOIN _page USING (id) WHERE id = %s AND NOT nofollow)::bigint[])
    AND NOT f.is_revisit;

-- name: hurry
-- The lane that needs no budget. In any other, other hosts' URLs would use the budget up while these waited their turn.
UPDATE _frontier SET urgency = 2
WHERE id = ANY (ARRAY(SELECT unnest(link_ids) FROM _content JOIN _page USING (id) WHERE id = ANY (%s::bigint[]) AND NOT nofollow))
    AND NOT parked AND NOT is_revisit;
