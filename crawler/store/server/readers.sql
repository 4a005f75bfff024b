-- name: readers
-- A role that has lost its right to the schema was shut out by hand, or dropped and made again for someone else.
SELECT name, password
FROM _reader JOIN pg_roles r ON rolname = name
WHERE r.oid IN (SELECT (aclexplode(nspacl)).grantee FROM pg_namespace WHERE nspname = current_schema())
ORDER BY name;

-- name: remember
INSERT INTO _reader VALUES (%s, %s) ON CONFLICT (name) DO UPDATE SET password = excluded.password;

-- name: may_write
-- No row if there is no such role. A member may take on the rights of a role even if it does not inherit them.
SELECT EXISTS (
    SELECT FROM pg_roles held
    WHERE pg_has_role(r.oid, held.oid, 'MEMBER') AND (
        held.rolsuper OR held.rolcreaterole OR has_schema_privilege(held.oid, current_schema(), 'CREATE') OR EXISTS (
            SELECT FROM _own_relation WHERE has_table_privilege(held.oid, to_regclass(name), 'INSERT, UPDATE, DELETE, TRUNCATE')
        )
    )
)
FROM pg_roles r WHERE rolname = %s;

-- name: create
CREATE ROLE {role} CONNECTION LIMIT 20;
ALTER ROLE {role} SET search_path = {schema}, public;
ALTER ROLE {role} SET idle_in_transaction_session_timeout = '10min';  -- which would hold up forget and migrations
GRANT {role} TO CURRENT_USER;  -- so that we may end its sessions

-- name: may_connect
SELECT has_database_privilege(%s, current_database(), 'CONNECT');

-- name: missing_rights
-- Default privileges would not do: they cannot tell a view from a private table.
SELECT format('GRANT SELECT ON %%s TO %%I', c.oid::regclass, %(role)s::text)
FROM pg_class c
WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema()) AND relkind IN ('v', 'm')
    AND NOT (starts_with(relname, '_') AND relname IN (SELECT name FROM _own_relation))
    AND pg_has_role(relowner, 'USAGE') AND NOT has_table_privilege(%(role)s::name, c.oid, 'SELECT')
UNION ALL
-- Everyone may run a function, unless the server's default privileges say otherwise.
SELECT format('GRANT EXECUTE ON FUNCTION %%s TO %%I', p.oid::regprocedure, %(role)s::text)
FROM pg_proc p
WHERE pronamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema()) AND prokind <> 'p'
    AND (NOT prosecdef OR (proname = ANY (%(ours)s) AND NOT starts_with(proname, '_')))
    AND pg_has_role(proowner, 'USAGE') AND NOT has_function_privilege(%(role)s::name, p.oid, 'EXECUTE');

-- name: rights_to_close
-- What PostgreSQL lets every role do, and with which one could fill the disk or hold the locks that a crawl needs.
-- Name only functions whose signatures never change, or pg_upgrade fails on their rights.
SELECT 'EXECUTE ON FUNCTION ' || oid::regprocedure
FROM pg_proc
WHERE pronamespace = 'pg_catalog'::regnamespace AND has_function_privilege('public', oid, 'EXECUTE')
    AND proname ~ '^(pg_(try_)?advisory_(xact_)?lock(_shared)?|lo_creat|lo_create|lo_from_bytea)$'
UNION ALL
SELECT format('TEMPORARY ON DATABASE %I', datname) FROM pg_database
WHERE datallowconn AND has_database_privilege('public', oid, 'TEMPORARY')
UNION ALL
SELECT 'CREATE ON SCHEMA public' FROM pg_namespace WHERE nspname = 'public' AND has_schema_privilege('public', oid, 'CREATE');

-- name: other_roles
SELECT rolname FROM pg_roles WHERE NOT rolsuper AND NOT starts_with(rolname, 'pg_') AND rolname NOT IN (SELECT name FROM _reader);

-- name: end_sessions
SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = %s;

-- name: end_locking_sessions
SELECT pg_terminate_backend(pid, 5000)
FROM pg_stat_activity
WHERE datname = current_database() AND usename IN (SELECT name FROM _reader WHERE password IS NOT NULL)
    AND pg_has_role(usesysid, 'USAGE') AND pid <> pg_backend_pid() AND pid IN (
        SELECT pid FROM pg_locks
        WHERE locktype = 'advisory' AND granted AND objid IN ('_run'::regclass, '_frontier'::regclass, '_checkpoint'::regclass)
    );

-- name: rights_held
SELECT format('REVOKE ALL ON %%s FROM %%I CASCADE', object, %(role)s::text)
FROM (
    SELECT 'TABLE ' || oid::regclass, relnamespace, relowner, relacl FROM pg_class
    UNION ALL
    SELECT 'ROUTINE ' || oid::regprocedure, pronamespace, proowner, proacl FROM pg_proc WHERE proacl IS NOT NULL
    UNION ALL
    SELECT format('SCHEMA %%I', nspname), oid, nspowner, nspacl FROM pg_namespace
) o (object, namespace, owner, acl)
WHERE namespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema()) AND pg_has_role(owner, 'USAGE')
    AND (SELECT oid FROM pg_roles WHERE rolname = %(role)s) IN (SELECT grantee FROM aclexplode(acl));
