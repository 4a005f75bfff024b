-- Levels, depths and predecessors.

-- A row of _path. That table's own type is hidden by one of PostgreSQL's.
DROP TYPE IF EXISTS pg_temp.offer CASCADE;  -- a pooler may hand on a used session
CREATE TYPE pg_temp.offer AS (id bigint, predecessor_id bigint, depth integer, parent_level integer, parent_cost integer);

-- The paths that would improve if these pages, redirects and sitemaps handed on theirs, and if these offers were taken.
CREATE OR REPLACE FUNCTION pg_temp.better_paths(wave bigint[], offers pg_temp.offer[], rules _crawl)
RETURNS TABLE (id bigint, predecessor_id bigint, depth integer, parent_level integer, parent_cost integer, is_new boolean)
LANGUAGE sql STABLE AS $$
    WITH way AS (
        SELECT way.*
        FROM unnest(wave) w (id)
        CROSS JOIN LATERAL (SELECT * FROM _path t WHERE t.id = w.id LIMIT 1) path
        CROSS JOIN LATERAL (
            SELECT w.id, page.url, path.depth + 1 AS depth, own.level, own.cost, page.targets
            FROM (
                SELECT p.url, (SELECT c.link_ids FROM _content c WHERE c.id = p.id),
                    (SELECT true FROM _relevant r WHERE r.id = p.id LIMIT 1),
                    CASE WHEN rules.adaptive_tunnelling THEN _tunnel_cost(p.id, 0) END
                FROM _page p WHERE p.id = w.id AND NOT p.nofollow
                UNION ALL  -- the page as it was
                SELECT (SELECT u.url FROM _url u WHERE u.id = f.id), f.link_ids, f.cost = 0, f.cost
                FROM _former_link f WHERE f.id = w.id AND f.kind = 'page'
            ) page (url, targets, is_relevant, cost), LATERAL (
                SELECT CASE WHEN page.is_relevant THEN 0 ELSE path.parent_level + 1 END AS level,
                    CASE WHEN NOT rules.adaptive_tunnelling THEN NULL WHEN page.is_relevant THEN 0
                        ELSE path.parent_cost + page.cost END AS cost
            ) own
            WHERE path.depth < rules.max_depth
                AND coalesce(own.cost <= 4::bigint * rules.tolerance, own.level <= rules.tolerance)
            UNION ALL  -- a redirect hands on its own path unchanged
            SELECT path.predecessor_id, (SELECT u.url FROM _url u WHERE u.id = path.predecessor_id),
                path.depth, path.parent_level, path.parent_cost, targets
            FROM (
                SELECT ARRAY[u.next_id, u.final_id] FROM _url u WHERE u.id = w.id AND u.final_id IS NOT NULL
                UNION ALL
                SELECT f.link_ids FROM _former_link f WHERE f.id = w.id AND f.kind = 'redirect'
            ) redirect (targets)
            UNION ALL  -- what a seed lists is a seed
            SELECT NULL, NULL, 0, 0, 0, l.link_ids FROM _listing l WHERE l.id = w.id AND path.depth = 0
            UNION ALL
            SELECT NULL, NULL, 0, 0, 0, f.link_ids FROM _former_link f
            WHERE f.id = w.id AND f.kind = 'listing' AND path.depth = 0
        ) way
        UNION ALL
        SELECT o.predecessor_id, (SELECT u.url FROM _url u WHERE u.id = o.predecessor_id),
            o.depth, o.parent_level, o.parent_cost, ARRAY[o.id]
        FROM unnest(offers) o
    ), source AS MATERIALIZED (
        SELECT row_number() OVER (ORDER BY way.depth, way.url) AS rank, way.* FROM way
    ), offer AS (
        SELECT DISTINCT ON (target) target, source.id, source.url, source.depth,
            min(source.level) OVER (PARTITION BY target) AS level, min(source.cost) OVER (PARTITION BY target) AS cost
        FROM source, unnest(source.targets) target
        ORDER BY target, source.rank
    ), judged AS MATERIALIZED (
        SELECT offer.*, known.id IS NULL AS is_new, known.parent_level, known.parent_cost,
            known.predecessor_id, known.depth AS old_depth,
            known.id IS NULL OR offer.depth < known.depth OR coalesce(
                offer.depth = known.depth AND offer.id <> known.predecessor_id
                AND offer.url < (SELECT u.url FROM _url u WHERE u.id = known.predecessor_id), false
            ) AS is_nearer
        FROM offer
        LEFT JOIN LATERAL (SELECT * FROM _path t WHERE t.id = offer.target LIMIT 1) known ON true
    )
    SELECT target, CASE WHEN is_nearer THEN id ELSE predecessor_id END, least(depth, old_depth), least(level, parent_level),
        least(cost, parent_cost), is_new
    FROM judged
    WHERE is_nearer OR level < parent_level OR cost < parent_cost
$$;

-- Takes those paths, and goes on from wherever one improves. `unfinished` are pages that finish_urls() has yet to close.
CREATE OR REPLACE FUNCTION pg_temp.propagate_paths(wave bigint[], offers pg_temp.offer[] DEFAULT '{}', unfinished bigint[] DEFAULT '{}')
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    rules _crawl := (SELECT c FROM _crawl c);
    newly_reached bigint[];
BEGIN
    WHILE cardinality(wave) > 0 OR cardinality(offers) > 0 LOOP
        WITH improved AS MATERIALIZED (
            SELECT * FROM pg_temp.better_paths(wave, offers, rules)
        ), added AS (
            INSERT INTO _path (id, predecessor_id, depth, parent_level, parent_cost)
            SELECT id, predecessor_id, depth, parent_level, parent_cost FROM improved WHERE is_new
        ), lowered AS (
            INSERT INTO _path (id, predecessor_id, depth, parent_level, parent_cost)
            SELECT id, predecessor_id, depth, parent_level, parent_cost FROM improved WHERE NOT is_new
            ON CONFLICT (id) DO UPDATE
            SET predecessor_id = excluded.predecessor_id, depth = excluded.depth, parent_level = excluded.parent_level,
                parent_cost = excluded.parent_cost
        )
        SELECT array_agg(id) FILTER (WHERE checked_at IS NOT NULL OR id = ANY (unfinished)),
            array_agg(id) FILTER (WHERE is_new AND state = 'open')
        INTO wave, newly_reached
        FROM improved
        CROSS JOIN LATERAL (SELECT u.state, u.checked_at FROM _url u WHERE u.id = improved.id LIMIT 1) url;
        offers := '{}';

        IF newly_reached IS NOT NULL THEN
            UPDATE _frontier SET parked = false WHERE id = ANY (newly_reached) AND parked;
        END IF;
    END LOOP;
END $$;

-- Starts again from the seeds and the imported pages, for when paths may have got worse.
CREATE OR REPLACE FUNCTION pg_temp.recompute_paths() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM _path;
    INSERT INTO _path (id, depth, parent_level, parent_cost) SELECT id, 0, 0, 0 FROM _root;
    PERFORM pg_temp.propagate_paths(ARRAY(SELECT id FROM _root));
    UPDATE _frontier f SET parked = NOT parked WHERE parked = EXISTS (SELECT FROM _path t WHERE t.id = f.id) AND NOT is_revisit;
    UPDATE _crawl SET has_stale_paths = false;
END $$;
