-- A worker's statements.

-- name: prepare_session
-- Plans are made once, perhaps while the tables are empty, so they must not depend on statistics.
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SET plan_cache_mode = force_generic_plan;
SET idle_in_transaction_session_timeout = '60s';
SELECT set_config(name, 'lz4', false) FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals);

-- name: store_pages
-- The bulk of a batch. It needs no lock, since nothing reads a page before finish_urls() has closed its URL.
WITH page AS (
    SELECT * FROM unnest(
        %(id)b::bigint[], %(host_id)b::bigint[],
        %(url)b::text[], %(content_hash)b::text[], %(noindex)b::boolean[], %(nofollow)b::boolean[], %(title)b::text[],
        %(content_type)b::text[], %(language)b::text[], %(link_ids)b::text[],
        %(link_spans)b::bytea[], %(boilerplate)b::text[], %(text)b::text[], %(response)b::bytea[], %(pattern)b::text[],
        %(fingerprint)b::text[], %(published)b::text[], %(modified)b::text[], %(authors)b::text[], %(description)b::text[],
        %(site_name)b::text[], %(canonical_url)b::text[], %(reservations)b::text[], %(canonical_id)b::text[],
        %(rel_vals)b::text[], %(term_ids)b::text[], %(occurrences)b::text[], %(strengths)b::text[],
        %(factors)b::text[], %(meanings)b::text[], %(summaries)b::bytea[], %(relevant_domains)b::text[]
    ) p (
        id, host_id,
        url, content_hash, noindex, nofollow, title, content_type, language, link_ids,
        link_spans, boilerplate, text, response, pattern,
        fingerprint, published, modified, authors, description,
        site_name, canonical_url, reservations, canonical_id,
        rel_vals, term_ids, occurrences, strengths, factors, meanings, summaries, relevant_domains
    )
), added AS (
    INSERT INTO _page (
        id, host_id, content_hash, noindex, nofollow, url, title, content_type, language, pattern, fingerprint,
        reservations, canonical_id, source_pattern
    )
    SELECT id, host_id, content_hash::uuid, noindex, nofollow, url, title, content_type, language, pattern::bigint,
        fingerprint::bigint, reservations::text[], canonical_id::bigint,
        CASE WHEN (SELECT true FROM _page same WHERE same.pattern = page.pattern::bigint LIMIT 1) IS NULL THEN
            (SELECT pattern FROM _page WHERE id = (SELECT predecessor_id FROM _path WHERE id = page.id))
        END
    FROM page
    ON CONFLICT (id) DO UPDATE
    SET content_hash = excluded.content_hash, noindex = excluded.noindex, nofollow = excluded.nofollow,
        title = excluded.title, content_type = excluded.content_type, language = excluded.language,
        pattern = excluded.pattern, fingerprint = excluded.fingerprint, reservations = excluded.reservations,
        canonical_id = excluded.canonical_id, outdated_hash = NULL
    WHERE _page.id = ANY (%(amended)b::bigint[])
    RETURNING id
), new AS NOT MATERIALIZED (
    SELECT * FROM page WHERE id = ANY (ARRAY(SELECT id FROM added))
), outdated_copies AS (  -- an earlier release may have found another main text in the same text
    UPDATE _page p SET content_hash = copy.content_hash
    FROM (
        SELECT content_hash::uuid,
            unnest(ARRAY(SELECT id FROM _page WHERE outdated_hash = md5(new.title || E'\n' || new.text)::uuid)) AS id
        FROM new
        WHERE (SELECT outdated_hash FROM _page WHERE outdated_hash IS NOT NULL ORDER BY 1 LIMIT 1) IS NOT NULL
    ) copy
    WHERE p.id = copy.id AND p.content_hash <> copy.content_hash AND p.id <> ALL (%(id)b::bigint[])
), content AS (
    INSERT INTO _content (
        id, link_ids, link_spans, boilerplate, text, published, modified, authors, description, site_name, canonical_url
    )
    SELECT id, link_ids::bigint[], link_spans, boilerplate::integer[], text, published::date, modified::date,
        authors::text[], description, site_name, canonical_url
    FROM new
), score AS (
    INSERT INTO _score (id, version, rel_vals, term_ids, occurrences, strengths, factors, meanings, summaries)
    SELECT id, (SELECT version FROM _crawl), rel_vals::float8[], term_ids::integer[], occurrences::integer[],
        strengths::float8[], factors::float8[], meanings::float8[], summaries
    FROM new
), relevant AS (
    INSERT INTO _relevant (id, domain_id, rel_val)
    SELECT id, domain_id, (rel_vals::float8[])[domain_id + 1] FROM new, unnest(relevant_domains::smallint[]) domain_id
)
INSERT INTO _response (id, message) SELECT id, response FROM new WHERE response IS NOT NULL ON CONFLICT DO NOTHING;

-- name: robots
-- A file is good for a day. Giving up on one holds for ten minutes.
SELECT body, problem, failures, max_failures,
    CASE WHEN body IS NULL THEN 600 ELSE 86400 END - extract(epoch FROM now() - fetched_at)::float8
FROM _robots
WHERE origin = %s;

-- name: origins_that_answered
-- By preference those whose answer no proxy would give, that have not failed since, and that will soon be ready.
SELECT r.origin, r.answer_kind FROM _robots r JOIN _host h ON h.id = r.host_id
WHERE r.answer_kind IS NOT NULL AND h.host IS DISTINCT FROM %s::text
ORDER BY r.answer_kind NOT IN ('file', 'missing'), h.failures > 0, h.ready_at > now() + interval '5 seconds', random()
LIMIT %s;

-- name: is_stored
SELECT FROM _page WHERE id = %s;

-- name: stored_page
SELECT EXISTS (SELECT FROM _relevant r WHERE r.id = p.id), p.outdated_hash IS NOT NULL,
    EXISTS (SELECT FROM _response r WHERE r.id = p.id), p.content_hash, c.link_ids, c.link_spans,
    p.title, c.text, c.boilerplate, p.language, p.reservations, c.authors,
    c.published, c.modified, c.description, c.site_name, c.canonical_url
FROM _page p JOIN _content c USING (id)
WHERE id = %s;

-- name: held_answer
SELECT final_url, first_status, message FROM _suspect WHERE id = %s AND message IS NOT NULL;

-- name: search_templates
SELECT templates FROM _site_search WHERE site = %s AND templates IS NOT NULL LIMIT 1;

-- name: store_findings
INSERT INTO _site_finding (id, finding) SELECT * FROM unnest(%(ids)s::bigint[], %(findings)s::jsonb[]) ORDER BY 1
ON CONFLICT (id) DO UPDATE SET finding = excluded.finding;

-- name: archive_pages
SELECT pg_temp.archive_pages(ids => %(ids)s::bigint[], reasons => %(reasons)s::text[]);

-- name: clear_amended
SELECT pg_temp.clear_amended(ids => %(ids)s::bigint[], renewed => %(renewed)s::bigint[]);

-- name: drop_old_responses
UPDATE _old_page SET message = NULL WHERE id = ANY (%(ids)s::bigint[]) AND message IS NOT NULL;

-- name: store_responses
-- For unchanged pages that were stored without theirs.
INSERT INTO _response (id, message) SELECT * FROM unnest(%(ids)b::bigint[], %(messages)b::bytea[]) ON CONFLICT DO NOTHING;
