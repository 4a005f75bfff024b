-- name: awaits_ontologies
-- A session that may only read leaves it to one that may write.
SELECT awaits_ontologies AND current_setting('transaction_read_only') = 'off' AND has_table_privilege('_crawl', 'UPDATE')
FROM _crawl;

-- name: is_reader
SELECT has_table_privilege(to_regclass('repository'), 'SELECT') AND NOT has_table_privilege(to_regclass('_schema_version'), 'SELECT');

-- name: setup
-- What the store's SQL and the driver assume, whatever the server, the database, the role or PGOPTIONS has set.
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_session_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET search_path = {schema};
SET default_transaction_isolation = 'read committed';
SET DateStyle = 'ISO, MDY';
SET IntervalStyle = postgres;
SET extra_float_digits = 1;
SET bytea_output = hex;
SET standard_conforming_strings = on;
SET array_nulls = on;
SET transform_null_equals = off;
SET quote_all_identifiers = off;
SET gin_fuzzy_search_limit = 0;
SET exit_on_error = off;
SET client_min_messages = notice;
SET plpgsql.extra_errors = none;
SET jit = off;
SET tcp_keepalives_idle = 20;
SET tcp_keepalives_interval = 5;
SET tcp_keepalives_count = 4;
-- The first is new in PostgreSQL 17. The second, which turns triggers off, takes a privilege to set.
SELECT set_config(name, wanted, false)
FROM (VALUES ('transaction_timeout', '0'), ('session_replication_role', 'origin')) setting (name, wanted)
WHERE current_setting(name, true) <> wanted
