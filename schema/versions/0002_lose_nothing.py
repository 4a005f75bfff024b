"""Remembers followed links, site outages, and which project a repository belongs to. Search ranks by BM25.

Pages get their main text, metadata and reservations, and the hierarchy among terms becomes one among concepts.
"""

from typing import Any

from alembic import op

from crawler.store.migrations import run_scripts
from crawler.store.repository import changes, concepts
from crawler.store.repository.rematching import adopt_matching
from crawler.store.repository.rereading import reread_pages
from crawler.store.repository.versions import scrub_logins

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    driver: Any = op.get_bind().connection.driver_connection
    scrub_logins(driver)
    outlines = concepts.old_outlines(driver)
    run_scripts("0002")
    concepts.store_old_outlines(driver, outlines)
    reread_pages(driver)
    adopt_matching(driver)
    changes.record_upgrade(driver)
