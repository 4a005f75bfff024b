-- name: sample
-- Ids are hashes, so the lowest are a fair sample, and the same one each time. Arrays travel as in bulk.sql.
WITH sample AS MATERIALIZED (SELECT id FROM _score ORDER BY id LIMIT %(most)s)
SELECT s.id, p.url, uuid_send(p.content_hash), substring(array_send(s.rel_vals) FROM 21),
    coalesce(substring(array_send(s.factors) FROM 21), ''), each.is_sampled
FROM (
    SELECT id, true FROM sample
    UNION ALL
    (SELECT unnest(%(also)b::bigint[]), false EXCEPT SELECT id, false FROM sample)
) each (id, is_sampled)
CROSS JOIN LATERAL (SELECT * FROM _score s WHERE s.id = each.id LIMIT 1) s
CROSS JOIN LATERAL (SELECT * FROM _page p WHERE p.id = each.id LIMIT 1) p
ORDER BY s.id;

-- name: pages
SELECT coalesce(sum(count), 0)::bigint FROM _tally WHERE name = 'fetched';
