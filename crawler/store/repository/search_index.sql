-- The search itself is in schema/0002_search*.sql, so that curators can call it.

-- name: has_readers
-- Whether some role can read the repository but cannot update the index.
SELECT EXISTS (
    SELECT FROM pg_roles
    WHERE rolcanlogin AND has_table_privilege(oid, 'repository', 'SELECT') AND NOT has_table_privilege(oid, '_search_state', 'UPDATE')
);

-- name: may_update
SELECT current_setting('transaction_read_only') = 'off' AND has_table_privilege('_search_state', 'UPDATE');

-- name: plan
SELECT _search_plan();

-- name: catch_up
-- In short transactions: a refresh may be waiting for one of the pages, and Ctrl-C loses little.
SELECT _search_catch_up('1 second');

-- name: tidy
VACUUM (ANALYZE, SKIP_LOCKED) _search_member, _search_pending, _search_concept, _search_name, _search_word;

-- name: search
SELECT * FROM _search(
    %s, (%s::text[], %s::text[], %s::text[], %s::float8, %s::text[], %s::text[], %s::date, %s::date, %s::text[])::_search_filter,
    %s, %s::bigint, %s::bigint
);

-- name: facets
SELECT * FROM _search_facets(
    %s, (%s::text[], %s::text[], %s::text[], %s::float8, %s::text[], %s::text[], %s::date, %s::date, %s::text[])::_search_filter,
    %s, %s::integer
);

-- name: suggestion
SELECT _search_spelling(%s);

-- name: prepare
SELECT _search_prepare();

-- name: concepts_chosen
SELECT _concepts_chosen(%s, %s::text[]) AS ids;

-- name: similar_labels
-- Those that share the name's start or end, since comparing it with every label of a large ontology takes long.
SELECT DISTINCT label FROM _concept
WHERE abs(length(label) - length(%(name)s)) < 4
    AND (lower(left(label, 2)) = lower(left(%(name)s, 2)) OR lower(right(label, 3)) = lower(right(%(name)s, 3)))
ORDER BY label
LIMIT 5000;
