-- name: page
-- The stored page at a URL, or at the end of its redirects.
SELECT p.url, p.nofollow, p.title, c.text, c.boilerplate, p.language, p.reservations, c.authors,
    c.published, c.modified, c.description, c.site_name, c.canonical_url
FROM _url u
JOIN _page p ON p.id = coalesce(u.final_id, u.id)
JOIN _content c ON c.id = p.id
WHERE u.id = %s;

-- name: links
-- A page's links in the order of link_ids, and whether each is still worth a request.
SELECT c.link_spans, array_agg(u.url ORDER BY link.place),
    array_agg(final.state IN ('open', 'out_of_scope') ORDER BY link.place)
FROM _content c
CROSS JOIN LATERAL unnest(c.link_ids) WITH ORDINALITY link (id, place)
LEFT JOIN _url u ON u.id = link.id
LEFT JOIN _url final ON final.id = coalesce(u.final_id, u.id)
WHERE c.id = %s
GROUP BY c.id;

-- name: final_urls
SELECT final.url FROM _url u JOIN _url final ON final.id = u.final_id WHERE u.id = ANY (%s);

-- name: citing
-- Each page that links to relevant pages of a domain: to how many, and to which is the best of them.
-- The count is multiplied by its share of the page's links, or an index of everything would always come first.
WITH relevant AS MATERIALIZED (
    SELECT r.id, r.rel_val FROM _relevant r JOIN _domain_in_force d ON d.id = r.domain_id WHERE d.name = %(domain)s
), alias (id, page_id) AS MATERIALIZED (
    SELECT id, id FROM relevant
    UNION ALL
    SELECT u.id, u.final_id FROM _url u JOIN relevant r ON r.id = u.final_id
), edge AS (
    SELECT DISTINCT link.source_id, link.links, alias.page_id
    FROM (SELECT id AS source_id, cardinality(link_ids) AS links, unnest(link_ids) AS id FROM _content) link
    JOIN alias USING (id)
    WHERE alias.page_id <> link.source_id
), source AS MATERIALIZED (
    SELECT source_id, count(*) AS relevant, count(*) ^ 2 / links AS strength, max(r.rel_val) AS best,
        (array_agg(r.id ORDER BY r.rel_val DESC, r.id))[1] AS best_id
    FROM edge JOIN relevant r ON r.id = edge.page_id
    GROUP BY source_id, links
), chosen AS (
    (SELECT true AS is_hub, * FROM source WHERE relevant >= %(many)s ORDER BY strength DESC, source_id LIMIT %(most)s)
    UNION ALL
    (SELECT false, * FROM source WHERE relevant < %(many)s ORDER BY best DESC, strength DESC, source_id LIMIT %(most)s)
)
SELECT p.url, chosen.is_hub, chosen.relevant, chosen.strength, best.url
FROM chosen
JOIN _page p ON p.id = chosen.source_id
JOIN _page best ON best.id = chosen.best_id
ORDER BY CASE WHEN chosen.is_hub THEN chosen.strength ELSE chosen.best END DESC, p.url;

-- name: backlinks
-- The pages that link to a URL under any of its names, the most relevant first.
WITH target AS (
    SELECT coalesce((SELECT final_id FROM _url WHERE id = %(id)s), %(id)s) AS id
)
SELECT p.url
FROM _content c
JOIN _page p USING (id)
LEFT JOIN _score s USING (id)
WHERE c.link_ids && ARRAY(SELECT id FROM target UNION SELECT u.id FROM _url u JOIN target ON u.final_id = target.id)
    AND c.id <> (SELECT id FROM target)
ORDER BY s.rel_vals[(SELECT id + 1 FROM _domain_in_force WHERE name = %(domain)s)] DESC NULLS LAST, p.url
LIMIT %(most)s;
