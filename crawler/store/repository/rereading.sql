-- For the migration that reads stored pages again.

-- name: count
SELECT count(*) FROM _page;

-- name: count_members
SELECT count(DISTINCT id) FROM _member;

-- name: pages
-- Copies of one text come together, first those with a response. Only the narrow rows are sorted.
SELECT p.id, p.url, p.content_hash, coalesce(u.reason, '') ~ '(^|; )(partly )?rendered', c.link_ids,
    (SELECT message FROM _response r WHERE r.id = p.id), p.title, c.text, c.boilerplate, p.language
FROM (
    SELECT id FROM _page LEFT JOIN _response r USING (id) ORDER BY content_hash, r.id IS NULL, url OFFSET 0
) ordered
CROSS JOIN LATERAL (SELECT * FROM _page WHERE id = ordered.id LIMIT 1) p
CROSS JOIN LATERAL (SELECT * FROM _content WHERE id = ordered.id LIMIT 1) c
LEFT JOIN LATERAL (SELECT reason FROM _url WHERE id = ordered.id LIMIT 1) u ON true;

-- name: robots
SELECT body FROM _robots WHERE origin = %s AND body IS NOT NULL;

-- name: update_page
WITH content AS (
    UPDATE _content
    SET boilerplate = %(boilerplate)s, published = %(published)s, modified = %(modified)s, authors = %(authors)s,
        description = %(description)s, site_name = %(site_name)s, canonical_url = %(canonical_url)s
    WHERE id = %(id)s AND %(has_response)s
)
UPDATE _page p
SET content_hash = %(content_hash)s, language = %(language)s, reservations = %(reservations)s,
    canonical_id = %(canonical_id)s,
    fingerprint = CASE WHEN %(has_new_marks)s THEN %(fingerprint)s::bigint ELSE fingerprint END,
    outdated_hash = CASE WHEN %(is_outdated)s THEN md5(title || E'\n' || (SELECT text FROM _content c WHERE c.id = p.id))::uuid END
WHERE id = %(id)s;

-- name: old_responses
SELECT o.ctid::text, (SELECT url FROM _url u WHERE u.id = o.id), o.message FROM _old_page o WHERE message IS NOT NULL;

-- name: drop_old_response
UPDATE _old_page SET message = NULL WHERE ctid = %s::tid;

-- name: drop_responses
WITH page AS MATERIALIZED (
    SELECT id FROM _page WHERE 'noarchive' = ANY (reservations)
), versions AS (
    UPDATE _old_page SET message = NULL WHERE id IN (TABLE page) AND message IS NOT NULL
)
DELETE FROM _response WHERE id IN (TABLE page);

-- name: outdate_log
-- If other copies are kept now.
WITH outdated AS (
    UPDATE _crawl SET is_logged = false
    WHERE (SELECT sum(id) FROM _member) IS DISTINCT FROM (SELECT sum(id) FROM _logged_member)
    RETURNING true
)
UPDATE _analysis SET stamp = '' WHERE EXISTS (TABLE outdated);
