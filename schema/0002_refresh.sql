-- What keeps a collection through a refresh, and through outages.

-- The links of a page, redirect or listing that has since changed or gone. They still count for paths.
CREATE TABLE _former_link (
    id bigint NOT NULL,
    kind text NOT NULL CHECK (kind IN ('page', 'redirect', 'listing')),
    cost smallint NOT NULL,  -- of crossing the page as it was, as _tunnel_cost gives it; 0 if it was relevant
    link_ids bigint[] NOT NULL,
    PRIMARY KEY (id, kind, cost)
);
ALTER TABLE _former_link ALTER link_ids SET STORAGE EXTERNAL;

-- A revisit that failed, or whose answer would replace what is stored. It may be part of an outage of its site.
CREATE TABLE _suspect (
    id bigint PRIMARY KEY,
    host_id bigint NOT NULL,
    run_id integer NOT NULL,
    seen_at timestamptz NOT NULL DEFAULT now(),
    outage_since timestamptz,
    state text NOT NULL DEFAULT 'held' CHECK (state IN ('held', 'released', 'outage')),
    problem text,  -- null: the page has only changed
    text_hash bigint,
    old_text_hash bigint,
    wording bigint,  -- a hash of the main text without its figures
    old_wording bigint,
    final_url text,  -- with the next two, the answer; null for a failure
    first_status smallint,
    message bytea  -- as in _response, while the run lasts
);
CREATE INDEX ON _suspect (host_id);
ALTER TABLE _suspect ALTER message SET STORAGE EXTERNAL, ALTER message SET STATISTICS 0;

ALTER TABLE _crawl
    ADD COLUMN first_answer_at timestamptz,  -- until some site has answered, a failure may be our own
    ADD COLUMN offline_since timestamptz,
    ADD COLUMN offline_cause text;
UPDATE _crawl SET first_answer_at = '-infinity' WHERE EXISTS (SELECT FROM _robots WHERE body IS NOT NULL);

ALTER TABLE _robots ADD COLUMN answer_kind text;  -- when it could last be read; empty if that is not known
UPDATE _robots SET answer_kind = '' WHERE body IS NOT NULL;

CREATE OR REPLACE VIEW urls AS
SELECT u.url,
    CASE
        WHEN u.state IN ('out_of_scope', 'unread', 'trapped') THEN 'skipped'
        WHEN u.state = 'listed' THEN 'fetched'
        WHEN u.state <> 'open' THEN u.state
        WHEN t.id IS NULL THEN 'parked'
        ELSE 'queued'
    END AS state,
    CASE WHEN u.state = 'open' AND t.id IS NULL THEN 'no followed link leads here' ELSE u.reason END AS reason,
    u.http_status::integer,
    CASE WHEN u.state IN ('fetched', 'listed') THEN u.url ELSE final.url END AS final_url,
    u.checked_at,
    u.checked_at + u.revisit_seconds * interval '1 second' * (NOT starts_with(coalesce(u.reason, ''), 'refresh failed'))::integer
        AS due_at
FROM _url u
LEFT JOIN _path t USING (id)
LEFT JOIN _url final ON final.id = u.final_id;

COMMENT ON VIEW page_versions IS 'One row for each earlier version of a repository page, or of any page if keep_versions is true.';
