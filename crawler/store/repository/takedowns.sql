-- name: remember
-- A request is recorded even if it repeats one, since a new row is what discards the analyses.
INSERT INTO _forgotten (name, asked_as) SELECT unnest(%(names)s::text[]), %(asked_as)s;

-- name: bans
SELECT name, asked_as, min(at) FROM _forgotten GROUP BY name, asked_as;

-- name: restore_bans
-- Each that is missing gets a row with its own time, and one of this moment, which discards the restored analyses.
INSERT INTO _forgotten (name, asked_as, at)
SELECT name, asked_as, unnest(ARRAY[at, now()])
FROM unnest(%s::text[], %s::text[], %s::timestamptz[]) ban (name, asked_as, at)
WHERE (name, asked_as) NOT IN (SELECT name, asked_as FROM _forgotten);

-- name: urls_of_hosts
-- With whether each is or has been a page.
SELECT url, state = 'listed' OR EXISTS (SELECT FROM _page p WHERE p.id = u.id)
    OR EXISTS (SELECT FROM _old_page o WHERE o.id = u.id)
    OR EXISTS (SELECT FROM _event e WHERE e.id = u.id AND event = 'gone')
FROM _url u WHERE host_id = ANY (%s::bigint[]);

-- name: hosts
SELECT id FROM _host
WHERE EXISTS (
    SELECT FROM unnest(%s::text[]) name
    WHERE name IN (host, 'www.' || host) OR right(host, length(name) + 1) = '.' || name
);

-- name: has_moved
-- Whether the page at the new URL has, or has had, a text that the old one had.
SELECT EXISTS (
    SELECT FROM _old_page o
    WHERE id = %(old)s AND text <> '' AND text IN (
        SELECT text FROM _content WHERE id = %(new)s UNION ALL SELECT text FROM _old_page WHERE id = %(new)s
    )
);

-- name: mark
CREATE TEMPORARY TABLE marked AS
SELECT id FROM _url WHERE id = ANY (%(urls)s::bigint[]) OR host_id = ANY (%(hosts)s::bigint[]);

-- name: mark_twins
-- The versions, at other URLs, of a text that is to go. Lengths are compared first, since that reads no text.
CREATE TEMPORARY TABLE twin AS
WITH doomed AS MATERIALIZED (
    SELECT octet_length(text) AS bytes, md5(text) AS digest
    FROM (
        SELECT text FROM _content JOIN pg_temp.marked USING (id)
        UNION ALL
        SELECT text FROM _old_page JOIN pg_temp.marked USING (id)
    ) texts
    WHERE text <> ''
), candidate AS MATERIALIZED (
    SELECT id, text FROM _old_page
    WHERE octet_length(text) IN (SELECT bytes FROM doomed) AND NOT EXISTS (SELECT FROM pg_temp.marked m WHERE m.id = _old_page.id)
)
SELECT DISTINCT id FROM candidate WHERE md5(text) IN (SELECT digest FROM doomed);

-- name: mark_former_urls
-- A page that has moved left its versions at the URL that now redirects to it.
INSERT INTO pg_temp.marked
SELECT id FROM pg_temp.twin JOIN _url USING (id) WHERE final_id IN (SELECT id FROM pg_temp.marked)
RETURNING (SELECT url FROM _url u WHERE u.id = marked.id);

-- name: copies
SELECT copy.url
FROM pg_temp.marked JOIN _page p USING (id) JOIN _page copy USING (content_hash)
WHERE copy.id NOT IN (SELECT id FROM pg_temp.marked) AND (SELECT text <> '' FROM _content c WHERE c.id = p.id)
UNION
SELECT url FROM pg_temp.twin JOIN _url USING (id) WHERE id NOT IN (SELECT id FROM pg_temp.marked)
ORDER BY 1;

-- name: redirecting_versions
-- These may hold the page before it moved and changed, or another page that was taken down.
SELECT url FROM _url u
WHERE final_id IN (SELECT id FROM pg_temp.marked) AND id NOT IN (SELECT id FROM pg_temp.marked)
    AND EXISTS (SELECT FROM _old_page o WHERE o.id = u.id)
ORDER BY 1;

-- name: count_marked
SELECT count(*) FROM pg_temp.marked JOIN _page USING (id);

-- name: delete_marked
SELECT pg_temp.keep_links(ARRAY(SELECT id FROM pg_temp.marked));
SELECT pg_temp.cut_redirects(ARRAY(SELECT id FROM pg_temp.marked));
SELECT pg_temp.delete_pages(ARRAY(SELECT id FROM pg_temp.marked));
DELETE FROM _old_page WHERE id IN (SELECT id FROM pg_temp.marked);
DELETE FROM _suspect WHERE id IN (SELECT id FROM pg_temp.marked);
UPDATE _capture SET captured_at = '-infinity', precedence = 0 WHERE id IN (SELECT id FROM pg_temp.marked);
DELETE FROM _classifier c WHERE EXISTS (SELECT FROM unnest(c.page_ids) page (id) JOIN pg_temp.marked USING (id));
DELETE FROM _opinion WHERE id IN (SELECT id FROM pg_temp.marked) OR domain NOT IN (SELECT domain FROM _classifier);
DELETE FROM _frontier WHERE id IN (SELECT id FROM pg_temp.marked);
SELECT _search_forget_words();

-- name: drop_marks
DROP TABLE pg_temp.marked, pg_temp.twin;

-- name: close_marked
UPDATE _url
SET state = 'out_of_scope', reason = %s, next_id = NULL, final_id = NULL, http_status = NULL, tried = false,
    digest = NULL, revisit_seconds = NULL, etag = NULL, last_modified = NULL
WHERE id IN (SELECT id FROM pg_temp.marked);
