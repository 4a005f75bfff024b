-- One URL's story.

-- name: url
SELECT u.url, u.state, u.reason, u.http_status, t.id IS NOT NULL, t.depth, t.parent_level,
    CASE WHEN (SELECT adaptive_tunnelling FROM _crawl) THEN _tunnel_cost(u.id, t.parent_cost) END, p.noindex,
    greatest(h.ready_at, f.not_before, now()) - now()
FROM _url u
JOIN _host h ON h.id = u.host_id
LEFT JOIN _path t ON t.id = u.id
LEFT JOIN _page p ON p.id = u.id
LEFT JOIN _frontier f ON f.id = u.id
WHERE u.id = %s;

-- name: path
-- The predecessors, from the seed or the imported page on.
WITH RECURSIVE chain AS (
    SELECT * FROM _path WHERE id = %(id)s
    UNION ALL
    SELECT t.* FROM chain JOIN _path t ON t.id = chain.predecessor_id
)
SELECT u.url, coalesce(p.title, '(gone)'), chain.depth, CASE WHEN domains = '{}' THEN chain.parent_level + 1 ELSE 0 END, domains,
    chain.id IN (SELECT id FROM _capture c WHERE c.id = chain.id AND is_root)
FROM chain
JOIN _url u USING (id)
LEFT JOIN _page p USING (id)
CROSS JOIN LATERAL (
    SELECT ARRAY(SELECT d.name FROM _relevant r JOIN _domain_in_force d ON d.id = r.domain_id WHERE r.id = p.id ORDER BY 1)
) relevant (domains)
WHERE p.id IS NOT NULL OR chain.id <> %(id)s
ORDER BY chain.depth;

-- name: likely_linkers
-- A URL is made known in the transaction that stores the first page to link to it, so until either row is rewritten
-- they have one xmin. That is only a hint, as are the same folder and the same host.
SELECT p.id
FROM _page p, (SELECT xmin AS writer, host_id FROM _url WHERE id = %(id)s) u
ORDER BY CASE WHEN p.xmin = u.writer THEN 0 ELSE 3 END
    + CASE WHEN p.host_id <> u.host_id THEN 2 WHEN starts_with(p.url, %(folder)s) THEN 0 ELSE 1 END
LIMIT %(most)s;

-- name: linkers
-- Those of these pages that link here, the nearest to being followed first.
SELECT p.url, t.depth,
    CASE WHEN EXISTS (SELECT FROM _relevant r WHERE r.id = p.id) THEN 0 ELSE t.parent_level + 1 END AS level,
    CASE WHEN (SELECT adaptive_tunnelling FROM _crawl) THEN _tunnel_cost(p.id, t.parent_cost) END AS cost, p.nofollow
FROM _content c
JOIN _page p USING (id)
LEFT JOIN _path t USING (id)
WHERE c.id = ANY (%(pages)b::bigint[]) AND c.link_ids && (%(id)s::bigint || ARRAY(SELECT id FROM _url WHERE final_id = %(id)s))
ORDER BY t.id IS NULL, p.nofollow, cost, level, t.depth, p.url
LIMIT 1;

-- name: scores
SELECT s.domain, s.rel_val, s.rel_lmt, s.relevant, s.excluded, s.version,
    CASE WHEN s.excluded = 'duplicate' THEN (
        SELECT m.url FROM _member m JOIN _domain_in_force d ON d.id = m.domain_id
        WHERE d.name = s.domain AND m.content_hash = (SELECT content_hash FROM _page WHERE id = %(id)s)
    ) END
FROM page_scores s
WHERE s.url = %(url)s;

-- name: parts
SELECT d.name, t.term, t.weight, hit.occurrences, t.weight * hit.strength
FROM _score s
CROSS JOIN LATERAL unnest(s.term_ids, s.occurrences, s.strengths) hit (term_id, occurrences, strength)
JOIN _term t ON t.version = s.version AND t.id = hit.term_id
JOIN _domain d ON d.version = t.version AND d.id = t.domain_id
WHERE s.id = %(id)s
UNION ALL
SELECT d.name, %(meaning)s, d.meaning_weight, 0, s.meanings[d.id + 1]
FROM _score s JOIN _domain d USING (version)
WHERE s.id = %(id)s AND s.meanings[d.id + 1] <> 0;

-- name: documents
SELECT p.id, p.url, p.title, c.text, c.boilerplate, p.language, p.reservations, c.authors,
    c.published, c.modified, c.description, c.site_name, c.canonical_url
FROM _page p JOIN _content c USING (id) WHERE p.id = ANY (%b::bigint[]);

-- name: rules
SELECT tolerance, max_depth, ARRAY(SELECT id FROM _root), EXISTS (SELECT FROM _queue), adaptive_tunnelling FROM _crawl;
