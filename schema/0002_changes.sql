-- How the repository has changed, for `changes` and `export --since`. It holds keys, scores and hashes, and no text.
-- A checkpoint compares every page with _page_state and logs the differences, so the crawl's commits do nothing for it.

DROP TRIGGER note_past_exclusions ON _label;
DROP FUNCTION _note_past_exclusions();
DROP TABLE _past_exclusion;

-- An edit to a menu replaces this row, and nothing else shows it without reading the text.
ALTER TABLE _content ADD stored_at timestamptz NOT NULL DEFAULT now();

CREATE TABLE _checkpoint (
    id integer PRIMARY KEY,  -- negative: it holds only the pages that left before builds were recorded
    at timestamptz NOT NULL,
    version integer,
    build integer UNIQUE,  -- null unless it is the end of a command
    command text,
    pages bigint,
    is_break boolean NOT NULL DEFAULT false  -- a reset or restore: what happened since the one before is unknown
);

-- Each stored page at the last checkpoint.
CREATE TABLE _page_state (
    id bigint PRIMARY KEY,
    content bigint NOT NULL,  -- a hash of title and main text
    digest bigint,  -- of all that an export says of it; null outside the repository
    changed_at timestamptz NOT NULL,  -- of the digest
    response_at timestamptz,  -- since when its response is stored
    reservations_at timestamptz,  -- when they last changed
    reservations integer NOT NULL,  -- a hash
    rel_vals double precision[] NOT NULL,
    domains text[],  -- those to which it is relevant
    standings text[]  -- in each of those: 'member', or why it is not
);

-- The pages that differ in a domain from the checkpoint before. Arrays take a third of the room that rows would.
CREATE TABLE _change (
    checkpoint integer NOT NULL,
    domain text NOT NULL,
    ids bigint[] NOT NULL,
    old_rel_vals double precision[] NOT NULL,
    new_rel_vals double precision[] NOT NULL,
    old_standings text[] NOT NULL,
    new_standings text[] NOT NULL,
    are_edited boolean[] NOT NULL
);
CREATE INDEX ON _change (checkpoint);

CREATE VIEW _page_change AS
SELECT c.checkpoint, c.domain, page.*
FROM _change c, unnest(ids, old_rel_vals, new_rel_vals, old_standings, new_standings, are_edited)
    page (id, old_rel_val, new_rel_val, old_standing, new_standing, is_edited);

CREATE VIEW builds AS
SELECT build, at, command, version, pages FROM _checkpoint WHERE build IS NOT NULL;

COMMENT ON VIEW builds IS 'One row for each state in which a crawl, import, rescore or forget left the repository.';
COMMENT ON COLUMN builds.build IS 'Its number, from 1, for the function changes.';
COMMENT ON COLUMN builds.at IS 'When the command ended.';
COMMENT ON COLUMN builds.command IS 'crawl, import, rescore or forget; upgrade for the state in which an earlier release left it.';
COMMENT ON COLUMN builds.version IS 'The version of the tables and limits that was active.';
COMMENT ON COLUMN builds.pages IS 'The number of repository pages.';

-- pg_temp goes last, so that a caller's temporary table or type cannot stand in for one of ours.
SELECT set_config('search_path', format('%I, pg_temp', current_schema()), true);

-- The checkpoint that a build's number, a version such as v2, or a time stands for. 0 is the empty repository.
-- A version was active at several, and the one nearest to the other end of the comparison is taken.
CREATE FUNCTION _checkpoint_of(given text, is_start boolean) RETURNS integer
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    name text := lower(btrim(given));
    found_id integer;
BEGIN
    IF name ~ '^\d+$' THEN
        found_id := CASE WHEN name::numeric = 0 THEN 0 ELSE (SELECT id FROM _checkpoint WHERE build = name::numeric) END;
        IF found_id IS NULL THEN
            RAISE invalid_parameter_value USING MESSAGE = format(
                'There is no build %s. The last is %s', name, (SELECT coalesce(max(build), 0) FROM _checkpoint)
            );
        END IF;
    ELSIF name ~ '^v\d+$' THEN
        SELECT CASE WHEN is_start THEN max(id) ELSE min(id) END INTO found_id
        FROM _checkpoint WHERE version = substr(name, 2)::numeric;
        IF found_id IS NULL THEN
            RAISE invalid_parameter_value USING MESSAGE = format(
                'No scores are recorded for version %s of the tables. These have some: %s', substr(name, 2),
                (SELECT string_agg('v' || version, ', ' ORDER BY version) FROM (SELECT DISTINCT version FROM _checkpoint) v)
            );
        END IF;
    ELSIF name ~ '^\d{4}-\d\d-\d\d' THEN
        SELECT coalesce(max(id), 0) INTO found_id FROM _checkpoint WHERE version IS NOT NULL AND at <= given::timestamptz;
        IF found_id = 0 AND EXISTS (SELECT FROM _checkpoint WHERE command = 'upgrade') THEN
            RAISE invalid_parameter_value USING MESSAGE =
                'An earlier release recorded no builds at that time. Start from build 1, or see the view history';
        END IF;
    ELSE
        RAISE invalid_parameter_value USING MESSAGE = format(
            '%L is no build. Give a number such as 3, a version of the tables such as v2, or a time such as 2026-03-31', given
        );
    END IF;
    RETURN found_id;
END $$;

-- With no end, it is the last checkpoint. With no start, it is the build before the one that the end belongs to.
CREATE FUNCTION _compared(before text, after text, OUT first_id integer, OUT last_id integer)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    last_id := CASE WHEN after IS NOT NULL THEN _checkpoint_of(after, false) ELSE (
        SELECT coalesce(max(id), 0) FROM _checkpoint WHERE version IS NOT NULL
    ) END;
    first_id := CASE WHEN before IS NOT NULL THEN _checkpoint_of(before, true) ELSE coalesce((
        SELECT id FROM _checkpoint WHERE build IS NOT NULL AND id <= last_id ORDER BY id DESC OFFSET 1 LIMIT 1
    ), 0) END;
    IF lower(btrim(before)) = lower(btrim(after)) THEN
        first_id := last_id;
    ELSIF first_id > last_id THEN
        RAISE invalid_parameter_value USING MESSAGE = format('%s comes after %s. Give the earlier one first', before, after);
    END IF;
END $$;

CREATE FUNCTION changes(before text DEFAULT NULL, after text DEFAULT NULL)
RETURNS TABLE (
    domain text, change text, url text, title text, rel_val_before double precision, rel_val double precision, reason text
)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
    WITH ends AS MATERIALIZED (
        SELECT * FROM _compared(before, after)
    ), step AS (
        SELECT c.id, c.domain, old_rel_val, old_standing, row_number() OVER steps AS place,
            last_value(new_rel_val) OVER steps AS new_rel_val, last_value(new_standing) OVER steps AS new_standing,
            bool_or(is_edited) OVER steps AS is_edited
        FROM _page_change c
        WHERE checkpoint > (SELECT first_id FROM ends) AND checkpoint <= (SELECT last_id FROM ends)
        WINDOW steps AS (
            PARTITION BY c.id, c.domain ORDER BY checkpoint ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
        )
    )
    SELECT s.domain, CASE WHEN old_standing <> 'member' THEN 'gained' WHEN new_standing <> 'member' THEN 'lost' ELSE 'changed' END,
        (SELECT u.url FROM _url u WHERE u.id = s.id), (SELECT p.title FROM _page p WHERE p.id = s.id), old_rel_val, new_rel_val,
        CASE
            WHEN new_standing <> 'member' THEN new_standing
            WHEN old_standing = 'member' THEN
                concat_ws(' and ', CASE WHEN is_edited THEN 'text' END, CASE WHEN old_rel_val <> new_rel_val THEN 'score' END)
            ELSE CASE old_standing
                WHEN 'no longer relevant' THEN 'now relevant'
                WHEN 'domain removed' THEN 'domain added'
                WHEN 'noindex' THEN 'no longer noindex'
                WHEN 'excluded by the curator' THEN 'no longer excluded'
                WHEN 'unreachable' THEN 'now reachable'
                WHEN 'duplicate' THEN 'no longer a duplicate'
                ELSE 'new page'
            END
        END
    FROM step s
    WHERE place = 1 AND 'member' IN (old_standing, new_standing)
        AND (old_standing <> new_standing OR is_edited OR old_rel_val <> new_rel_val)
$$;

CREATE FUNCTION changes(before integer, after integer DEFAULT NULL)
RETURNS TABLE (
    domain text, change text, url text, title text, rel_val_before double precision, rel_val double precision, reason text
)
LANGUAGE sql STABLE SET search_path FROM CURRENT AS 'SELECT * FROM changes(before::text, after::text)';

SELECT set_config('search_path', quote_ident(current_schema()), true);

COMMENT ON FUNCTION changes(text, text) IS
    'The pages gained, lost and changed between two builds, versions of the tables (v2) or times. By default, in the last build.';
COMMENT ON FUNCTION changes(integer, integer) IS 'The pages gained, lost and changed between two builds.';
