-- The public functions. They run as their owner, so that a role which may read only the views can search.

-- Brings the index up to date where the session may write, and otherwise never answers from an old index in silence.
-- A mere reader leaves the work to a command that is running, which would else have to wait for the reader's transaction.
CREATE FUNCTION _search_prepare() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    caller name := coalesce(nullif(current_setting('role'), 'none'), session_user);
BEGIN
    IF NOT has_table_privilege(caller, 'repository', 'SELECT') THEN
        RAISE insufficient_privilege USING MESSAGE = 'permission denied for view repository, which search reads';
    ELSIF _search_is_current() THEN
        RETURN;
    ELSIF current_setting('transaction_read_only') = 'off' AND current_setting('transaction_isolation') = 'read committed' AND (
        has_table_privilege(caller, '_search_state', 'UPDATE') OR NOT EXISTS (
            SELECT FROM pg_locks WHERE locktype = 'advisory' AND objid = '_run'::regclass AND objsubid = 1
                AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
        )
    ) THEN
        PERFORM _search_catch_up('1000 years') WHERE _search_plan() > 0;
    ELSIF (SELECT is_crawling FROM _search_stamp) THEN
        RAISE WARNING 'A crawl is running, and this session cannot add its newest pages to the search index.';
    ELSIF EXISTS (SELECT FROM _search_state WHERE pages > 0) THEN
        RAISE WARNING 'The search index may be behind the repository, and this session cannot update it.'
            USING HINT = 'Run any ''ontocrawl search'' as the repository''s owner.';
    ELSE
        RAISE EXCEPTION 'the search index has not been built, and this session cannot build it'
            USING ERRCODE = 'object_not_in_prerequisite_state', HINT = 'Run any ''ontocrawl search'' as the repository''s owner.';
    END IF;
END $$;

-- A function cannot gain arguments, and a curator's view may depend on this one.
ALTER FUNCTION search RENAME TO _search_0001;

CREATE FUNCTION search(
    query text, domain text DEFAULT NULL, meta_domain text DEFAULT NULL, concept text DEFAULT NULL,
    min_score double precision DEFAULT NULL, expand boolean DEFAULT true, max_rows bigint DEFAULT 10, skip bigint DEFAULT 0,
    tag text DEFAULT NULL, language text DEFAULT NULL, published_from date DEFAULT NULL, published_to date DEFAULT NULL
) RETURNS TABLE (url text, title text, snippet text, domain text, rel_val double precision, rank double precision)
LANGUAGE sql SECURITY DEFINER AS $$
    SELECT _search_prepare();
    SELECT * FROM _search(
        query,
        (ARRAY[domain], ARRAY[meta_domain], ARRAY[concept], min_score, ARRAY[tag], ARRAY[language], published_from, published_to, NULL)::_search_filter,
        expand, max_rows, skip
    );
$$;

COMMENT ON FUNCTION search IS 'The repository pages that match a query, best first, as the command search finds them. '
    'Matches in the snippet stand between « and ». A null max_rows gives them all.';

CREATE OR REPLACE FUNCTION _search_0001(
    query text, domain text DEFAULT NULL, meta_domain text DEFAULT NULL, concept text DEFAULT NULL,
    min_score double precision DEFAULT NULL, expand boolean DEFAULT true, max_rows bigint DEFAULT 10, skip bigint DEFAULT 0
) RETURNS TABLE (url text, title text, snippet text, domain text, rel_val double precision, rank double precision)
LANGUAGE sql AS 'SELECT * FROM search(query, domain, meta_domain, concept, min_score, expand, max_rows, skip)';

CREATE FUNCTION search_suggestion(query text) RETURNS text
LANGUAGE sql SECURITY DEFINER AS 'SELECT _search_prepare(); SELECT _search_spelling(query)';

COMMENT ON FUNCTION search_suggestion IS 'The query with its spelling corrected from the repository''s words, or null.';

-- No name may be looked up in a caller's schema. That holds for inner functions with variables too: a session keeps their types
-- as it first found them, and a caller could be the first to call one.
DO $$
DECLARE
    routine record;
BEGIN
    FOR routine IN
        SELECT oid::regprocedure AS name, proname IN ('search', 'search_suggestion', '_search_0001') AS is_outer FROM pg_proc
        WHERE pronamespace = (SELECT relnamespace FROM pg_class WHERE oid = '_crawl'::regclass) AND (
            (prosecdef AND proname IN ('search', 'search_suggestion')) OR proname = '_search_0001'
            OR (proname ~ '^_(search|concepts_chosen$|main_text$)' AND prosrc ~ 'DECLARE')
        )
    LOOP
        EXECUTE format('ALTER FUNCTION %s SET search_path = %I, pg_temp', routine.name, current_schema());
        IF routine.is_outer THEN
            EXECUTE format(
                'ALTER FUNCTION %s SET standard_conforming_strings = on SET array_nulls = on SET gin_fuzzy_search_limit = 0', routine.name
            );
        END IF;
    END LOOP;
END $$;
