-- name: domains_of
SELECT d.name, d.scoring, d.formula, d.rel_lmt, d.extensions, d.languages, d.exact, d.matching,
    d.meaning_language, d.meaning_weight, d.meaning_exponent,
    t.terms, t.weights, t.reasons, coalesce(s.terms, '{}'), coalesce(s.synonyms, '{}')
FROM _domain d, LATERAL (
    SELECT array_agg(term ORDER BY id) AS terms, array_agg(weight ORDER BY id) AS weights,
        array_agg(reason ORDER BY id) AS reasons
    FROM _term WHERE version = d.version AND domain_id = d.id
) t, LATERAL (
    SELECT array_agg(term) AS terms, array_agg(synonym) AS synonyms
    FROM _synonym WHERE version = d.version AND domain_id = d.id
) s
WHERE d.version = coalesce(%s, (SELECT version FROM _crawl))
ORDER BY d.id;

-- name: renumber_frontier
-- Domain ids follow name order, so they shift when a domain comes or goes. A lost domain's URLs go to the first.
UPDATE _frontier f
SET domain_id = coalesce(new.id, 0)
FROM _domain_in_force old
LEFT JOIN _domain new ON new.version = %(version)s AND new.name = old.name
WHERE f.domain_id = old.id AND old.id <> coalesce(new.id, 0);

-- name: store_scores
WITH page AS (
    SELECT * FROM unnest(%b::bigint[], %b::text[], %b::text[], %b::text[], %b::text[], %b::text[], %b::text[], %b::bytea[], %b::text[])
        p (id, rel_vals, term_ids, occurrences, strengths, factors, meanings, summaries, relevant_domains)
), score AS (
    INSERT INTO _score (id, version, rel_vals, term_ids, occurrences, strengths, factors, meanings, summaries)
    SELECT id, (SELECT version FROM _crawl), rel_vals::float8[], term_ids::integer[], occurrences::integer[],
        strengths::float8[], factors::float8[], meanings::float8[], summaries
    FROM page
)
INSERT INTO _relevant (id, domain_id, rel_val)
SELECT id, domain_id, (rel_vals::float8[])[domain_id + 1] FROM page, unnest(relevant_domains::smallint[]) domain_id;

-- name: version
SELECT id, previous, domains, ARRAY(SELECT name FROM _version_file WHERE version = v.id ORDER BY name),
    ARRAY(SELECT data FROM _version_file WHERE version = v.id ORDER BY name)
FROM _version v
WHERE id = coalesce(%s, (SELECT version FROM _crawl));

-- name: keep_sources
WITH version AS (
    UPDATE _version SET domains = %(domains)s WHERE id = coalesce(%(version)s, (SELECT version FROM _crawl)) RETURNING id
), file AS (
    SELECT id, name, data FROM version, unnest(%(names)s::text[], %(data)b::bytea[]) f (name, data)
), outdated AS (
    DELETE FROM _version_file WHERE version = (SELECT id FROM version) AND (version, name, data) NOT IN (TABLE file)
), fresh AS (
    INSERT INTO _version_file (version, name, data)
    TABLE file EXCEPT SELECT version, name, data FROM _version_file WHERE version = (SELECT id FROM version)
)
SELECT id FROM version;

-- name: set_crawl_settings
UPDATE _run SET settings = jsonb_set(settings, '{crawl}', %s) WHERE id = %s;
