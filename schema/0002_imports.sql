-- For each URL, the newest capture that an import has taken from an archive.
CREATE TABLE _capture (
    id bigint PRIMARY KEY,
    captured_at timestamptz NOT NULL,  -- -infinity once the page is forgotten
    precedence bigint NOT NULL,  -- among captures of the same moment
    dropped_under integer,  -- the version of the tables by which it was not relevant, and so was not stored; 0 for a redirect
    is_root boolean NOT NULL  -- it has been an imported page, so paths start here as they do at a seed
);

-- Where paths start.
CREATE VIEW _root AS SELECT id FROM _seed UNION SELECT id FROM _capture WHERE is_root;

COMMENT ON COLUMN pages.fetched_at IS 'When the page was stored or, if it came from an archive, when it was captured.';
