"""A domain's seeds: pasted, uploaded, discovered and deleted."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from fastapi import APIRouter
from starlette.responses import Response

from crawler.commands.arguments import typed_url
from crawler.commands.setup import seed_lists
from crawler.commands.setup.discover import discover
from crawler.commands.setup.seed_removal import remove_seed
from crawler.core.errors import InputError
from crawler.core.messages import count
from crawler.core.results import Rows
from crawler.inputs.files import project_path
from crawler.inputs.seeds import read_seed_list, read_seeds
from crawler.inputs.settings import FILE_NAME, read_settings
from crawler.store.repository.seed_outcomes import Outcome, outcomes
from crawler.store.server.database import Connection
from crawler.workbench.bulk_labels import label_all
from crawler.workbench.forms import Problems, whole_number
from crawler.workbench.jobs import Done, FieldError, Figure
from crawler.workbench.pages import shared
from crawler.workbench.request_context import Context, RequestContext
from crawler.workbench.running_crawl import restarter

router = APIRouter(prefix="/setup/seeds")

_SHOWN = 50
_SOURCES = ("repository", "forward", "mediawiki", "searxng")


class Seed(NamedTuple):
    url: str
    is_common: bool  # to all domains
    outcome: Outcome | None  # None: not tried yet

    @property
    def gave_nothing(self) -> bool:
        return self.outcome is not None and not self.outcome.is_fetched


def listed_seeds(context: RequestContext) -> Figure:
    """The domain's own and the common ones. Those that gave no page come first, then the latest."""
    folder, name = context.folder, context.domain
    entries = context.settings.domains[name].seeds, context.settings.crawl.seeds
    files = [project_path(folder, entry) for each in entries for entry in each if "://" not in entry]

    def read(connection: Connection) -> list[Seed]:
        own, common = (_seeds_in(each, folder)[::-1] for each in entries)
        found = outcomes(connection, [*own, *common])
        seeds = [Seed(url, each is common, found.get(url)) for each in (own, common) for url in each]
        return sorted(seeds, key=lambda seed: not seed.gave_nothing)

    key = ("seeds", name, repr(entries), *map(_modified, files))  # so that a deleted seed is never shown again
    return context.read_figure(key, "Reading the seeds", read, shared.crawl_stamp(context))


@router.get("")
def seeds(context: Context) -> Response:
    listed, wanted = listed_seeds(context), context.value("find").casefold()
    found = [seed for seed in listed.value or [] if wanted in seed.url.casefold()]
    last_page = max(len(found) - 1, 0) // _SHOWN + 1
    page = min(context.page_number(), last_page)
    return context.render(
        "seeds.html",
        seeds=listed,
        shown=found[(page - 1) * _SHOWN : page * _SHOWN],
        page=page,
        last_page=last_page,
        candidates=context.app.candidates.get(context.domain),
        poll=3 * bool(context.crawl_state.is_crawling or context.app.crawls.running),
    )


def _seeds_in(entries: Iterable[str], folder: Path) -> list[str]:
    return list(dict.fromkeys(url for entry in entries for url in read_seeds(entry, folder, FILE_NAME)))


def _modified(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except (OSError, ValueError):
        return None


@router.post("")
def add(context: Context) -> Response:
    folder, name, restart = context.folder, context.domain, restarter(context)
    lists = {"seed-file": context.app.save(files[0])} if (files := context.files("seed-file")) else {}
    if context.value("seeds"):
        lists["seeds"] = context.app.new_folder() / "This list"
        lists["seeds"].write_text(context.values("seeds")[0], "utf-8", newline="")

    def work() -> Done:
        problems, urls = Problems({} if lists else {"seeds": "Paste some addresses, or choose a file."}), []
        for field, path in lists.items():
            with problems.of(field):
                if not (found := read_seed_list(path)):
                    raise InputError("There is no address in this. Write one on each line.")
                urls += found
            path.unlink()
        problems.check()
        known = set(_seeds_in(read_settings(folder).domains[name].seeds, folder))
        new = {url: "" for url in urls if url not in known}
        seed_lists.add_seeds(folder, name, new, by_hand=True)
        already = f" It had {len(set(urls)) - len(new):,} of them already." if len(new) < len(set(urls)) else ""
        return Done(f"Added {count(len(new), 'seed')} to {name}.{already}{restart() if new else ''}")

    return context.act("Adding seeds", context.link("/setup/seeds"), work)


@router.post("/delete")
def delete(context: Context) -> Response:
    name, restart = None if context.value("common") else context.domain, restarter(context)
    url = context.value("common") or context.value("own")
    note = " Pages that only it leads to will leave the repository." if context.crawl_state.pages else ""

    def work() -> Done:
        remove_seed(context.folder, name, url)
        return Done(f"Deleted the seed {url}.{note}{restart()}")

    back = context.link("/setup/seeds", find=context.value("find"), page=context.value("page"))
    return context.act("Deleting the seed", back, work)


@router.post("/discover")
def find_candidates(context: Context) -> Response:
    name, source, address = context.domain, context.choice("source", _SOURCES), context.value("address")
    query, most = context.value("query"), context.value("most")

    def work() -> Done:
        problems = Problems()
        with problems.of("most"):
            max_pages = whole_number(most, 1, 1_000)
        with problems.of("address"):
            if source != "repository" and not address:
                raise InputError("Give the address of that page or service.")
            url = None if source == "repository" else typed_url(address, f"--{source}")
        problems.check()
        try:
            rows = discover(
                context.workspace,
                name,
                searxng=url if source == "searxng" else None,
                mediawiki=url if source == "mediawiki" else None,
                forward=[url] if url and source == "forward" else [],
                queries=[query] if query and source in ("searxng", "mediawiki") else [],
                max_pages=max_pages,
            )
        except InputError as error:
            raise FieldError({"address" if url else "source": str(error)}) from None
        context.app.candidates[name] = rows
        return Done(f"Found {count(len(rows), 'candidate')}.")

    return context.act("Looking for seeds", context.link("/setup/seeds"), work, changes=False)


@router.post("/review")
def review(context: Context) -> Response:
    name, restart = context.domain, restarter(context)
    decision = context.choice("decision", ("accept", "best", "reject"))
    rows = context.app.candidates.get(name, Rows([]))
    ticked = {row["url"] for row in rows if row["relevant"]} if decision == "best" else set(context.values("url"))
    chosen = {row["url"]: row["title"] for row in rows if row["url"] in ticked}

    def work() -> Done:
        if not rows:
            raise InputError("These candidates are no longer at hand. Look for seeds again.")
        if not chosen:
            raise InputError("Tick some candidates first.")
        decided = [row for row in rows if row["url"] in chosen]
        if decision == "reject":
            unlabel = label_all(context.workspace, chosen, name, relevant=False)

            def undo() -> str:
                message = unlabel()
                rows.extend(decided)
                return message

            done = Done(f"Labelled {count(len(chosen), 'page')} irrelevant, never to be offered again.", undo=undo)
        else:
            seed_lists.add_seeds(context.folder, name, chosen)
            done = Done(f"Added {count(len(chosen), 'seed')} to {name}.{restart()}")
        rows[:] = [row for row in rows if row["url"] not in chosen]
        return done

    return context.act("Recording your choice", context.link("/setup/seeds"), work)
