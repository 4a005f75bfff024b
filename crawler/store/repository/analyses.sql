-- Stored analyses. A list is put in order first, and only then checked against _member until it is long enough.
-- OFFSET 0 and LIMIT 1 keep the planner to that.

-- name: lock_links
-- Before the transaction's first query, so that a forget cannot fall between reading a page and storing a result.
LOCK TABLE _rank IN EXCLUSIVE MODE;

-- name: lock_topics
LOCK TABLE _placement IN EXCLUSIVE MODE;

-- name: state
SELECT computed_at, stale FROM _analysis_in_force WHERE domain = %s AND kind = %s;

-- name: stamp
INSERT INTO _analysis (domain, kind, stamp) SELECT %s, %s, stamp FROM _repository_stamp;

-- name: clear_links
-- Of this domain, and of any that has been removed.
WITH outdated AS (SELECT domain FROM _analysis EXCEPT SELECT name FROM _domain_in_force WHERE name <> %s),
    ranks AS (DELETE FROM _rank WHERE domain IN (TABLE outdated))
DELETE FROM _analysis WHERE kind = 'links' AND domain IN (TABLE outdated);

-- name: clear_topics
WITH outdated AS (SELECT domain FROM _analysis EXCEPT SELECT name FROM _domain_in_force WHERE name <> %s),
    placements AS (DELETE FROM _placement WHERE domain IN (TABLE outdated)),
    topics AS (DELETE FROM _topic WHERE domain IN (TABLE outdated))
DELETE FROM _analysis WHERE kind = 'topics' AND domain IN (TABLE outdated);

-- name: copy_ranks
COPY _rank (id, host_id, pagerank, hub, authority, number, in_links, out_links, children, parents, domain)
FROM STDIN (FORMAT binary);

-- name: copy_placements
COPY _placement (id, topic, strength, x, y, domain) FROM STDIN (FORMAT binary);

-- name: save_topic
INSERT INTO _topic (domain, topic, words) VALUES (%s, %s, %s);

-- name: member_ids
SELECT id FROM _member WHERE domain_id = (SELECT id FROM _domain_in_force WHERE name = %s) ORDER BY id;

-- name: openings
SELECT p.id, left(p.title, 1000), left(_main_text(c.text, c.boilerplate), %s), p.language
FROM unnest(%b::bigint[]) wanted (id)
CROSS JOIN LATERAL (SELECT * FROM _page p WHERE p.id = wanted.id LIMIT 1) p
CROSS JOIN LATERAL (SELECT * FROM _content c WHERE c.id = wanted.id LIMIT 1) c;

-- name: top_pages
SELECT r.domain, m.url, r.pagerank, r.hub, r.authority, r.in_links, r.out_links, m.title
FROM (
    SELECT id, domain, pagerank, hub, authority, in_links, out_links FROM _rank WHERE domain = %(domain)s
    ORDER BY CASE %(by)s WHEN 'hub' THEN hub WHEN 'authority' THEN authority ELSE pagerank END DESC, number
    OFFSET 0
) r
CROSS JOIN LATERAL (
    SELECT url, title FROM _member m
    WHERE m.id = r.id AND m.domain_id = (SELECT id FROM _domain_in_force WHERE name = %(domain)s) LIMIT 1
) m
LIMIT %(top)s;

-- name: top_sites
SELECT %(domain)s, h.host, site.pages, site.pagerank, site.hub, site.authority
FROM (
    SELECT host_id, count(*) AS pages, sum(pagerank) AS pagerank, sum(hub) AS hub, sum(authority) AS authority
    FROM _rank WHERE domain = %(domain)s GROUP BY host_id
) site
JOIN _host h ON h.id = site.host_id
ORDER BY CASE %(by)s WHEN 'hub' THEN hub WHEN 'authority' THEN authority ELSE pagerank END DESC, h.host
LIMIT %(top)s;

-- name: domains_of
-- A copy stands for the page that its domain keeps.
SELECT d.name, kept.id
FROM _candidate c
JOIN _domain_in_force d ON d.id = c.domain_id
CROSS JOIN LATERAL (
    SELECT id FROM _candidate copy WHERE copy.content_hash = c.content_hash AND copy.domain_id = c.domain_id
    ORDER BY copy.precedence, copy.depth, copy.url LIMIT 1
) kept
WHERE c.id = %s
ORDER BY d.name;

-- name: number
SELECT number FROM _rank WHERE id = %s AND domain = %s;

-- name: nodes
SELECT number, host_id, substring(array_send(children) FROM 21),
    CASE WHEN %(parents)s = 0 THEN '' ELSE substring(array_send(parents[:coalesce(%(parents)s, in_links)]) FROM 21) END
FROM _rank
WHERE number = ANY (%(numbers)b::integer[]) AND domain = %(domain)s;

-- name: numbered_pages
SELECT wanted.number, m.url, m.title
FROM unnest(%(numbers)b::integer[]) wanted (number)
CROSS JOIN LATERAL (SELECT id FROM _rank r WHERE r.number = wanted.number AND r.domain = %(domain)s LIMIT 1) r
CROSS JOIN LATERAL (
    SELECT url, title FROM _member m
    WHERE m.id = r.id AND m.domain_id = (SELECT id FROM _domain_in_force WHERE name = %(domain)s) LIMIT 1
) m
LIMIT %(top)s;

-- name: topics
SELECT t.domain, t.topic, sizes.pages, t.words, example.url
FROM _topic t
JOIN (SELECT topic, count(*) AS pages FROM _placement WHERE domain = %(domain)s GROUP BY topic) sizes USING (topic)
LEFT JOIN LATERAL (
    SELECT m.url
    FROM (SELECT id FROM _placement p WHERE p.domain = t.domain AND p.topic = t.topic ORDER BY strength DESC, id LIMIT 20) p
    CROSS JOIN LATERAL (
        SELECT url FROM _member m
        WHERE m.id = p.id AND m.domain_id = (SELECT id FROM _domain_in_force WHERE name = %(domain)s) LIMIT 1
    ) m
    LIMIT 1
) example ON true
WHERE t.domain = %(domain)s
ORDER BY t.topic;

-- name: map_points
-- Ids are hashes, so the lowest are a fair sample.
SELECT *
FROM (
    SELECT p.domain, m.url, p.topic, p.strength, p.x, p.y, m.title
    FROM (SELECT * FROM _placement WHERE domain = %(domain)s ORDER BY id OFFSET 0) p
    CROSS JOIN LATERAL (
        SELECT url, title FROM _member m
        WHERE m.id = p.id AND m.domain_id = (SELECT id FROM _domain_in_force WHERE name = %(domain)s) LIMIT 1
    ) m
    LIMIT %(most)s
) point
ORDER BY topic, strength DESC, url;
