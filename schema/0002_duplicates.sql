-- Pages with equal title and main text are copies, and the canonical one is kept.

-- content_hash is now of title and main text.
ALTER TABLE _page ADD canonical_id bigint;  -- of the URL that the page declares as its own
CREATE INDEX ON _page (canonical_id, content_hash) WHERE canonical_id <> id;

-- A page, and a copy of it that names it as canonical, directly or through a redirect.
CREATE VIEW _canonical_link AS
SELECT canonical_id AS target_id, id AS source_id, content_hash FROM _page WHERE canonical_id <> id
UNION ALL
SELECT u.final_id, p.id, p.content_hash FROM _url u JOIN _page p ON p.canonical_id = u.id
WHERE p.canonical_id <> p.id AND u.final_id IS NOT NULL;

-- Of several copies, the one of least (precedence, depth, url) is kept. rescore_preview.py has the same rule.
CREATE OR REPLACE VIEW _candidate AS
SELECT r.id, r.domain_id, r.rel_val, p.url, p.title, p.host_id, p.content_hash, t.depth, t.predecessor_id,
    CASE
        WHEN EXISTS (
            SELECT FROM _canonical_link link JOIN _path reached ON reached.id = link.source_id
            WHERE link.target_id = p.id AND link.content_hash = p.content_hash
            OFFSET 0  -- or a query for a few rows would first hash every link
        ) THEN CASE WHEN p.canonical_id <> p.id THEN 1 ELSE 0 END
        WHEN p.canonical_id = p.id THEN 2
        ELSE 3
    END AS precedence
FROM _relevant r
JOIN _page p USING (id)
JOIN _path t USING (id)
WHERE NOT p.noindex
    AND NOT EXISTS (SELECT FROM _label l WHERE l.excluded AND l.id = r.id AND coalesce(l.domain_id = r.domain_id, true));

CREATE OR REPLACE VIEW _member AS
SELECT id, domain_id, rel_val, url, title, host_id, content_hash, depth, predecessor_id
FROM _candidate c
WHERE NOT EXISTS (
    SELECT FROM _candidate other
    WHERE other.content_hash = c.content_hash AND other.domain_id = c.domain_id AND other.id <> c.id
        AND (other.precedence, other.depth, other.url) < (c.precedence, c.depth, c.url)
);

CREATE OR REPLACE VIEW _node AS
SELECT DISTINCT ON (id) id, predecessor_id, kept_id, kept_url
FROM (
    SELECT id, predecessor_id, first_value(id) OVER copies AS kept_id, first_value(url) OVER copies AS kept_url,
        first_value(depth) OVER copies AS kept_depth
    FROM _candidate
    WINDOW copies AS (PARTITION BY content_hash, domain_id ORDER BY precedence, depth, url)
) mapped
ORDER BY id, kept_id <> id, kept_depth, kept_url;

CREATE OR REPLACE VIEW meta_domains AS
SELECT d.name || '/' || h.extension AS meta_domain, d.name AS domain, h.extension, count(*) AS pages
FROM (
    SELECT DISTINCT ON (content_hash, domain_id) domain_id, host_id
    FROM _candidate
    ORDER BY content_hash, domain_id, precedence, depth, url
) m
JOIN _domain_in_force d ON d.id = m.domain_id
LEFT JOIN _host h ON h.id = m.host_id
GROUP BY d.name, h.extension;

-- A page stands where its copy nearest the seeds does. A canonical page may lie below a copy of itself, and its own
-- chain would then make a cycle. Most pages have no twin, and are spared the choice among copies.
CREATE OR REPLACE VIEW rpat AS
SELECT d.name AS domain, m.url,
    (
        WITH RECURSIVE chain (id) AS (
            SELECT CASE WHEN (SELECT true FROM _page twin WHERE twin.content_hash = m.content_hash AND twin.id <> m.id LIMIT 1) THEN (
                SELECT copy.predecessor_id FROM _candidate copy
                WHERE copy.content_hash = m.content_hash AND copy.domain_id = m.domain_id
                ORDER BY copy.depth, copy.url
                LIMIT 1
            ) ELSE m.predecessor_id END
            UNION ALL
            SELECT (SELECT t.predecessor_id FROM _path t WHERE t.id = chain.id) FROM chain WHERE chain.id IS NOT NULL
        )
        SELECT kept.url
        FROM chain
        CROSS JOIN LATERAL (
            SELECT CASE WHEN (SELECT true FROM _page twin WHERE twin.content_hash = a.content_hash AND twin.id <> a.id LIMIT 1) THEN (
                SELECT copy.url FROM _candidate copy
                WHERE copy.content_hash = a.content_hash AND copy.domain_id = a.domain_id
                ORDER BY copy.precedence, copy.depth, copy.url
                LIMIT 1
            ) ELSE a.url END AS url
            FROM _candidate a
            WHERE a.id = chain.id AND a.domain_id = m.domain_id
            LIMIT 1
        ) kept
        LIMIT 1  -- the chain is produced, and so joined, nearest first
    ) AS parent_url,
    m.depth, m.rel_val
FROM _member m
JOIN _domain_in_force d ON d.id = m.domain_id;

COMMENT ON COLUMN rpat.parent_url IS 'The first page of this domain up the chain of predecessors, which starts at the copy nearest the seeds; null for a root.';
