"""Backups take what a curator has made in the database."""

import json
import re
import subprocess
import zipfile

import pytest

from crawler import InputError
from crawler.store.server.embedded.binaries import find_server
from tests.support.migrations import add_migration

EVERY_KIND = """
CREATE TYPE verdict AS ENUM ('keep', 'it''s 100%');
CREATE TYPE span AS (first integer, last integer);
CREATE DOMAIN stars AS integer DEFAULT 3 NOT NULL CHECK (VALUE BETWEEN 1 AND 5);
CREATE SEQUENCE tickets START -5 INCREMENT -2;
CREATE FUNCTION shout(words text) RETURNS text LANGUAGE sql IMMUTABLE RETURN upper(words) || '%';
CREATE TABLE people (id serial PRIMARY KEY, name text COLLATE "C" NOT NULL UNIQUE, gone int,
    boss int REFERENCES people);
ALTER TABLE people DROP gone;
CREATE TABLE "My ""Notes"" %s/{}" (
    id bigint GENERATED ALWAYS AS IDENTITY (START 10) PRIMARY KEY, url text CHECK (url LIKE 'http%'), said verdict,
    rating stars, place span, who integer REFERENCES people ON DELETE CASCADE DEFERRABLE, data bytea, tags text[],
    ticket bigint DEFAULT nextval('tickets'), loud text GENERATED ALWAYS AS (shout(url)) STORED
) WITH (fillfactor = 70);
CREATE INDEX by_loudness ON "My ""Notes"" %s/{}" (shout(url)) WHERE said = 'keep';
CREATE UNLOGGED TABLE audit (what text);
CREATE TABLE audit_more (what text, why text) INHERITS (audit);
CREATE TABLE nothing ();
CREATE TABLE visits (day date NOT NULL, n integer, PRIMARY KEY (day)) PARTITION BY RANGE (day);
CREATE TABLE old_visits PARTITION OF visits FOR VALUES FROM (MINVALUE) TO ('2020-01-01');
CREATE TABLE new_visits PARTITION OF visits DEFAULT;
CREATE INDEX ON visits (n);
CREATE FUNCTION note_it() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT
    AS $$ BEGIN INSERT INTO audit VALUES (TG_OP); RETURN NULL; END $$;
CREATE TRIGGER noted AFTER INSERT OR DELETE ON people FOR EACH ROW EXECUTE FUNCTION note_it();
CREATE TRIGGER resting AFTER UPDATE ON people FOR EACH ROW EXECUTE FUNCTION note_it();
ALTER TABLE people DISABLE TRIGGER resting;
CREATE RULE for_ever AS ON DELETE TO audit DO INSTEAD NOTHING;
CREATE VIEW first_made AS SELECT 0::bigint AS n;
CREATE VIEW staff WITH (security_barrier) AS
    SELECT p.id, p.name, count(r.url) FROM people p LEFT JOIN repository r ON true GROUP BY p.id;
CREATE FUNCTION everyone() RETURNS SETOF people LANGUAGE sql BEGIN ATOMIC SELECT * FROM people; END;
CREATE PROCEDURE tidy(days integer DEFAULT 7) LANGUAGE sql AS 'DELETE FROM visits';
INSERT INTO people (name, boss) VALUES ('Zoë', 2), (E'tab\\tand\\nline \\\\.', NULL);
INSERT INTO "My ""Notes"" %s/{}" (url, said, place, who, data, tags)
    VALUES ('http://a', 'keep', (1, 2), 1, '\\x00ff', '{a,NULL}');
INSERT INTO visits VALUES ('2019-01-01', 1), ('2021-01-01', 2);
INSERT INTO audit_more VALUES ('more', 'why');
INSERT INTO nothing DEFAULT VALUES;
CREATE MATERIALIZED VIEW counted AS SELECT count(*) AS n FROM staff, everyone();
CREATE MATERIALIZED VIEW unfilled AS TABLE counted WITH NO DATA;
CREATE UNIQUE INDEX ON counted (n);
CREATE VIEW last_made AS SELECT count(*) AS n FROM people;
CREATE OR REPLACE VIEW first_made AS TABLE last_made;
COMMENT ON TABLE people IS 'Who''s who'; COMMENT ON COLUMN people.name IS 'In full'; COMMENT ON VIEW staff IS 'All';
COMMENT ON FUNCTION shout IS 'Loud'; COMMENT ON INDEX by_loudness IS 'Quick'; COMMENT ON TYPE verdict IS 'Said';
COMMENT ON TRIGGER noted ON people IS 'Audit'; COMMENT ON CONSTRAINT people_boss_fkey ON people IS 'Boss';
"""


def dump(project):
    """By PostgreSQL's own program, less the schema's name and the row that identifies the project."""
    database = project.settings["database"]
    program = find_server(None).folder / "pg_dump"
    command = [program, database["url"], "--schema", database["schema"], "--exclude-table-data=*._*"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    text = re.sub(r"CONSTRAINT \w+ NOT NULL", "NOT NULL", text)  # PostgreSQL 18 makes up names for these
    return re.sub(r"(?m)^\\(un)?restrict .*|.*setval\('\w+\._.*", "", text).replace(database["schema"], "here")


def write(project, statements):
    project.api.sql(statements, write=True)


def test_every_kind_of_object_comes_back_in_another_schema_and_in_its_own(new_project, tmp_path, caplog):
    source, target, path = new_project(), new_project(), tmp_path / "backup.zip"
    source.api.db_backup(path)
    with zipfile.ZipFile(path) as archive:
        assert json.loads(archive.read("ontocrawl.json"))["curator_objects"] == []
    write(source, EVERY_KIND)
    before = dump(source)
    source.api.db_backup(path)
    target.api.db_restore(path)
    assert dump(target).splitlines() == before.splitlines()
    assert target.column("TABLE first_made UNION ALL TABLE counted") == [2, 4]
    source.api.db_restore(path, replace=True)
    assert dump(source) == before
    assert caplog.messages == []


def test_a_restore_over_newer_tables_loses_no_row(project, tmp_path, caplog):
    path = tmp_path / "backup.zip"
    write(
        project,
        "CREATE TABLE notes (id serial PRIMARY KEY, note text, old int); INSERT INTO notes VALUES (DEFAULT, 'a', 5)",
    )
    project.api.db_backup(path)
    write(
        project,
        """ALTER TABLE notes DROP old; UPDATE notes SET note = 'edited'; INSERT INTO notes (note) VALUES ('b');
        CREATE TABLE replies (id int REFERENCES notes ON DELETE CASCADE); INSERT INTO replies VALUES (2);
        CREATE VIEW newer AS SELECT note FROM notes""",
    )
    project.api.db_restore(path)
    assert project.column("TABLE newer") == ["edited", "b"]
    assert "notes was here already" in caplog.text

    project.api.db_restore(path, replace=True)
    assert project.rows("TABLE notes") == [(1, "a", 5)]
    assert project.rows("TABLE notes_before_restore") == [(1, "edited"), (2, "b")]
    assert (project.column("TABLE newer"), project.column("TABLE replies")) == (["a"], [2])
    assert "notes_before_restore" in caplog.text
    assert "break your CONSTRAINT replies_id_fkey" in caplog.text
    assert project.api.sql("INSERT INTO notes DEFAULT VALUES RETURNING id", write=True)[0]["id"] == 3

    write(project, "DROP VIEW newer; ALTER TABLE notes ALTER note TYPE integer USING 7")
    with pytest.raises(InputError, match="do not fit your table notes"):
        project.api.db_restore(path, replace=True)
    assert project.column("SELECT note FROM notes") == [7, 7]


def test_what_cannot_be_saved_or_made_is_named(new_project, tmp_path, caplog):
    source, target, path = new_project(), new_project(), tmp_path / "backup.zip"
    outside = f"public.{source.settings['database']['schema']}"
    write(
        source,
        f"""CREATE TABLE {outside} (n int); CREATE VIEW far AS TABLE {outside}; CREATE TABLE near AS SELECT 1 AS n;
        CREATE AGGREGATE total(integer) (sfunc = int4pl, stype = integer)""",
    )
    source.api.db_backup(path)
    assert f"TABLE {outside}" in caplog.text
    assert "AGGREGATE total(integer)" in caplog.text
    write(source, f"DROP TABLE {outside} CASCADE")
    target.api.db_restore(path)
    assert f'VIEW far (relation "{outside}" does not exist)' in caplog.text
    assert target.column("TABLE near") == [1]


@pytest.mark.slow
def test_the_embedded_servers_other_schemas_pass_through_a_later_migration(new_project, tmp_path, monkeypatch):
    source, target, path = new_project(embedded=True), new_project(), tmp_path / "backup.zip"
    with source.api:
        write(
            source,
            """CREATE SCHEMA side_work; CREATE TABLE side_work.ideas AS SELECT 'idea' AS n;
            CREATE TABLE news AS SELECT 'own' AS n;
            CREATE VIEW both_kinds AS TABLE side_work.ideas UNION ALL TABLE news""",
        )
        source.api.db_backup(path)
    write(target, "CREATE TABLE bystander AS SELECT 1 AS n")
    add_migration(monkeypatch, tmp_path, "CREATE VIEW news AS SELECT 7;")
    target.api.db_restore(path)
    assert target.column("TABLE both_kinds") == ["idea", "own"]
    assert (target.column("TABLE my_news"), target.column("TABLE bystander")) == (["own"], [1])
