-- What an import adds to a batch.

-- Puts imported pages at depth 0. Call it first, so that their links are queued from there.
CREATE OR REPLACE FUNCTION pg_temp.add_roots(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    stored_before bigint[];
BEGIN
    PERFORM pg_temp.lock_frontier();
    WITH lowered AS (
        INSERT INTO _path AS known (id, depth, parent_level, parent_cost) SELECT unnest(ids), 0, 0, 0
        ON CONFLICT (id) DO UPDATE SET predecessor_id = NULL, depth = 0, parent_level = 0, parent_cost = 0 WHERE known.depth > 0
        RETURNING id
    )
    SELECT array_agg(id) INTO stored_before FROM lowered WHERE (SELECT state FROM _url u WHERE u.id = lowered.id) = 'fetched';
    PERFORM pg_temp.propagate_paths(stored_before);  -- if such a page is unchanged, nothing else in the batch would
END $$;

-- Notes the captures, and gives what they stored their times. Call it after finish_urls() and redirect().
CREATE OR REPLACE FUNCTION pg_temp.add_captures(
    ids bigint[], moments timestamptz[], precedences bigint[], are_pages boolean[], are_dropped boolean[]
) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    WITH taken AS MATERIALIZED (
        SELECT * FROM unnest(ids, moments, precedences, are_pages, are_dropped) c (id, at, precedence, is_page, is_dropped)
    ), noted AS (
        INSERT INTO _capture AS known (id, captured_at, precedence, dropped_under, is_root)
        SELECT id, at, precedence, CASE WHEN is_dropped THEN (SELECT version FROM _crawl) END, is_page FROM taken
        ON CONFLICT (id) DO UPDATE
        SET captured_at = excluded.captured_at, precedence = excluded.precedence, dropped_under = excluded.dropped_under,
            is_root = known.is_root OR excluded.is_root
    ), checked AS (  -- no site was asked, so the next refresh is to ask it
        UPDATE _url u SET checked_at = taken.at, revisit_seconds = NULL
        FROM taken WHERE u.id = taken.id AND u.id = ANY (ids) AND NOT taken.is_dropped
    )
    UPDATE _page p SET fetched_at = taken.at FROM taken WHERE p.id = taken.id AND p.id = ANY (ids);

    -- An archive is full of redirects that no page links to. Their targets wait until a followed link leads there.
    UPDATE _frontier f SET parked = true
    WHERE id = ANY (ARRAY(SELECT next_id FROM _url WHERE id = ANY (ids))) AND NOT parked AND NOT is_revisit
        AND (SELECT true FROM _path t WHERE t.id = f.id) IS NULL;
END $$;
