"""A killed command leaves no temporary file or folder."""

import os
import signal
import subprocess
import sys

import psycopg
import pytest

from crawler.inputs.files import write_whole
from tests.support.projects import wait_until
from tests.support.servers import page

pytestmark = pytest.mark.slow

SITE = "http://site.example.com/"


def names(folder):
    return [path.name for path in folder.iterdir()]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
@pytest.mark.parametrize("command", [["export", "--format", "jsonl", "--out"], ["db", "backup"]])
def test_a_killed_export_or_backup_leaves_only_the_old_file(project, web, tmp_path, command, number):
    web.pages[SITE] = page("wicket")
    project.crawl(SITE)
    (folder := tmp_path / "out").mkdir()
    (folder / "file").write_text("old")
    database = project.settings["database"]
    with psycopg.connect(database["url"]) as connection:
        connection.execute(f"LOCK {database['schema']}._content")  # so that it stops halfway
        process = project.start(*command, folder / "file")
        wait_until(lambda: connection.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount)
        os.killpg(process.pid, number)
        process.wait(60)
    wait_until(lambda: names(folder) == ["file"], 10)
    assert (folder / "file").read_text() == "old"


_WRITER = """
import os, pathlib, sys
from crawler.core.atomic_write import replacing
vars(os).pop("O_TMPFILE", None)
with replacing(pathlib.Path(sys.argv[1], "file")) as file:
    file.write(b"new")
    print(flush=True)
    input()
"""


@pytest.mark.parametrize("is_killed", [True, False])
def test_where_a_draft_needs_a_name(tmp_path, is_killed):
    (folder := tmp_path / "-a 'b' $c *").mkdir()
    command, pipe = [sys.executable, "-c", _WRITER, folder], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, process_group=0) as writer:
        writer.stdout.readline()
        assert len(names(folder)) == 1
        os.killpg(writer.pid, signal.SIGKILL) if is_killed else writer.communicate(b"\n")
    wait_until(lambda: names(folder) == ([] if is_killed else ["file"]), 10)


@pytest.mark.parametrize("command", [["serve", "--port", "0"], ["demo"]])
def test_a_killed_workbench_or_demo_leaves_no_folder(project, tmp_path, monkeypatch, command):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setenv("BROWSER", "true")
    process = project.start(*command)
    wait_until(lambda: any(folder.glob("*/*/open.html")) or any(folder.glob("*/ontocrawl.toml")))
    os.killpg(process.pid, signal.SIGKILL)
    wait_until(lambda: not names(folder), 20)


def test_a_file_of_the_longest_name_is_replaced_and_keeps_its_mode(tmp_path):
    path = tmp_path / ("n" * 255)
    path.touch(0o600)
    write_whole(path, b"new")
    assert (list(tmp_path.iterdir()), path.read_bytes(), path.stat().st_mode & 0o777) == ([path], b"new", 0o600)
