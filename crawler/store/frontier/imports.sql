-- An import lists the records of its archives in a temporary table, and chooses among them there.

-- name: create_list
-- Sorts of the list spill to disk early, so that the server's memory does not grow with the archive.
SET work_mem = '4MB';
CREATE TEMPORARY TABLE archive_record (
    place bigint PRIMARY KEY,  -- among the records of all the files
    url_id bigint,
    fate text,  -- what became of a capture. Null while it may yet be taken
    -- These are described in crawler/web/archives/captures.py.
    kind text NOT NULL,
    url text,
    captured_at timestamptz,
    precedence bigint,
    problem text,
    keys bigint[],
    wanted bigint[],
    target_id bigint,
    message bytea,
    is_truncated boolean NOT NULL,
    segment_number bigint,
    total_length bigint,
    original bigint  -- the place of the record that has a revisit's body
);
CREATE INDEX ON archive_record ((wanted[1])) WHERE kind = 'segment';
CREATE TEMPORARY TABLE due (source bigint, place bigint, PRIMARY KEY (source, place));

-- name: list
COPY archive_record (
    place, url_id, fate,
    kind, url, captured_at, precedence, problem, keys, wanted, target_id, message, is_truncated, segment_number, total_length
) FROM STDIN (FORMAT BINARY);

-- name: resolve_revisits
-- Of several records with the body, a usable and whole one.
WITH original AS MATERIALIZED (
    SELECT DISTINCT ON (key) key, place, kind, problem, target_id, message, is_truncated
    FROM archive_record, unnest(keys) key
    WHERE kind IN ('page', 'redirect') AND key <> 0 AND EXISTS (SELECT FROM archive_record WHERE kind = 'revisit')
    ORDER BY key, problem IS NOT NULL, is_truncated, captured_at, precedence
), found AS (
    SELECT DISTINCT ON (revisit.place) revisit.place AS revisit, original.*
    FROM archive_record revisit
    CROSS JOIN unnest(wanted) WITH ORDINALITY named (key, sureness)
    JOIN original USING (key)
    WHERE revisit.kind = 'revisit' AND (original.kind = 'page' OR revisit.message IS NULL)
    ORDER BY revisit.place, sureness
)
UPDATE archive_record r
SET original = found.place, kind = found.kind, problem = coalesce(r.problem, found.problem), target_id = found.target_id,
    message = coalesce(r.message, found.message), is_truncated = found.is_truncated
FROM found
WHERE r.place = found.revisit;

-- name: rule_out_other_methods
-- A request names its response, or the response names it.
UPDATE archive_record SET problem = %s
WHERE place IN (
    SELECT r.place
    FROM archive_record r
    CROSS JOIN unnest(r.keys[:1] || r.wanted) key
    JOIN (SELECT unnest(keys || wanted) AS key FROM archive_record WHERE kind = 'request') request USING (key)
    WHERE r.url IS NOT NULL
);

-- name: rule_out_problems
UPDATE archive_record SET fate = coalesce(problem, %s)
WHERE fate IS NULL AND (problem IS NOT NULL OR kind = 'revisit');

-- name: rule_out_truncated
-- As in a crawl, part of a page never takes the place of a whole one.
-- It groups, since a subquery too large for work_mem would be scanned again for each row.
UPDATE archive_record SET fate = %(cut)s
WHERE place IN (
    SELECT unnest(array_agg(place) FILTER (WHERE is_truncated))
    FROM archive_record r
    WHERE fate IS NULL AND kind = 'page'
    GROUP BY url_id
    HAVING bool_or(is_truncated) AND (
        NOT bool_and(is_truncated)
        OR (SELECT state = 'fetched' AND starts_with(reason, %(truncated)s) IS NOT TRUE FROM _url u WHERE u.id = r.url_id)
    )
);

-- name: rule_out_older
-- A capture that was dropped counts only while it would be dropped again.
-- A page that has gone at a refresh has a revisit_seconds, and counts as news of its URL too.
UPDATE archive_record r SET fate = CASE WHEN ranked.is_known THEN %(known)s ELSE %(older)s END
FROM (
    SELECT place, row_number() OVER (PARTITION BY url_id ORDER BY r.captured_at DESC, r.precedence DESC) AS rank,
        (r.captured_at, r.precedence) <= (c.captured_at, c.precedence)
            AND (c.dropped_under IS NULL OR %(only_relevant)s AND c.dropped_under = (SELECT version FROM _crawl))
        OR (r.captured_at, r.precedence) < (c.captured_at, c.precedence) AND %(only_relevant)s AND c.dropped_under = 0
        OR (u.state IN ('fetched', 'listed', 'redirected') OR u.revisit_seconds IS NOT NULL) AND r.captured_at < u.checked_at
        AS is_known
    FROM archive_record r LEFT JOIN _capture c ON c.id = r.url_id LEFT JOIN _url u ON u.id = r.url_id
    WHERE fate IS NULL AND r.url IS NOT NULL
) ranked
WHERE r.place = ranked.place AND (ranked.is_known OR rank > %(most)s);

-- name: adopt_unreached
-- A newer or whole page that is stored stays as it is, and where it is. But one that no path leads to any more becomes a root.
WITH adopted AS (
    INSERT INTO _capture (id, captured_at, precedence, is_root)
    SELECT DISTINCT url_id, '-infinity'::timestamptz, 0, true FROM archive_record r
    WHERE fate IN (%(known)s, %(cut)s) AND kind = 'page' AND EXISTS (SELECT FROM _page p WHERE p.id = r.url_id)
        AND NOT EXISTS (SELECT FROM _path t WHERE t.id = r.url_id)
    ON CONFLICT (id) DO UPDATE SET is_root = true
    RETURNING id
)
UPDATE _crawl SET has_stale_paths = true WHERE EXISTS (SELECT FROM adopted);

-- name: choose
-- For each URL, the newest capture that is left. If only relevant pages are kept, a redirect waits for its target.
INSERT INTO due
SELECT CASE WHEN kind = 'page' THEN coalesce(original, place) ELSE -1 END, place
FROM (
    SELECT DISTINCT ON (url_id) place, original, kind, url_id, target_id, captured_at, precedence
    FROM archive_record WHERE fate IS NULL AND url IS NOT NULL
    ORDER BY url_id, captured_at DESC, precedence DESC, place
) newest
WHERE NOT EXISTS (SELECT FROM archive_record taken WHERE taken.url_id = newest.url_id AND taken.fate = ANY (%(final)s))
    AND (kind = 'page' OR NOT %(only_relevant)s OR (
        SELECT true FROM _url u WHERE u.id IN (url_id, target_id) AND u.state IN ('fetched', 'redirected') LIMIT 1
    ));

-- name: due
SELECT source, place, url, captured_at, precedence, message, is_truncated,
    (SELECT precedence FROM archive_record s WHERE s.place = next.source)
FROM (SELECT * FROM due WHERE (source, place) > (%s, %s) ORDER BY source, place LIMIT 1000) next
JOIN archive_record USING (place)
ORDER BY source, place;

-- name: segments
SELECT DISTINCT ON (segment_number) segment_number, total_length, place, coalesce(length(message), %(too_large)s)
FROM archive_record
WHERE kind = 'segment' AND wanted[1] = (SELECT keys[1] FROM archive_record WHERE place = %(first)s)
ORDER BY segment_number;

-- name: joined_segments
SELECT string_agg(message, '' ORDER BY segment_number) FROM archive_record WHERE place = ANY (%s::bigint[]);

-- name: last_visits
-- A page that was forgotten or adopted has the time -infinity, which Python cannot hold.
SELECT id, CASE WHEN state IN ('fetched', 'listed', 'redirected') THEN state END, digest, tried,
    nullif(captured_at, '-infinity'), precedence
FROM unnest(%b::bigint[]) wanted (id)
CROSS JOIN LATERAL (SELECT state, digest, tried FROM _url u WHERE u.id = wanted.id LIMIT 1) u
LEFT JOIN LATERAL (SELECT captured_at, precedence FROM _capture c WHERE c.id = wanted.id AND dropped_under IS NULL LIMIT 1) c ON true;

-- name: set_fates
UPDATE archive_record r SET fate = new.fate
FROM unnest(%(places)b::bigint[], %(fates)b::text[]) new (place, fate)
WHERE r.place = new.place AND r.place = ANY (%(places)b::bigint[]);

-- name: drop_redirects
-- Those that lead to no stored page still keep older captures out. No version is 0, so each import tries them again.
WITH dropped AS (
    UPDATE archive_record SET fate = %(dropped)s
    WHERE place IN (
        SELECT DISTINCT ON (url_id) place FROM archive_record r
        WHERE fate IS NULL AND url IS NOT NULL
            AND NOT EXISTS (SELECT FROM archive_record taken WHERE taken.url_id = r.url_id AND taken.fate = ANY (%(final)s))
        ORDER BY url_id, captured_at DESC, precedence DESC, place
    )
    RETURNING url_id, captured_at, precedence
)
INSERT INTO _capture SELECT *, 0, false FROM dropped
ON CONFLICT (id) DO UPDATE SET captured_at = excluded.captured_at, precedence = excluded.precedence, dropped_under = 0;

-- name: rule_out_rest
UPDATE archive_record SET fate = %s WHERE fate IS NULL AND url IS NOT NULL;

-- name: drop_opinions
-- A classifier's opinion is of the text that it saw, and a capture that replaces that may have an earlier date.
DELETE FROM _opinion o USING _classifier c, _content page
WHERE c.domain = o.domain AND page.id = o.id AND page.stored_at > c.trained_at AND o.id IN (SELECT id FROM _capture);

-- name: fates
SELECT fate, count(*) FROM archive_record WHERE fate IS NOT NULL GROUP BY fate ORDER BY 2 DESC, fate;

-- name: roots
SELECT ARRAY(SELECT id FROM _capture WHERE is_root);

-- name: exist
SELECT EXISTS (SELECT FROM _capture);
