"""A release that is yet to come."""

import shutil

from crawler.store import migrations


def add_migration(monkeypatch, folder, script):
    """From now on, this process knows one more revision, which runs the script."""
    latest = migrations.known_revisions()[-1]
    schema = shutil.copytree(migrations.bundled("schema"), folder / "schema")
    (schema / "9000_later.sql").write_text(script)
    (schema / "versions" / "9000_later.py").write_text(
        f"from crawler.store.migrations import run_scripts\nrevision, down_revision = '9000', '{latest}'\n"
        "def upgrade(): run_scripts('9000')"
    )
    monkeypatch.setattr(migrations, "bundled", lambda _: schema)
