-- name: lock_for_update
SELECT pg_advisory_xact_lock('_catalogue'::regclass::oid::bigint);

-- name: lock_for_reading
SELECT pg_advisory_xact_lock_shared('_catalogue'::regclass::oid::bigint);

-- name: signature_if_due
-- Each command that applies the settings writes the row of _crawl, which gives it a new xmin.
SELECT signature
FROM md5(concat_ws(
    ' ',
    (SELECT concat(c.xmin, c) FROM _crawl c),
    (SELECT r::text FROM _run r ORDER BY id DESC LIMIT 1),
    (SELECT count(*) FROM _relevant),
    (SELECT concat(count(*), max(at)) FROM _forgotten),
    (SELECT string_agg(concat(id, '/', domain_id), ' ' ORDER BY id, domain_id) FROM _label WHERE excluded)
)) present (signature)
WHERE NOT EXISTS (
    SELECT FROM _catalogue_state s
    WHERE s.signature = present.signature
        OR (clock_timestamp() < s.rests_until AND EXISTS (SELECT FROM _run WHERE ended_at IS NULL))
);

-- name: update
-- A change is dated when it is catalogued, not when it was made: it may have been uncommitted at the last harvest.
-- Only the first update, which no harvest precedes, can give the dates of the history.
-- It groups a union where it could join, so that no estimate of the planner can make it quadratic.
WITH fact (id, domain, is_member, at) AS (
    SELECT m.id, d.name, true, NULL::timestamptz FROM _member m JOIN _domain_in_force d ON d.id = m.domain_id
    UNION ALL
    SELECT id, domain, false, at FROM _event WHERE event IN ('entered', 'left')
), page AS (
    SELECT id, coalesce(array_agg(domain ORDER BY domain) FILTER (WHERE is_member), '{}') AS domains,
        array_agg(DISTINCT domain) AS all_domains, max(at) AS moved_at,
        CASE WHEN bool_or(is_member) THEN (SELECT fetched_at FROM _page p WHERE p.id = fact.id) END AS fetched_at,
        CASE WHEN bool_or(is_member) THEN (SELECT version FROM _crawl) END AS version,
        CASE WHEN bool_or(is_member) THEN (
            SELECT md5(ROW(
                p.title, p.content_hash, p.language, p.reservations,
                c.published, c.modified, c.authors, c.description, c.site_name, c.canonical_url
            )::text)::uuid
            FROM _page p JOIN _content c USING (id) WHERE p.id = fact.id
        ) END AS digest
    FROM (TABLE fact UNION ALL SELECT id, unnest(all_domains), false, NULL FROM _catalogue) fact
    GROUP BY id
)
INSERT INTO _catalogue (id, datestamp, fetched_at, version, digest, domains, all_domains)
SELECT id,
    CASE WHEN EXISTS (SELECT FROM _catalogue_state) THEN statement_timestamp() ELSE greatest(fetched_at, moved_at) END,
    fetched_at, version, digest, domains, all_domains
FROM page
WHERE (
    SELECT (c.fetched_at, c.version, c.digest, c.domains)
        IS DISTINCT FROM (page.fetched_at, page.version, page.digest, page.domains)
    FROM _catalogue c WHERE c.id = page.id
) IS NOT false
ON CONFLICT (id) DO UPDATE
SET datestamp = excluded.datestamp, fetched_at = excluded.fetched_at, version = excluded.version,
    digest = excluded.digest, domains = excluded.domains, all_domains = excluded.all_domains;

-- name: note_update
-- Beside a crawl, updates take at most a tenth of the time, however many harvesters ask.
INSERT INTO _catalogue_state (signature, rests_until) VALUES (%s, clock_timestamp() + 9 * %s * interval '1 second')
ON CONFLICT (is_the_row) DO UPDATE SET signature = excluded.signature, rests_until = excluded.rests_until;

-- name: earliest
SELECT least((SELECT min(datestamp) FROM _catalogue), (SELECT min(started_at) FROM _run), now());

-- name: count
SELECT count(*) FROM _catalogue
WHERE (datestamp, id) > (%(datestamp)s, %(id)s::bigint) AND datestamp <= %(until)s
    AND (%(domain)s::text IS NULL OR %(domain)s = ANY (all_domains));

-- name: entries
-- A page that has gone since the last update shows as deleted at once.
SELECT id, datestamp, CASE WHEN (SELECT true FROM _page p WHERE p.id = c.id) THEN domains ELSE '{}' END, all_domains
FROM (
    SELECT * FROM _catalogue
    WHERE (datestamp, id) > (%(datestamp)s, %(id)s::bigint) AND datestamp <= %(until)s
        AND (%(domain)s::text IS NULL OR %(domain)s = ANY (all_domains))
    ORDER BY datestamp, id
    LIMIT %(limit)s
) c
ORDER BY datestamp, id;

-- name: entry
SELECT id, datestamp, CASE WHEN (SELECT true FROM _page p WHERE p.id = c.id) THEN domains ELSE '{}' END, all_domains
FROM _catalogue c
WHERE id = %s;

-- name: pages
SELECT p.id, p.url, p.title, left(_main_text(c.text, c.boilerplate), %s), p.content_type, p.language, p.fetched_at,
    p.reservations, c.published, c.modified, c.authors, c.description, c.site_name, c.canonical_url,
    s.version, s.term_ids, s.strengths
FROM _page p JOIN _content c USING (id) JOIN _score s USING (id)
WHERE p.id = ANY (%s::bigint[]);
