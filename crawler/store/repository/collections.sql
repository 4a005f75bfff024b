-- name: candidates
-- With terms, only the pages that hold one, and how strongly they do. A page newer than the ranks counts as average.
SELECT m.id,
    CASE WHEN %(terms)s::integer[] IS NULL THEN m.rel_val - least(d.rel_lmt, 0) ELSE (
        SELECT sum(hit.strength)
        FROM _score s, unnest(s.term_ids, s.strengths) hit (term_id, strength)
        WHERE s.id = m.id AND (hit.term_id IN (SELECT unnest(%(terms)s::integer[]))) IS TRUE  -- a hash table, made once
    ) END,
    coalesce(r.pagerank * (SELECT count(*) FROM _rank WHERE domain = %(domain)s), 1), p.fingerprint
FROM _domain_in_force d
JOIN _member m ON m.domain_id = d.id
JOIN _page p ON p.id = m.id
LEFT JOIN _rank r ON r.id = m.id AND r.domain = d.name
WHERE d.name = %(domain)s
ORDER BY m.url;

-- name: pages
SELECT p.url, h.host, p.fetched_at, s.rel_vals[d.id + 1], s.term_ids, s.strengths
FROM unnest(%s::bigint[]) WITH ORDINALITY wanted (id, place)
JOIN _page p USING (id)
JOIN _score s USING (id)
JOIN _host h ON h.id = p.host_id
JOIN _domain d ON d.version = s.version AND d.name = %s
ORDER BY wanted.place;

-- name: moment
SELECT version, now() FROM _crawl;
