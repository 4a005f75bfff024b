"""The first schema."""

from crawler.store.migrations import run_script

revision = "0001"
down_revision = None


def upgrade() -> None:
    run_script("0001_tables.sql")
    run_script("0001_views.sql")
