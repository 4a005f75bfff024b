-- name: make_chosen
CREATE TEMPORARY TABLE chosen (id bigint NOT NULL, url text COLLATE "C" NOT NULL, domains text[] NOT NULL) ON COMMIT DROP;

-- name: choose
INSERT INTO pg_temp.chosen (id, url, domains)
SELECT m.id, m.url, array_agg(d.name ORDER BY d.id)
FROM _member m JOIN _domain_in_force d ON d.id = m.domain_id
GROUP BY m.id, m.url
HAVING bool_or(
    (%(least)s::float8 IS NULL OR m.rel_val >= %(least)s)
    AND (cardinality(%(domains)s::text[]) = 0 OR EXISTS (
        SELECT FROM unnest(%(domains)s::text[], %(extensions)s::text[]) wanted (domain, extension)
        WHERE wanted.domain = d.name AND (wanted.extension IS NULL OR (
            SELECT wanted.extension IN (h.extension, h.suffix) FROM _host h WHERE h.id = m.host_id
        ))
    ))
);

-- name: reservations
SELECT DISTINCT unnest(reservations) FROM _page WHERE reservations <> '{}';

-- name: drop_reserved
DELETE FROM pg_temp.chosen
WHERE cardinality(%(names)s::text[]) > 0 AND (
    SELECT reservations && %(names)s::text[] OR ('all' = ANY (%(names)s::text[]) AND reservations <> '{}')
    FROM _page p WHERE p.id = chosen.id
)
RETURNING id;

-- name: not_chosen
SELECT id, (SELECT url FROM _url u WHERE u.id = other.id) AS url
FROM (SELECT unnest(%b::bigint[]) EXCEPT SELECT id FROM pg_temp.chosen) other (id)
ORDER BY url;

-- name: keep_only
WITH emptied AS (DELETE FROM pg_temp.chosen RETURNING *)
INSERT INTO pg_temp.chosen
SELECT * FROM (
    SELECT id, url, domains FROM emptied FULL JOIN unnest(%b::bigint[]) wanted (id) USING (id)
    WHERE num_nulls(emptied.id, wanted.id) = 0  -- a full join is never a nested loop
) kept;

-- name: labels
-- A later row outweighs an earlier: a domain's own row one for every domain, and a page's own URL one that redirects to it.
SELECT p.url, l.domain, l.relevant, l.tags FROM _label l JOIN _page p USING (id)
ORDER BY l.domain IS NOT NULL, l.url_id = l.id, l.url;

-- name: analyze_chosen
ANALYZE pg_temp.chosen;

-- name: pages
-- Only the narrow rows are sorted; each one's bulk is looked up as it leaves. The last four columns are its source.
SELECT chosen.url, p.title, CASE WHEN %(with_text)s THEN c.text ELSE '' END,
    chosen.domains, (SELECT rel_vals FROM _score s WHERE s.id = p.id), h.host, h.extension, p.content_type, p.language,
    (SELECT depth FROM _path t WHERE t.id = p.id), p.fetched_at, %(version)s::integer,
    CASE WHEN %(with_text)s THEN _main_text(c.text, c.boilerplate) ELSE '' END,
    c.published, c.modified, c.authors, c.description, c.site_name, c.canonical_url, p.reservations,
    CASE WHEN %(with_source)s THEN c.boilerplate END,
    CASE WHEN %(with_source)s THEN ARRAY(SELECT (SELECT url FROM _url u WHERE u.id = link) FROM unnest(c.link_ids) link) END,
    CASE WHEN %(with_source)s THEN c.link_spans END,
    CASE WHEN %(with_source)s THEN (SELECT message FROM _response r WHERE r.id = p.id) END
FROM (SELECT * FROM pg_temp.chosen ORDER BY url OFFSET 0) chosen
CROSS JOIN LATERAL (SELECT * FROM _page WHERE id = chosen.id LIMIT 1) p
CROSS JOIN LATERAL (SELECT * FROM _content WHERE id = chosen.id LIMIT 1) c
CROSS JOIN LATERAL (SELECT * FROM _host WHERE id = p.host_id LIMIT 1) h
ORDER BY chosen.url;

-- name: descriptions
SELECT chosen.domains, s.rel_vals, chosen.url, p.title,
    CASE WHEN %(length)s > 0 THEN left(_main_text(c.text, c.boilerplate), %(length)s) ELSE '' END,
    p.content_type, p.language, p.fetched_at, p.reservations,
    c.published, c.modified, c.authors, c.description, c.site_name, c.canonical_url, s.term_ids, s.strengths
FROM (SELECT * FROM pg_temp.chosen ORDER BY url OFFSET 0) chosen
CROSS JOIN LATERAL (SELECT * FROM _page WHERE id = chosen.id LIMIT 1) p
CROSS JOIN LATERAL (SELECT * FROM _content WHERE id = chosen.id LIMIT 1) c
CROSS JOIN LATERAL (SELECT * FROM _score WHERE id = chosen.id LIMIT 1) s
ORDER BY chosen.url;

-- name: responses
SELECT chosen.url, p.fetched_at, p.reservations, r.message
FROM (SELECT * FROM pg_temp.chosen ORDER BY url OFFSET 0) chosen
CROSS JOIN LATERAL (SELECT fetched_at, reservations FROM _page WHERE id = chosen.id LIMIT 1) p
CROSS JOIN LATERAL (SELECT message FROM _response WHERE id = chosen.id LIMIT 1) r
WHERE 'noarchive' <> ALL (p.reservations)
ORDER BY chosen.url;

-- name: redirects
SELECT u.url, coalesce(u.checked_at, now()), u.http_status, (SELECT url FROM _url next WHERE next.id = u.next_id)
FROM pg_temp.chosen JOIN _url u ON u.final_id = chosen.id
WHERE u.state = 'redirected' AND EXISTS (
    SELECT FROM _response r JOIN _page p USING (id) WHERE r.id = chosen.id AND 'noarchive' <> ALL (p.reservations)
)
ORDER BY u.url;

-- name: lookalike_urls
-- Among all pages, so that a page's IRI does not depend on the filter.
SELECT array_agg(url)
FROM _page
WHERE url ~ '[][\\^`{|}%]'
GROUP BY regexp_replace(url, '%(25|5[B-E]|60|7[B-D])|[][\\^`{|}]', '%', 'g')
HAVING count(*) > 1;

-- name: count_fitting
-- octet_length does not read the text. The main text is taken to be as long, and the other fields as 1,000 bytes.
SELECT count(*) FROM (
    SELECT sum(2 * octet_length(c.text) + 1000) OVER (ORDER BY octet_length(c.text) DESC ROWS UNBOUNDED PRECEDING) AS total
    FROM pg_temp.chosen JOIN _content c USING (id)
) longest_first
WHERE total <= %s;

-- name: count_without_response
SELECT count(*) FILTER (WHERE is_forbidden), count(*) FILTER (WHERE NOT is_forbidden AND NOT is_stored)
FROM (
    SELECT (SELECT 'noarchive' = ANY (reservations) FROM _page p WHERE p.id = chosen.id),
        EXISTS (SELECT FROM _response r WHERE r.id = chosen.id)
    FROM pg_temp.chosen
) response (is_forbidden, is_stored);

-- name: index_chosen
-- Whatever the planner believes of the graphs' views, it can then find an edge's ends quickly.
CREATE INDEX ON pg_temp.chosen USING hash (url);

-- name: graph_edges
SELECT source_url, target_url, hops
FROM rpag_edges
WHERE source_url IN (SELECT url FROM pg_temp.chosen) AND target_url IN (SELECT url FROM pg_temp.chosen)
ORDER BY source_url, target_url;

-- name: tree_edges
WITH branch AS MATERIALIZED (
    SELECT parent_url, url FROM rpat WHERE domain = %s AND url IN (SELECT url FROM pg_temp.chosen)
)
SELECT parent_url, url FROM branch WHERE parent_url IN (SELECT url FROM pg_temp.chosen) ORDER BY parent_url, url;

-- name: terms
SELECT t.id, d.name, t.term, t.weight
FROM _term t JOIN _domain d ON d.version = t.version AND d.id = t.domain_id
WHERE t.version = %(version)s AND (%(ids)s::integer[] IS NULL OR t.id = ANY (%(ids)s));

-- name: concepts
SELECT c.domain, t.term, array_agg(c.iri ORDER BY c.iri COLLATE "C")
FROM _term_concept l
JOIN _concept c ON c.id = l.concept_id
JOIN _term t ON t.version = (SELECT version FROM _crawl) AND t.id = l.term_id
GROUP BY 1, 2;
