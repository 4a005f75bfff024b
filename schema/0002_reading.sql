-- A page's main text, its metadata and its owner's reservations.

ALTER TABLE _page ADD reservations text[] NOT NULL DEFAULT '{}';

-- Set while the page is as an earlier release read it: the md5 of its title and whole text, by which a copy is known.
-- The next refresh requests it in full, and allows for the difference between the readers.
ALTER TABLE _page ADD outdated_hash uuid;
CREATE INDEX ON _page (outdated_hash) WHERE outdated_hash IS NOT NULL;

-- Not in _page, which most views scan.
ALTER TABLE _content
    ADD published date,
    ADD modified date,
    ADD authors text[],
    ADD description text,
    ADD site_name text,
    ADD canonical_url text COLLATE "C";
ALTER TABLE _content
    ALTER authors SET STATISTICS 0,
    ALTER description SET STATISTICS 0,
    ALTER site_name SET STATISTICS 0,
    ALTER canonical_url SET STATISTICS 0;

-- As Document.main_text.
CREATE FUNCTION _main_text(whole text, boilerplate integer[]) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    lines text[];
    number integer;
BEGIN
    IF boilerplate = '{}' THEN
        RETURN whole;
    END IF;
    lines := string_to_array(whole, E'\n');
    FOREACH number IN ARRAY boilerplate LOOP
        lines[number + 1] := NULL;
    END LOOP;
    RETURN coalesce(nullif(array_to_string(lines, E'\n'), ''), whole);
END $$;

CREATE OR REPLACE VIEW pages AS
SELECT p.url, h.host, h.extension, h.suffix, p.title, c.text, p.content_type, p.language, t.depth,
    CASE WHEN t.id IS NULL THEN NULL WHEN EXISTS (SELECT FROM _relevant r WHERE r.id = p.id) THEN 0
        ELSE t.parent_level + 1 END AS level,
    t.id IS NOT NULL AS reachable, p.fetched_at, predecessor.url AS predecessor_url,
    _main_text(c.text, c.boilerplate) AS main_text, c.published, c.modified, c.authors, c.description, c.site_name,
    c.canonical_url, p.reservations
FROM _page p
LEFT JOIN _host h ON h.id = p.host_id
LEFT JOIN _content c ON c.id = p.id
LEFT JOIN _path t ON t.id = p.id
LEFT JOIN _url predecessor ON predecessor.id = t.predecessor_id;

COMMENT ON COLUMN pages.predecessor_url IS 'The page of least (depth, URL) whose link here was followed; null for a seed. It may have changed or gone since.';
COMMENT ON COLUMN pages.language IS 'The language tag in lower case: as declared, or detected where that is missing or plainly wrong. Null if unknown.';
COMMENT ON COLUMN pages.main_text IS 'The text without menus, banners and footers, one block a line.';
COMMENT ON COLUMN pages.published IS 'The date of publication that the page declares, or null.';
COMMENT ON COLUMN pages.modified IS 'The date of the last change that the page declares, or null.';
COMMENT ON COLUMN pages.authors IS 'The authors that the page names, in its order, or null.';
COMMENT ON COLUMN pages.description IS 'The summary that the page gives of itself, or null.';
COMMENT ON COLUMN pages.site_name IS 'The name that the page gives its site, or null.';
COMMENT ON COLUMN pages.canonical_url IS 'The URL that the page declares as its own, or null.';
COMMENT ON COLUMN pages.reservations IS 'The signals of the owner on reuse, such as noarchive or noai, in order of name. Empty if there are none; never null.';

CREATE OR REPLACE VIEW repository AS
SELECT m.url, d.name AS domain, h.extension, d.name || '/' || h.extension AS meta_domain, m.rel_val, m.title, c.text,
    _main_text(c.text, c.boilerplate) AS main_text
FROM _member m
JOIN _domain_in_force d ON d.id = m.domain_id
LEFT JOIN _host h ON h.id = m.host_id
LEFT JOIN _content c ON c.id = m.id;

COMMENT ON COLUMN repository.main_text IS 'The text without menus, banners and footers, one block a line.';
