"""Lets only one project, and its copies, change a repository, and keeps one copy from dropping another's seeds."""

import contextlib
from collections.abc import Collection
from uuid import NAMESPACE_URL, uuid5

from psycopg.types.json import Jsonb

from crawler.core.errors import InputError
from crawler.core.messages import first_and_more, warn
from crawler.core.site_requests import MARK
from crawler.core.urls import key_of
from crawler.inputs import project_id
from crawler.inputs.project_id import Traits
from crawler.inputs.receipts import read_receipts, write_receipts
from crawler.inputs.settings import read_settings
from crawler.store import queries
from crawler.store.server.database import Connection, Database, one_row

_SQL = queries.beside(__file__)
_OWN_SCHEMA = 'Give this project a schema of its own, with schema = "NAME" under [database] in ontocrawl.toml.'


def claim(connection: Connection, database: Database) -> None:
    """Call before changing the repository. Raises InputError if it is another project's; an empty one is taken."""
    ids, owner = project_id.read_ids(database.project), connection.execute(_SQL["owner"]).fetchone()
    if owner and owner[0] in ids:
        if not database.embedded and owner[1] != database.copy_name and owner[0] not in ids[1:]:
            _check_subject(connection, database, owner[0])
        return
    if database.embedded:  # always the project's own. The id is for those who connect to it by URL
        if ids:
            connection.execute(_SQL["set_owner"], [ids[0], database.copy_name, None])
        return
    with connection.transaction():
        connection.execute("LOCK _project IN EXCLUSIVE MODE")
        owner_id, _, first_traits = connection.execute(_SQL["owner"]).fetchone() or (None, None, None)
        known = [Traits(*row) for row in connection.execute(_SQL["traits_in_force"])]
        known += [Traits(*first_traits)] if first_traits else []
        traits, is_free = project_id.read_traits(database.project), not (owner_id or known)
        # A repository that was filled before ids were kept gets one now.
        owner_id = owner_id or (ids[0] if ids and is_free else project_id.new_id())
        may_lack_id = not (ids and project_id.is_from_init(ids[0]))
        is_ours = is_free or owner_id in ids or (may_lack_id and any(map(traits.descends_from, known)))
        first = (database.copy_name, Jsonb(traits)) if is_ours else ("", None)
        connection.execute(_SQL["set_owner"], [owner_id, *first])
    if not is_ours:
        subjects = f" ({', '.join(known[0].domains)})" if known else ""
        raise InputError(
            f"The repository at {database.place} belongs to another project{subjects}. Nothing was changed. "
            f"{_OWN_SCHEMA} Or, if it is a copy of that project, add the line {owner_id} "
            f"to {database.project / project_id.FILE_NAME}."
        )
    if owner_id not in ids:
        with contextlib.suppress(InputError):  # a read-only project is recognised by its traits each time
            project_id.add_id(database.project, owner_id)


def _check_subject(connection: Connection, database: Database, owner_id: str) -> None:
    """A copy that was given another subject is a new project, though it has the id of the old."""
    domains = [row[0] for row in connection.execute(_SQL["domains"])]
    if not domains or read_settings(database.project).domains.keys() & domains:
        return
    stored_seeds = {key_of(url) for (url,) in connection.execute(_SQL["seeds"])}
    if stored_seeds.isdisjoint(project_id.read_traits(database.project).seeds):
        raise InputError(
            f"This copy shares no domain and no seed with the repository at {database.place} ({', '.join(domains)}). "
            f"Nothing was changed. {_OWN_SCHEMA} Or, to replace that repository for every copy, "
            f"add {owner_id} to {database.project / project_id.FILE_NAME} as a second line."
        )


def claim_seeds(connection: Connection, database: Database, seeds: Collection[str], *, may_drop: bool) -> None:
    """Call before making these the seeds. Only with `may_drop` can they replace seeds that this copy never had."""
    had = read_receipts(database.project, "seeds")
    seeded_by = one_row(connection, _SQL["seeded_by"])[0]
    if seeded_by != database.copy_name and (seeded_by or not database.embedded):
        dropped = [url for (url,) in connection.execute(_SQL["seeds"]) if url not in seeds]
        if unknown := [url for url in dropped if uuid5(NAMESPACE_URL, url) not in had]:
            named = first_and_more([url.replace(MARK, " (in search_hosts)") for url in unknown], 5)
            problem = f"The repository has seeds that this copy of the project lacks: {named}."
            if not may_drop:
                raise InputError(
                    f"{problem} Their pages would leave it, so nothing was changed. Pull your colleagues' changes. "
                    "Or, to use only this copy's seeds, run 'ontocrawl rescore' or crawl with --rescore."
                )
            warn(f"{problem} This copy's seeds replace them. Their pages stay stored, and return with the seeds.")
        connection.execute("UPDATE _crawl SET seeded_by = %s", [database.copy_name])
    if new := {uuid5(NAMESPACE_URL, url) for url in seeds} - had:
        write_receipts(database.project, "seeds", had | new)
