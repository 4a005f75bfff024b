-- Stored pages in bulk. An array travels as its binary form without the 20-byte header, for numpy to read.

-- name: counts
SELECT s.id, p.url, substring(array_send(s.term_ids) FROM 21), substring(array_send(s.occurrences) FROM 21),
    substring(array_send(s.strengths) FROM 21)
FROM _score s JOIN _page p USING (id);

-- name: documents
SELECT p.id, p.url, p.title, c.text, c.boilerplate FROM _page p JOIN _content c USING (id) WHERE p.id = ANY (%b::bigint[]);

-- name: graph
SELECT p.id, p.url, uuid_send(p.content_hash), p.noindex,
    CASE WHEN p.nofollow THEN '' ELSE substring(array_send(c.link_ids) FROM 21) END
FROM _page p JOIN _content c USING (id);

-- name: aliases
SELECT id, final_id FROM _url WHERE final_id IS NOT NULL;

-- name: listings
SELECT id, link_ids FROM _listing;

-- name: relevant
SELECT d.name, coalesce(array_agg(r.id) FILTER (WHERE r.id IS NOT NULL), '{}'),
    coalesce(array_agg(r.rel_val) FILTER (WHERE r.id IS NOT NULL), '{}'),
    ARRAY(SELECT m.id FROM _member m WHERE m.domain_id = d.id)
FROM _domain_in_force d LEFT JOIN _relevant r ON r.domain_id = d.id
GROUP BY d.id, d.name;

-- name: reached
SELECT ARRAY(SELECT id FROM _page JOIN _path USING (id));

-- name: rules
SELECT tolerance, max_depth, ARRAY(SELECT id FROM _seed), EXISTS (SELECT FROM _queue) FROM _crawl;

-- name: queued
SELECT count(*) FROM _frontier WHERE NOT parked AND NOT is_revisit;
