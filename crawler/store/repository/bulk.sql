-- Stored pages in bulk. An array travels as its binary form without the 20-byte header, for numpy to read.

-- name: counts
-- Of all pages, or of those that hold one of these terms or lie above one of these limits.
SELECT id, substring(array_send(term_ids) FROM 21), substring(array_send(occurrences) FROM 21),
    substring(array_send(strengths) FROM 21), coalesce(substring(array_send(factors) FROM 21), ''), coalesce(summaries, '')
FROM _score
WHERE %(all)s OR term_ids && %(terms)s::integer[] OR EXISTS (
    SELECT FROM unnest(rel_vals, %(limits)s::float8[]) domain (rel_val, rel_lmt) WHERE rel_val > rel_lmt
);

-- name: identities
SELECT id, url, uuid_send(content_hash), noindex, canonical_id,
    ARRAY(SELECT source_id FROM _canonical_link link WHERE link.target_id = p.id AND link.content_hash = p.content_hash)
FROM _page p WHERE id = ANY (%b::bigint[]);

-- name: graph
SELECT id, CASE WHEN id IN (SELECT id FROM _page WHERE nofollow) THEN '' ELSE substring(array_send(link_ids) FROM 21) END
FROM _content;

-- name: aliases
SELECT id, final_id FROM _url WHERE final_id IS NOT NULL;

-- name: next_hops
SELECT id, next_id FROM _url WHERE final_id IS NOT NULL;

-- name: former_links
SELECT id, kind, cost, link_ids FROM _former_link;

-- name: listings
SELECT id, link_ids FROM _listing;

-- name: relevant
SELECT d.name, coalesce(array_agg(r.id) FILTER (WHERE r.id IS NOT NULL), '{}'),
    coalesce(array_agg(r.rel_val) FILTER (WHERE r.id IS NOT NULL), '{}'),
    ARRAY(SELECT m.id FROM _member m WHERE m.domain_id = d.id)
FROM _domain_in_force d LEFT JOIN _relevant r ON r.domain_id = d.id
GROUP BY d.id, d.name;

-- name: rel_vals
SELECT substring(array_send(rel_vals) FROM 21) FROM _score ORDER BY id;

-- name: rel_vals_of_domain
SELECT id, rel_vals[%s + 1] FROM _score;

-- name: reached
SELECT ARRAY(SELECT id FROM _page JOIN _path USING (id));

-- name: queued
SELECT count(*) FROM _frontier WHERE NOT parked AND NOT is_revisit;
