-- name: lock
SELECT pg_advisory_xact_lock('_checkpoint'::regclass::oid::bigint);

-- name: lock_session
SELECT pg_advisory_lock('_checkpoint'::regclass::oid::bigint);

-- name: unlock_session
SELECT pg_advisory_unlock('_checkpoint'::regclass::oid::bigint);

-- name: may_record
SELECT current_setting('transaction_read_only') = 'off' AND has_table_privilege('_checkpoint', 'INSERT');

-- name: is_behind
SELECT (NOT is_logged OR (SELECT is_break FROM _checkpoint ORDER BY id DESC LIMIT 1)) AND EXISTS (SELECT FROM _page) FROM _crawl;

-- name: has_new_version
SELECT NOT EXISTS (SELECT FROM _checkpoint WHERE version = (SELECT version FROM _crawl)) AND EXISTS (SELECT FROM _page);

-- name: record
-- It groups unions and uses full joins, which no estimate of the planner can make quadratic during a crawl.
WITH here AS MATERIALIZED (
    SELECT greatest(max(id), 0) + 1 AS number, coalesce(max(build), 0) + 1 AS build,
        greatest(clock_timestamp(), max(at) + interval '2 microseconds') AS at, coalesce(max(at), '-infinity') AS previous_at,
        ARRAY(SELECT name FROM _domain_in_force ORDER BY id) AS names,
        ARRAY(SELECT name FROM _domain WHERE version = (SELECT max(version) FROM _checkpoint) ORDER BY id) AS old_names
    FROM _checkpoint
), standing AS (
    SELECT id, domain_id, CASE
        WHEN bool_or(is_member) THEN 'member'
        WHEN (SELECT noindex FROM _page p WHERE p.id = r.id) THEN 'noindex'
        WHEN (SELECT true FROM _label l WHERE l.excluded AND l.id = r.id AND coalesce(l.domain_id = r.domain_id, true) LIMIT 1)
            THEN 'excluded by the curator'
        WHEN (SELECT true FROM _path t WHERE t.id = r.id) THEN 'duplicate'
        ELSE 'unreachable'
    END AS standing
    FROM (SELECT id, domain_id, true FROM _member UNION ALL SELECT id, domain_id, false FROM _relevant) r (id, domain_id, is_member)
    GROUP BY id, domain_id
), relevant AS (
    SELECT id, array_agg((SELECT names FROM here)[domain_id + 1] ORDER BY domain_id) AS domains,
        array_agg(standing ORDER BY domain_id) AS standings,
        array_agg(domain_id ORDER BY domain_id) FILTER (WHERE standing = 'member') AS member_of
    FROM standing
    GROUP BY id
), labelled AS (
    SELECT id, bit_xor(hashtextextended(ROW(url_id, domain, relevant, tags)::text, 0)) AS marks
    FROM _label WHERE relevant IS NOT NULL OR tags <> '{}'
    GROUP BY id
), page AS MATERIALIZED (
    SELECT id, uuid_hash_extended(p.content_hash, 0) AS content, s.rel_vals, r.domains, r.standings,
        hash_array(p.reservations) AS reservations, p.fetched_at,
        CASE WHEN member_of IS NOT NULL THEN (SELECT true FROM _response WHERE id = p.id) END IS NOT NULL AS has_response,
        CASE WHEN member_of IS NOT NULL THEN (
            SELECT hash_record_extended(ROW(
                (SELECT names FROM here), member_of, s.rel_vals, l.marks, (SELECT depth FROM _path t WHERE t.id = p.id),
                p.title, p.content_hash, p.content_type, p.language, p.fetched_at, p.reservations,
                c.stored_at, c.published, c.modified, c.authors, c.description, c.site_name, c.canonical_url
            ), 0)
            FROM _content c WHERE c.id = p.id
        ) END AS digest
    FROM _page p FULL JOIN _score s USING (id) FULL JOIN relevant r USING (id) FULL JOIN labelled l USING (id)
), differing AS MATERIALIZED (
    -- A page fetched since the last checkpoint is dated by its fetch, which is nearer the truth for any other --since.
    -- An imported one was not here when it was captured.
    SELECT id, old, new, CASE
        WHEN new.fetched_at > previous_at
            AND (SELECT true FROM _capture c WHERE c.id = new.id AND c.captured_at = new.fetched_at) IS NULL THEN new.fetched_at
        ELSE here.at
    END AS at
    FROM _page_state old FULL JOIN (SELECT * FROM page WHERE content IS NOT NULL) new USING (id), here
    WHERE names <> old_names
        OR (old.content, old.digest, old.rel_vals, old.domains, old.standings, old.reservations, old.response_at IS NOT NULL)
        IS DISTINCT FROM (new.content, new.digest, new.rel_vals, new.domains, new.standings, new.reservations, new.has_response)
), deleted AS (
    DELETE FROM _page_state WHERE id = ANY (ARRAY(SELECT id FROM differing WHERE (new).content IS NULL))
), kept AS (
    INSERT INTO _page_state (
        id, content, digest, rel_vals, domains, standings, reservations, changed_at, response_at, reservations_at
    )
    SELECT id, (new).content, (new).digest, (new).rel_vals, (new).domains, (new).standings, (new).reservations,
        CASE WHEN (old).digest = (new).digest THEN (old).changed_at ELSE at END,
        CASE WHEN (new).has_response THEN coalesce((old).response_at, at) END,
        CASE WHEN (old).reservations <> (new).reservations THEN at ELSE (old).reservations_at END
    FROM differing
    WHERE (new).content IS NOT NULL
    ON CONFLICT (id) DO UPDATE
    SET content = excluded.content, digest = excluded.digest, rel_vals = excluded.rel_vals, domains = excluded.domains,
        standings = excluded.standings, reservations = excluded.reservations, changed_at = excluded.changed_at,
        response_at = excluded.response_at, reservations_at = excluded.reservations_at
), domain AS MATERIALIZED (
    SELECT DISTINCT name, array_position(old_names, name) AS old_place, array_position(names, name) AS new_place
    FROM here, unnest(old_names || names) name
), step AS (
    SELECT id, name, (old).rel_vals[old_place] AS old_rel_val, (new).rel_vals[new_place] AS new_rel_val,
        (old).content IS DISTINCT FROM (new).content AS is_edited,
        CASE
            WHEN (old).content IS NULL THEN 'not stored'
            WHEN old_place IS NULL THEN 'domain removed'
            ELSE coalesce((old).standings[array_position((old).domains, name)], 'no longer relevant')
        END AS old_standing,
        CASE
            WHEN (new).content IS NULL THEN coalesce((SELECT coalesce(reason, state) FROM _url u WHERE u.id = differing.id), 'gone')
            WHEN new_place IS NULL THEN 'domain removed'
            ELSE coalesce((new).standings[array_position((new).domains, name)], 'no longer relevant')
        END AS new_standing
    FROM differing, domain
), logged AS (
    -- In parts, which bound the memory that one row takes.
    INSERT INTO _change (checkpoint, domain, ids, old_rel_vals, new_rel_vals, old_standings, new_standings, are_edited)
    SELECT (SELECT number FROM here), name, array_agg(id), array_agg(old_rel_val), array_agg(new_rel_val),
        array_agg(old_standing), array_agg(new_standing), array_agg(is_edited)
    FROM step
    WHERE is_edited OR old_standing <> new_standing OR old_rel_val IS DISTINCT FROM new_rel_val
    GROUP BY name, id %% (SELECT count(*) / 50000 + 1 FROM differing)
)
INSERT INTO _checkpoint (id, at, version, build, command, pages)
SELECT number, at, version, CASE WHEN %(command)s::text IS NOT NULL THEN build END, %(command)s, (SELECT count(digest) FROM page)
FROM here, _crawl;

-- name: record_break
INSERT INTO _checkpoint (id, at, is_break) SELECT greatest(max(id), 0) + 1, clock_timestamp(), true FROM _checkpoint;

-- name: mark_upgrade_as_break
UPDATE _checkpoint SET is_break = true WHERE at >= now();

-- name: record_earlier_losses
-- An earlier release kept no scores, but an export must still tell which pages left, and which the migration took out.
WITH loss AS (
    SELECT *, -dense_rank() OVER (ORDER BY at DESC) AS checkpoint
    FROM (
        SELECT id, domain, at, coalesce(reason, 'gone') AS reason FROM _event WHERE event = 'left'
        UNION ALL
        SELECT *, now(), 'left before the upgrade' FROM (
            SELECT id, domain FROM _logged_member
            EXCEPT SELECT m.id, d.name FROM _member m JOIN _domain_in_force d ON d.id = m.domain_id
        ) unlogged
    ) losses
), dated AS (
    INSERT INTO _checkpoint (id, at) SELECT DISTINCT checkpoint, at FROM loss
)
INSERT INTO _change (checkpoint, domain, ids, old_rel_vals, new_rel_vals, old_standings, new_standings, are_edited)
SELECT checkpoint, domain, array_agg(id), '{}', '{}', array_agg('member'::text), array_agg(reason), '{}'
FROM loss
GROUP BY checkpoint, domain;
-- The first build dates from the last command of that release. Every exported row has new fields, and so has changed now.
UPDATE _checkpoint SET at = coalesce(
    greatest((SELECT max(at) FROM _event), (SELECT max(fetched_at) FROM _page), (SELECT max(created_at) FROM _version)), at
) WHERE build = 1;
UPDATE _page_state SET changed_at = now();
INSERT INTO _checkpoint (id, at, version, pages) SELECT 2, clock_timestamp(), version, pages FROM _checkpoint WHERE id = 1;

-- name: next_since
SELECT coalesce(max(at), 'epoch') + interval '1 microsecond' FROM _checkpoint;

-- name: is_broken
-- Whether the history that follows this time was lost.
SELECT coalesce((SELECT is_break FROM _checkpoint WHERE at >= %s::timestamptz - interval '1 microsecond' ORDER BY at LIMIT 1), false);

-- name: changed_since
SELECT coalesce(array_agg(id), '{}') FROM _page_state
WHERE digest IS NOT NULL AND (changed_at >= %(since)s OR %(with_responses)s AND response_at >= %(since)s);

-- name: may_have_left
-- The pages that met an export's filter at some checkpoint, and whose place, score or reservations have changed since.
-- Each with the last reason for which it left one of the filter's domains, if it is still out of that domain.
WITH step AS MATERIALIZED (
    SELECT id, domain, checkpoint, old_rel_val, old_standing, new_standing FROM _page_change
    WHERE checkpoint IN (SELECT id FROM _checkpoint WHERE at >= %(since)s) AND 'member' IN (old_standing, new_standing)
    UNION ALL
    SELECT s.id, d.name, NULL, rel_vals[d.id + 1], 'member', NULL
    FROM _page_state s JOIN _domain_in_force d ON standings[array_position(domains, d.name)] = 'member'
    WHERE reservations_at >= %(since)s
), place AS (
    SELECT id, max(checkpoint) AS checkpoint,
        nullif((array_agg(new_standing ORDER BY checkpoint DESC NULLS LAST))[1], 'member') AS reason
    FROM step
    GROUP BY id, domain
    HAVING bool_or(old_standing = 'member' AND coalesce(old_rel_val >= %(least)s::float8, true))
        AND (cardinality(%(domains)s::text[]) = 0 OR EXISTS (
            SELECT FROM unnest(%(domains)s::text[], %(extensions)s::text[]) wanted (domain, extension)
            WHERE wanted.domain = step.domain AND (wanted.extension IS NULL OR (
                SELECT wanted.extension IN (h.extension, h.suffix) FROM _url u JOIN _host h ON h.id = u.host_id WHERE u.id = step.id
            ))
        ))
)
SELECT DISTINCT ON (id) id, reason FROM place ORDER BY id, reason IS NULL, checkpoint DESC;

-- name: ends
SELECT c.at, c.build, c.version
FROM _compared(%s, %s), unnest(ARRAY[first_id, last_id]) WITH ORDINALITY wanted (id, place)
LEFT JOIN _checkpoint c USING (id)
ORDER BY place;

-- name: changes
-- The greatest movements first.
SELECT domain, change, url, title, rel_val_before, rel_val, reason
FROM changes(%(before)s::text, %(after)s::text)
WHERE cardinality(%(domains)s::text[]) = 0 OR domain = ANY (%(domains)s::text[])
ORDER BY domain, array_position('{gained,lost,changed}', change),
    abs(coalesce(rel_val, 0) - coalesce(rel_val_before, 0)) DESC, url COLLATE "C";

-- name: builds
SELECT build, at, command, version, pages FROM builds ORDER BY build;

-- name: domains
SELECT DISTINCT name FROM _domain;
