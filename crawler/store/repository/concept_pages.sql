-- name: counts
WITH page AS MATERIALIZED (
    SELECT s.id, s.term_ids
    FROM _member m JOIN _score s USING (id)
    WHERE m.domain_id = (SELECT id FROM _domain_in_force WHERE name = %(domain)s)
), lineage AS MATERIALIZED (
    SELECT l.term_id, l.concept_id FROM _term_lineage l JOIN _concept c ON c.id = l.concept_id
    WHERE c.domain = %(domain)s AND c.id >= 0 AND l.term_id IN (SELECT unnest(term_ids) FROM page)
), mention AS (
    SELECT DISTINCT hit.id, lineage.concept_id
    FROM (SELECT id, unnest(term_ids) AS term_id FROM page) hit JOIN lineage USING (term_id)
)
SELECT c.iri, counted.pages
FROM (SELECT concept_id, count(*) AS pages FROM mention GROUP BY 1) counted
JOIN _concept c ON c.id = counted.concept_id;

-- name: best_pages
WITH wanted AS MATERIALIZED (
    SELECT l.term_id FROM _concept c JOIN _term_lineage l ON l.concept_id = c.id
    WHERE c.iri = %(iri)s AND c.domain = %(domain)s
)
SELECT m.id, m.url, m.title, m.rel_val
FROM (
    SELECT r.id, r.domain_id FROM _relevant r
    WHERE r.domain_id = (SELECT id FROM _domain_in_force WHERE name = %(domain)s)
        AND r.id IN (SELECT id FROM (SELECT id, unnest(term_ids) AS term_id FROM _score) hit JOIN wanted USING (term_id))
    ORDER BY r.rel_val DESC, r.id
    OFFSET 0
) r
CROSS JOIN LATERAL (SELECT * FROM _member m WHERE m.id = r.id AND m.domain_id = r.domain_id LIMIT 1) m
LIMIT %(most)s;

-- name: of_page
SELECT c.iri, c.label, sum(hit.occurrences), bool_or(l.distance = 0)
FROM _score s
CROSS JOIN LATERAL unnest(s.term_ids, s.occurrences) hit (term_id, occurrences)
JOIN _term_lineage l ON l.term_id = hit.term_id
JOIN _concept c ON c.id = l.concept_id
WHERE s.id = %(id)s AND c.domain = %(domain)s AND c.id >= 0
GROUP BY c.id
ORDER BY 3 DESC, c.label, c.iri;
