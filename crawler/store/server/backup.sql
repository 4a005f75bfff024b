-- name: begin_snapshot
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;
LOCK _frontier, _share IN ACCESS SHARE MODE;  -- before the snapshot, in which a table rewritten later would look empty

-- name: tables
-- Ours, in an order that can be loaded: each after those that it refers to, and _frontier last, since its trigger
-- fills _queue. Triggers fill _tally too.
WITH RECURSIVE own (oid, depth) AS (
    SELECT oid, 0 FROM pg_class
    WHERE relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = '_crawl'::regclass) AND relkind = 'r'
        AND relname IN (SELECT name FROM _own_relation) AND relname NOT IN ('_queue', '_tally', '_schema_version', '_project', '_reader')
    UNION
    SELECT conrelid, depth + 1
    FROM own JOIN pg_constraint ON confrelid = own.oid AND conrelid <> confrelid JOIN pg_class c ON c.oid = conrelid
    WHERE relname IN (SELECT name FROM _own_relation)
)
SELECT relname, ARRAY(
    SELECT attname::text FROM pg_attribute
    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum
)
FROM own JOIN pg_class c USING (oid)
GROUP BY c.oid, relname
ORDER BY relname = '_frontier', max(depth), relname;

-- name: continue_numbering
DO $$
DECLARE
    counter record;
BEGIN
    FOR counter IN
        SELECT name, attname FROM _own_relation JOIN pg_attribute ON attrelid = to_regclass(name) AND attidentity <> ''
    LOOP
        EXECUTE format(
            'SELECT setval(pg_get_serial_sequence(%1$L, %2$L), max(%2$I)) FROM %1$I', counter.name, counter.attname
        );
    END LOOP;
END $$;

-- name: clear_schema
-- Only for a transaction that is rolled back. It needs no right beyond owning the schema, which a second schema would.
SET LOCAL lock_timeout = '5s';
DO $$
DECLARE
    statement text;
BEGIN
    FOREACH statement IN ARRAY ARRAY(
        SELECT format('DROP %s IF EXISTS %I CASCADE', (pg_identify_object(tableoid, oid, 0)).type, relname)
        FROM pg_class c
        WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema()) AND relkind IN ('r', 'p', 'v', 'm', 'S')
            AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype IN ('e', 'i') AND refobjid <> c.oid)
    ) LOOP
        EXECUTE statement;
    END LOOP;
    FOREACH statement IN ARRAY ARRAY(
        SELECT format('DROP %s IF EXISTS %s CASCADE', kind, (pg_identify_object(catalog, oid, 0)).identity)
        FROM (
            SELECT 'ROUTINE', tableoid, oid, pronamespace, proowner FROM pg_proc
            UNION ALL
            SELECT 'TYPE', tableoid, oid, typnamespace, typowner FROM pg_type
        ) object (kind, catalog, oid, namespace, owner)
        WHERE namespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema()) AND pg_has_role(owner, 'USAGE')
            AND NOT EXISTS (  -- part of an extension, a table or another type
                SELECT FROM pg_depend WHERE classid = catalog AND objid = object.oid AND deptype IN ('e', 'i')
            )
    ) LOOP
        EXECUTE statement;
    END LOOP;
END $$;
