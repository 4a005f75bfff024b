-- The search itself is in schema/0001_search_*.sql, so that curators can call it.

-- name: install_plurals
-- _search_fold looks a word up in the first function, and otherwise calls the last.
CREATE OR REPLACE FUNCTION _search_irregulars() RETURNS jsonb LANGUAGE sql IMMUTABLE RETURN {exceptions}::jsonb;
CREATE OR REPLACE FUNCTION _search_merged(word text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN RETURN {merged}; END $$;
CREATE OR REPLACE FUNCTION _search_singular(word text) RETURNS text LANGUAGE sql IMMUTABLE RETURN _search_merged({singular});
TRUNCATE _search_text, _search_member, _search_concept, _search_name, _search_pending, _search_state;

-- name: plan
SELECT _search_plan();

-- name: catch_up
-- In short transactions: a refresh may be waiting for one of the pages, and Ctrl-C loses little.
SELECT _search_catch_up('0.5 seconds');

-- name: tidy
VACUUM (ANALYZE, SKIP_LOCKED) _search_member, _search_pending, _search_concept, _search_name;

-- name: search
SELECT * FROM _search(%s, %s::text[], %s::text[], %s, %s::float8, %s, %s::bigint, %s::bigint);

-- name: facets
SELECT * FROM _search_facets(%s, %s::text[], %s::text[], %s, %s::float8, %s, %s::integer);

-- name: concepts_chosen
SELECT _concepts_chosen(%s, %s::text[]) AS ids;

-- name: similar_labels
-- Those that share the name's start or end, since comparing it with every label of a large ontology takes long.
SELECT DISTINCT label FROM _concept
WHERE abs(length(label) - length(%(name)s)) < 4
    AND (lower(left(label, 2)) = lower(left(%(name)s, 2)) OR lower(right(label, 3)) = lower(right(%(name)s, 3)))
ORDER BY label
LIMIT 5000;
