-- The supervisor's side of site search, and what is reported of it.

-- name: seeds
SELECT url FROM _seed JOIN _url USING (id) WHERE host_id = ANY (%s::bigint[]) ORDER BY length(url), url;

-- name: listed_requests
SELECT u.id, u.url FROM _listing l, unnest(l.link_ids) WITH ORDINALITY request (id, place), _url u
WHERE l.id = %s AND u.id = request.id
ORDER BY place;

-- name: add_requests
-- They go before all other new URLs of their host. The root lists them, which gives them its depth of 0.
WITH request AS (
    SELECT * FROM unnest(%(ids)s::bigint[], %(urls)s::text[], %(host_ids)s::bigint[]) r (id, url, host_id)
), made_known AS (
    INSERT INTO _url (id, url, host_id, state) SELECT id, url, host_id, 'open' FROM request
    ON CONFLICT DO NOTHING
    RETURNING id, host_id
), queued AS (
    INSERT INTO _frontier (id, host_id, domain_id, urgency, priority, parked)
    SELECT id, host_id, %(domain)s, 1, 1e30, false FROM made_known
), reached AS (
    INSERT INTO _path (id, depth, parent_level, parent_cost) SELECT id, 0, 0, 0 FROM request ON CONFLICT DO NOTHING
), unparked AS (
    UPDATE _frontier SET parked = false WHERE id = ANY (%(ids)s::bigint[]) AND parked
)
INSERT INTO _listing AS root (id, link_ids) VALUES (%(root)s, %(ids)s::bigint[])
ON CONFLICT (id) DO UPDATE SET link_ids = root.link_ids || excluded.link_ids;

-- name: drop_requests
-- Returns the number of relevant pages that only those requests list.
WITH dropped AS (
    UPDATE _listing SET link_ids = %(kept)s::bigint[] WHERE id = %(root)s
), stale AS (
    UPDATE _crawl SET has_stale_paths = true
), listed AS (
    SELECT id, link_ids FROM _listing UNION ALL SELECT id, link_ids FROM _former_link WHERE kind = 'listing'
)
SELECT count(*) FROM (
    SELECT FROM listed l, unnest(l.link_ids) link (id), _url u
    WHERE l.id = ANY (%(all)s::bigint[]) AND u.id = link.id
        AND EXISTS (SELECT FROM _relevant r WHERE r.id = coalesce(u.final_id, u.id))
    GROUP BY coalesce(u.final_id, u.id)
    HAVING NOT bool_or(l.id = ANY (%(kept)s::bigint[]))
) lost;

-- name: unsettled
SELECT id FROM unnest(%s::bigint[]) wanted (id)
WHERE (
    SELECT state FROM _url WHERE id = (SELECT coalesce(u.final_id, u.id) FROM _url u WHERE u.id = wanted.id)
) = 'open';

-- name: answer
SELECT u.state, u.reason, f.finding, coalesce(l.link_ids, '{}')
FROM _url u LEFT JOIN _site_finding f USING (id) LEFT JOIN _listing l USING (id)
WHERE u.id = %s;

-- name: has_stopped_working
SELECT u.state = 'failed' OR starts_with(u.reason, 'refresh failed') OR (
    EXISTS (SELECT FROM _former_link f WHERE f.id = u.id)
    AND NOT EXISTS (SELECT FROM _listing l WHERE l.id = u.id AND l.link_ids <> '{}')
)
FROM _url u WHERE u.id = %s;

-- name: results
SELECT coalesce((SELECT content_hash::text FROM _page WHERE id = final.id), final.id::text),
    EXISTS (SELECT FROM _relevant r WHERE r.id = final.id AND r.domain_id = %(domain)s),
    coalesce((SELECT term_ids FROM _score WHERE id = final.id), '{}')
FROM unnest(%(ids)s::bigint[]) wanted (id)
CROSS JOIN LATERAL (SELECT coalesce(u.final_id, u.id) AS id FROM _url u WHERE u.id = wanted.id LIMIT 1) final;

-- name: save
INSERT INTO _site_search (site, domain, templates, address, queries, result_pages, results, relevant, ending)
VALUES (
    %(site)s, %(domain)s, %(templates)s, %(address)s, %(queries)s, %(result_pages)s, %(results)s, %(relevant)s, %(ending)s
)
ON CONFLICT (site, domain) DO UPDATE
SET templates = excluded.templates, address = excluded.address, queries = excluded.queries, ending = excluded.ending,
    result_pages = excluded.result_pages, results = excluded.results, relevant = excluded.relevant;

-- name: report
SELECT site, domain, address, queries, result_pages, results, relevant, ending FROM _site_search ORDER BY site, domain;

-- name: requests_that_list
-- The earliest first, by any URL that redirects here.
SELECT u.url
FROM _site_finding JOIN _url u USING (id) JOIN _path USING (id),
    LATERAL (
        SELECT link_ids FROM _listing l WHERE l.id = u.id UNION ALL SELECT link_ids FROM _former_link f WHERE f.id = u.id
    ) listed
WHERE listed.link_ids && (%(id)s::bigint || ARRAY(SELECT id FROM _url WHERE final_id = %(id)s))
ORDER BY u.checked_at, u.url;

-- name: requests_to
SELECT url FROM _site_finding JOIN _url USING (id) WHERE starts_with(url, %s) ORDER BY url;
