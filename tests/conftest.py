import os
import uuid
from pathlib import Path

import psycopg
import pytest

from crawler.store.server.embedded.server import EmbeddedServer
from tests.support.projects import ROOT, ProjectFixture
from tests.support.servers import Web


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """No test may reach the developer's proxy, database or cache."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.lower().endswith("_proxy") or name == "ONTOCRAWL_DATABASE_URL":
                patch.delenv(name)
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("SSL_CERT_FILE", os.devnull)  # nor trust a real authority; loading them all is slow, too
        yield


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(os.environ.get("ONTOCRAWL_TEST_DATA", ROOT.parent / "shared"))
    if not (folder / "testweb").is_dir():
        pytest.skip(f"no test data in {folder}; set ONTOCRAWL_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    """The URL of a server that tests share, each in a schema of its own."""
    server = EmbeddedServer(tmp_path_factory.mktemp("postgres"))
    try:
        with server.in_use() as url:
            with psycopg.connect(url, autocommit=True) as connection:  # each test's new schema is hundreds of files
                connection.execute("ALTER SYSTEM SET fsync = off")
                connection.execute("SELECT pg_reload_conf()")
            yield url
    finally:
        server.destroy()


@pytest.fixture
def web():
    with Web() as server:
        yield server


@pytest.fixture
def new_project(tmp_path, postgres, web):
    """Makes projects that crawl `web`. With embedded=True, one has a server of its own."""
    made = []

    def make(*, embedded=False):
        database = {} if embedded else {"url": postgres, "schema": f"test_{uuid.uuid4().hex}"}
        made.append(ProjectFixture(tmp_path / f"project {len(made)}", database, web.url))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def project(new_project):
    return new_project()
