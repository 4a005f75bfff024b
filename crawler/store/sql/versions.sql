-- name: domains_in_force
SELECT d.name, d.scoring, d.formula, d.rel_lmt, d.extensions, t.terms, t.weights, t.reasons,
    coalesce(s.terms, '{}'), coalesce(s.synonyms, '{}')
FROM _domain_in_force d, LATERAL (
    SELECT array_agg(term ORDER BY id) AS terms, array_agg(weight ORDER BY id) AS weights,
        array_agg(reason ORDER BY id) AS reasons
    FROM _term WHERE version = d.version AND domain_id = d.id
) t, LATERAL (
    SELECT array_agg(term) AS terms, array_agg(synonym) AS synonyms
    FROM _synonym WHERE version = d.version AND domain_id = d.id
) s
ORDER BY d.id;

-- name: renumber_frontier
-- Domain ids follow name order, so they shift when a domain comes or goes. A lost domain's URLs go to the first.
UPDATE _frontier f
SET domain_id = coalesce(new.id, 0)
FROM _domain_in_force old
LEFT JOIN _domain new ON new.version = %(version)s AND new.name = old.name
WHERE f.domain_id = old.id AND old.id <> coalesce(new.id, 0);

-- name: stored_pages
SELECT p.id, p.url, p.title, c.text, c.boilerplate FROM _page p JOIN _content c USING (id);

-- name: store_scores
WITH page AS (
    SELECT * FROM unnest(%b::bigint[], %b::text[], %b::text[], %b::text[], %b::text[], %b::text[])
        p (id, rel_vals, term_ids, occurrences, strengths, relevant_domains)
), score AS (
    INSERT INTO _score (id, version, rel_vals, term_ids, occurrences, strengths)
    SELECT id, (SELECT version FROM _crawl), rel_vals::float8[], term_ids::integer[], occurrences::integer[],
        strengths::float8[]
    FROM page
)
INSERT INTO _relevant (id, domain_id, rel_val)
SELECT id, domain_id, (rel_vals::float8[])[domain_id + 1] FROM page, unnest(relevant_domains::smallint[]) domain_id;

-- name: remember_repository
CREATE TEMPORARY TABLE earlier ON COMMIT DROP AS
SELECT d.name, m.id FROM _member m JOIN _domain_in_force d ON d.id = m.domain_id;

-- name: repository_changes
WITH later AS (
    SELECT d.name, m.id FROM _member m JOIN _domain_in_force d ON d.id = m.domain_id
), either AS (
    SELECT name, later.id AS now, earlier.id AS before FROM later FULL JOIN pg_temp.earlier USING (name, id)
    UNION ALL
    SELECT name, NULL, NULL FROM _domain_in_force
)
SELECT name, count(now), count(now) FILTER (WHERE before IS NULL), count(before) FILTER (WHERE now IS NULL)
FROM either
GROUP BY name
ORDER BY name;
