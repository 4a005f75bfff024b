-- The pages of each meta-domain, as a running crawl last counted them. Counting a large repository is too slow for status.
CREATE TABLE _live_count (
    run_id integer NOT NULL,
    counted_at timestamptz NOT NULL DEFAULT now(),
    domain text NOT NULL,
    extension text NOT NULL,
    pages bigint NOT NULL
);
