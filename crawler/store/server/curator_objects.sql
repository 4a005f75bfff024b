-- What a curator has added to the database. The repository's schema is the search path, so its name appears in no
-- definition, and they can be restored into another.

-- name: schemas
-- On the project's own server, every schema is the curator's, but for other repositories.
SELECT coalesce(array_agg(oid), '{}') FROM pg_namespace n
WHERE nspname = current_schema() OR %s AND nspname !~ '^(pg_|information_schema$|_ontocrawl_scratch_)'
    AND NOT EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid AND relname = '_own_relation');

-- name: relations
SELECT coalesce(array_agg(c.oid), '{}') FROM pg_class c
WHERE relnamespace = ANY (%s::oid[]) AND relkind IN ('r', 'p', 'v', 'm', 'S', 'c', 'f')
    AND c.oid NOT IN (SELECT to_regclass(name) FROM _own_relation WHERE to_regclass(name) IS NOT NULL)
    AND NOT (relkind = 'c' AND relname = ANY (%s) AND pg_table_is_visible(c.oid))
    AND NOT EXISTS (  -- part of an extension, or the counter of a table of ours
        SELECT FROM pg_depend
        WHERE (classid, objid) IN (('pg_class'::regclass, c.oid), ('pg_type'::regclass, reltype)) AND (
            deptype = 'e' OR relkind = 'S' AND refobjid IN (SELECT to_regclass(name) FROM _own_relation)
        )
    );

-- name: tables
-- The name, whether we own it, each column's definition, and the columns that COPY fills.
SELECT c.oid::regclass::text, pg_has_role(relowner, 'USAGE'),
    coalesce(json_object_agg(attname, concat_ws(' ',
        quote_ident(attname), format_type(atttypid, atttypmod),
        CASE WHEN attcollation <> t.typcollation THEN 'COLLATE ' || attcollation::regcollation END,
        CASE WHEN attnotnull THEN 'NOT NULL' END,
        (
            SELECT format('GENERATED ALWAYS AS (%%s) %%s', pg_get_expr(adbin, adrelid), CASE attgenerated WHEN 's' THEN 'STORED' END)
            FROM pg_attrdef WHERE adrelid = c.oid AND adnum = attnum AND attgenerated <> ''
        ), (
            SELECT format(
                'GENERATED %%s AS IDENTITY (SEQUENCE NAME %%s INCREMENT %%s MINVALUE %%s MAXVALUE %%s START %%s CACHE %%s %%s)',
                CASE attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, seqrelid::regclass,
                seqincrement, seqmin, seqmax, seqstart, seqcache, CASE WHEN seqcycle THEN 'CYCLE' END
            )
            FROM pg_depend JOIN pg_sequence ON seqrelid = objid
            WHERE classid = 'pg_class'::regclass AND refobjid = c.oid AND refobjsubid = attnum AND deptype = 'i'
        )
    ) ORDER BY attnum) FILTER (WHERE attname IS NOT NULL), '{}'),
    CASE WHEN relkind = 'r' THEN coalesce(array_agg(attname::text ORDER BY attnum) FILTER (WHERE attgenerated = ''), '{}') END
FROM pg_class c
LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
LEFT JOIN pg_type t ON t.oid = atttypid
WHERE c.oid = ANY (%s::oid[]) AND relkind IN ('r', 'p') AND has_schema_privilege(relnamespace, 'USAGE')
    AND has_table_privilege(c.oid, 'SELECT') AND NOT row_security_active(c.oid)
GROUP BY c.oid, relowner, relkind
ORDER BY c.oid;

-- name: definitions
-- Rows as the class Definition describes them, and each one's comment. A null statement: a backup cannot hold it.
WITH relation AS (
    SELECT c.*, c.oid::regclass::text AS name, pg_has_role(relowner, 'USAGE') AS is_owned,
        CASE relkind
            WHEN 'v' THEN 'VIEW ' WHEN 'm' THEN 'MATERIALIZED VIEW ' WHEN 'S' THEN 'SEQUENCE ' WHEN 'c' THEN 'TYPE '
            WHEN 'f' THEN 'FOREIGN TABLE ' ELSE 'TABLE '
        END || c.oid::regclass AS key,
        ' WITH (' || array_to_string(reloptions, ', ') || ')' AS options,
        (%(columns)s::jsonb) ->> c.oid::regclass::text AS columns
    FROM pg_class c WHERE c.oid = ANY (%(relations)s::oid[])
), not_theirs AS (
    SELECT classid, objid FROM pg_depend WHERE deptype IN ('e', 'i')
), type AS (
    SELECT t.*, CASE typtype WHEN 'd' THEN 'DOMAIN ' ELSE 'TYPE ' END || t.oid::regtype AS key
    FROM pg_type t
    WHERE typnamespace = ANY (%(schemas)s::oid[]) AND typtype IN ('e', 'd', 'r')
        AND NOT (typname = ANY (%(ours)s) AND pg_type_is_visible(t.oid)) AND (t.tableoid, t.oid) NOT IN (TABLE not_theirs)
), object (place, id, key, parent, stage, statement, removal, comment) AS (
    SELECT 1, oid, format('SCHEMA %%I', nspname), NULL, 'early', format('CREATE SCHEMA IF NOT EXISTS %%I', nspname), NULL, NULL
    FROM pg_namespace WHERE oid = ANY (%(schemas)s::oid[]) AND nspname NOT IN (current_schema(), 'public')
    UNION ALL
    SELECT 2, e.oid, format('EXTENSION %%I', extname), NULL, 'early', format('CREATE EXTENSION IF NOT EXISTS %%I', extname)
        || CASE WHEN nspname = current_schema() THEN '' ELSE format(' SCHEMA %%I', nspname) END, NULL, NULL
    FROM pg_extension e JOIN pg_namespace n ON n.oid = extnamespace WHERE n.oid = ANY (%(schemas)s::oid[])
    UNION ALL
    SELECT 3, t.oid, key, NULL, 'early', 'CREATE ' || key || CASE typtype
        WHEN 'e' THEN format(' AS ENUM (%%s)', (
            SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid
        ))
        WHEN 'd' THEN concat_ws(' ', ' AS', format_type(typbasetype, typtypmod),
            'COLLATE ' || nullif(typcollation, 0)::regcollation,
            'DEFAULT ' || pg_get_expr(typdefaultbin, 0), CASE WHEN typnotnull THEN 'NOT NULL' END)
    END, NULL, obj_description(t.oid, 'pg_type')
    FROM type t
    UNION ALL
    SELECT 3, p.oid,
        CASE prokind WHEN 'p' THEN 'PROCEDURE ' WHEN 'a' THEN 'AGGREGATE ' ELSE 'FUNCTION ' END || p.oid::regprocedure, NULL, 'early',
        CASE WHEN prokind <> 'a' THEN regexp_replace(
            pg_get_functiondef(p.oid),
            '^CREATE OR REPLACE (\w+) ' || CASE WHEN nspname = current_schema() THEN '(?:(?:"[^"]*")+|\w+)\.' ELSE '' END, 'CREATE \1 '
        ) END, NULL, obj_description(p.oid, 'pg_proc')
    FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
    WHERE n.oid = ANY (%(schemas)s::oid[]) AND NOT (proname = ANY (%(ours)s) AND nspname = current_schema())
        AND (p.tableoid, p.oid) NOT IN (TABLE not_theirs)
    UNION ALL
    SELECT 3, r.oid, key, NULL, 'early', CASE
        WHEN relkind IN ('r', 'p') THEN
            CASE relpersistence WHEN 'u' THEN 'CREATE UNLOGGED ' ELSE 'CREATE ' END || key || ' (' || columns || ')'
                || concat(' PARTITION BY ' || pg_get_partkeydef(r.oid), options)
        WHEN relkind IN ('v', 'm') THEN concat(
            'CREATE ', key, options, ' AS ', rtrim(pg_get_viewdef(r.oid), ';'), CASE relkind WHEN 'm' THEN ' WITH NO DATA' END
        )
        WHEN relkind = 'c' THEN format('CREATE %%s AS (%%s)', key, (
            SELECT string_agg(format('%%I %%s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = r.oid AND attnum > 0 AND NOT attisdropped
        ))
    END, NULL, coalesce(obj_description(r.oid, 'pg_class'), obj_description(reltype, 'pg_type'))
    FROM relation r WHERE relkind <> 'S'
    UNION ALL
    -- An identity column's sequence comes with its table.
    SELECT 3 + (o.key IS NOT NULL)::integer, r.oid, r.key, o.key, 'early', format(
        'CREATE SEQUENCE %%s %%s AS %%s INCREMENT %%s MINVALUE %%s MAXVALUE %%s START %%s CACHE %%s %%s',
        CASE WHEN o.key IS NOT NULL THEN 'IF NOT EXISTS' END, r.name, seqtypid::regtype, seqincrement, seqmin, seqmax, seqstart,
        seqcache, CASE WHEN seqcycle THEN 'CYCLE' END
    ), NULL, obj_description(r.oid, 'pg_class')
    FROM relation r JOIN pg_sequence ON seqrelid = r.oid
    LEFT JOIN pg_depend ON classid = 'pg_class'::regclass AND objid = r.oid AND deptype = 'i'
    LEFT JOIN relation o ON o.oid = refobjid
    UNION ALL
    SELECT 4, r.oid, 'OWNER OF ' || r.key, r.key, 'late', format('ALTER %%s OWNED BY %%s.%%I', r.key, o.name, attname), NULL, NULL
    FROM relation r JOIN pg_depend ON classid = 'pg_class'::regclass AND objid = r.oid AND deptype = 'a' AND r.relkind = 'S'
    JOIN relation o ON o.oid = refobjid JOIN pg_attribute ON attrelid = o.oid AND attnum = refobjsubid
    UNION ALL
    SELECT 4, r.oid, format('PARENT %%s OF %%s', inhparent::regclass, key), key, 'early', CASE
        WHEN relispartition
        THEN format('ALTER TABLE %%s ATTACH PARTITION %%s %%s', inhparent::regclass, name, pg_get_expr(relpartbound, r.oid))
        ELSE format('ALTER %%s INHERIT %%s', key, inhparent::regclass)
    END, NULL, NULL
    FROM relation r JOIN pg_inherits ON inhrelid = r.oid
    UNION ALL
    SELECT 5, d.oid, format('DEFAULT OF %%s.%%I', name, attname), key, 'late',
        format('ALTER TABLE ONLY %%s ALTER %%I SET DEFAULT %%s', name, attname, pg_get_expr(adbin, adrelid)), NULL, NULL
    FROM relation r JOIN pg_attrdef d ON adrelid = r.oid JOIN pg_attribute ON attrelid = r.oid AND attnum = adnum AND attgenerated = ''
    UNION ALL
    SELECT 6 + 2 * (contype = 'f')::integer, k.oid, format('CONSTRAINT %%I ON %%s', conname, coalesce(r.name, t.key)),
        coalesce(r.key, t.key), 'late',
        format('ALTER %%s ADD CONSTRAINT %%I %%s', coalesce(r.key, t.key), conname, pg_get_constraintdef(k.oid)),
        CASE WHEN contype = 'f' AND is_owned THEN format('ALTER %%s DROP CONSTRAINT %%I', r.key, conname) END,
        obj_description(k.oid, 'pg_constraint')
    FROM pg_constraint k LEFT JOIN relation r ON r.oid = conrelid LEFT JOIN type t ON t.oid = contypid
    WHERE coalesce(r.key, t.key) IS NOT NULL AND contype IN ('c', 'p', 'u', 'x', 'f') AND conislocal AND conparentid = 0
    UNION ALL
    SELECT 7, i.oid, 'INDEX ' || i.oid::regclass, key, 'late',
        replace(pg_get_indexdef(i.oid, 0, true), ' ON ONLY ' || name || ' ', ' ON ' || name || ' '), NULL, obj_description(i.oid, 'pg_class')
    FROM relation r JOIN pg_index ON indrelid = r.oid JOIN pg_class i ON i.oid = indexrelid
    WHERE NOT i.relispartition AND (indisvalid OR i.relkind = 'I') AND (i.tableoid, i.oid) NOT IN (TABLE not_theirs)
    UNION ALL
    SELECT 9, g.oid, format('TRIGGER %%I ON %%s', tgname, name), key, 'late', pg_get_triggerdef(g.oid, true),
        CASE WHEN is_owned THEN format('DROP TRIGGER %%I ON %%s', tgname, name) END, obj_description(g.oid, 'pg_trigger')
    FROM relation r JOIN pg_trigger g ON tgrelid = r.oid WHERE NOT tgisinternal AND tgparentid = 0
    UNION ALL
    SELECT 10, g.oid, format('STATE OF TRIGGER %%I ON %%s', tgname, name), format('TRIGGER %%I ON %%s', tgname, name), 'late',
        format('ALTER %%s %%s TRIGGER %%I', key,
            CASE tgenabled WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' ELSE 'ENABLE ALWAYS' END, tgname), NULL, NULL
    FROM relation r JOIN pg_trigger g ON tgrelid = r.oid WHERE NOT tgisinternal AND tgparentid = 0 AND tgenabled <> 'O'
    UNION ALL
    SELECT 9, w.oid, format('RULE %%I ON %%s', rulename, name), key, 'late', pg_get_ruledef(w.oid, true),
        CASE WHEN is_owned THEN format('DROP RULE %%I ON %%s', rulename, name) END, obj_description(w.oid, 'pg_rewrite')
    FROM relation r JOIN pg_rewrite w ON ev_class = r.oid AND rulename <> '_RETURN'
    UNION ALL
    SELECT 10, r.oid, format('COMMENT ON COLUMN %%s.%%I', name, attname), key, 'late',
        format('COMMENT ON COLUMN %%s.%%I IS %%L', name, attname, col_description(r.oid, attnum)), NULL, NULL
    FROM relation r JOIN pg_attribute ON attrelid = r.oid AND attnum > 0 WHERE col_description(r.oid, attnum) IS NOT NULL
    UNION ALL
    SELECT 11, oid, 'ROWS OF ' || key, key, 'always', 'REFRESH ' || key, NULL, NULL FROM relation WHERE relkind = 'm' AND relispopulated
    UNION ALL
    SELECT 12, oid, 'ROW SECURITY OF ' || key, NULL, NULL, NULL, NULL, NULL FROM relation WHERE relrowsecurity
    UNION ALL
    SELECT 12, oid, 'OPERATOR ' || oid::regoperator, NULL, NULL, NULL, NULL, NULL FROM pg_operator
    WHERE oprnamespace = ANY (%(schemas)s::oid[]) AND (tableoid, oid) NOT IN (TABLE not_theirs)
    UNION ALL
    SELECT 12, oid, 'COLLATION ' || oid::regcollation, NULL, NULL, NULL, NULL, NULL FROM pg_collation
    WHERE collnamespace = ANY (%(schemas)s::oid[]) AND (tableoid, oid) NOT IN (TABLE not_theirs)
    UNION ALL
    -- What their views read in a schema that is not backed up.
    SELECT DISTINCT 12, c.oid, 'TABLE ' || c.oid::regclass, NULL, NULL, NULL, NULL, NULL
    FROM relation r JOIN pg_rewrite w ON ev_class = r.oid
    JOIN pg_depend ON classid = w.tableoid AND objid = w.oid JOIN pg_class c ON (c.tableoid, c.oid) = (refclassid, refobjid)
    WHERE c.relnamespace <> ALL (%(schemas)s::oid[]) AND c.relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema')
)
SELECT key, parent, stage, statement, removal, quote_literal(comment) FROM object ORDER BY place, id, key;

-- name: sequences
SELECT seqrelid::regclass::text, seqincrement > 0 FROM pg_sequence
WHERE seqrelid = ANY (%s::oid[]) AND has_table_privilege(seqrelid, 'SELECT');

-- name: advance_sequence
SELECT setval({name}, {value}, {is_called}) FROM {sequence} WHERE NOT is_called OR last_value {is_behind} {value}

-- name: columns
SELECT attname::text FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped;

-- name: free_name
SELECT name
FROM pg_class, generate_series(1, 10000) number,
    concat(substring(relname FROM CASE WHEN octet_length(relname) > length(relname) THEN '^.{1,10}' ELSE '^.{1,42}' END),
        '_before_restore', '_' || nullif(number, 1)) name
WHERE oid = %s::regclass AND to_regclass(quote_ident(name)) IS NULL
LIMIT 1;

-- name: has_lost_rows
SELECT EXISTS (SELECT ROW({columns})::text FROM {old} EXCEPT ALL SELECT ROW({columns})::text FROM ONLY {new});

-- name: begin_restore
-- A function's body may name what is made later, or what is in public, as it may in the command `sql`.
SET LOCAL check_function_bodies = off;
SET LOCAL lock_timeout = '5s';
SELECT set_config('search_path', current_setting('search_path') || ', public', true);

-- name: end_restore
SELECT set_config('search_path', quote_ident(current_schema()), true);
