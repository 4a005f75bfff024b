"""`Project`, the Python interface. Each method imports its command when it runs, so that short ones start quickly."""

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from crawler.commands.arguments import Names, PathLike
from crawler.commands.workspace import Workspace
from crawler.core.results import (
    Calibration,
    Classification,
    Explanation,
    Graph,
    ImportProgress,
    ImportSummary,
    Progress,
    Rows,
    SearchRows,
    Status,
    Summary,
)

if TYPE_CHECKING:
    from crawler.publish.collection import Collection


class Project:
    """A folder that holds ontocrawl.toml. Each method reads the project's files afresh.

    Each call starts and stops the embedded server. In a `with` block it stays up between calls.
    Warnings go to the `crawler` logger.
    """

    def __init__(self, path: PathLike = ".") -> None:
        self._workspace = Workspace(path)
        self._uses: list[contextlib.ExitStack] = []

    @property
    def path(self) -> Path:
        return self._workspace.path

    def __repr__(self) -> str:
        return f"Project({str(self.path)!r})"

    def __enter__(self) -> Self:
        use = contextlib.ExitStack()
        use.enter_context(self._workspace.in_use())
        self._uses.append(use)
        return self

    def __exit__(self, *_: object) -> None:
        self._uses.pop().close()

    def init(self, *, empty: bool = False) -> Self:
        """Write a project with the starter domains, or if `empty` with none. Nothing is overwritten."""
        from crawler.commands.setup.init import init

        init(self._workspace, empty=empty)
        return self

    def demo(self, *, on_progress: Callable[[Progress], None] | None = None) -> Summary:
        """Write the demo's project, and crawl the bundled web into it."""
        from crawler.commands.setup.init import demo

        return demo(self._workspace, on_progress=on_progress)

    def check(self) -> Rows:
        """Read the settings, tables and seed lists as a crawl would. One row for each domain."""
        from crawler.commands.setup.check import check

        return check(self._workspace)

    def compile(self, *, out: PathLike | None = None, download: bool = False, dropped: bool = False) -> Rows:
        """Merge each domain's ontology into its tables, or with `out` into tables in that folder."""
        from crawler.commands.setup.compile import compile_project

        return compile_project(self._workspace, out=out, download=download, dropped=dropped)

    def draft(
        self,
        name: str,
        *,
        keywords: str | Iterable[str] = (),
        examples: PathLike | Iterable[PathLike] = (),
        blocks: bool = False,
        use: str | Iterable[str] = (),
        skip: str | Iterable[str] = (),
        replace: bool = False,
        picture: PathLike | None = None,
        text_blocks: bool = False,
    ) -> Rows:
        """Add a domain whose weight table comes from keywords and example pages. One row for each term.

        With `blocks`, leave the project as it is, and return a row for each block that `use` and `skip` can name.
        `picture` also draws the blocks in a PNG file, and `text_blocks` lists them without the browser.
        """
        from crawler.commands.setup.draft import draft

        return draft(
            self._workspace,
            name,
            keywords=keywords,
            examples=examples,
            blocks=blocks,
            use=use,
            skip=skip,
            replace=replace,
            picture=picture,
            text_blocks=text_blocks,
        )

    def discover(
        self,
        domain: str | None = None,
        *,
        searxng: str | None = None,
        mediawiki: str | None = None,
        queries: str | Iterable[str] = (),
        forward: str | Iterable[str] = (),
        backward: str | Iterable[str] = (),
        max_pages: int = 50,
        add: bool = False,
        accept: str | Iterable[str] = (),
    ) -> Rows:
        """Find, fetch and score seed candidates; with no source named, from stored hubs and backlinks. Best first.

        `add` makes seeds of the relevant ones, and `accept` of the URLs given. The repository is not changed.
        """
        from crawler.commands.setup.discover import discover

        return discover(
            self._workspace,
            domain,
            searxng=searxng,
            mediawiki=mediawiki,
            queries=queries,
            forward=forward,
            backward=backward,
            max_pages=max_pages,
            add=add,
            accept=accept,
        )

    def crawl(
        self,
        *,
        max_pages: int | None = None,
        max_new_pages: int | None = None,
        max_time: float | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        rescore: bool = False,
        retry_failed: bool = False,
        refresh: bool = False,
        refresh_all: bool = False,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> Summary:
        """Start or resume the crawl. Ctrl-C ends it cleanly, with the ending "interrupted".

        With the address of a Dask `scheduler`, the workers run on its cluster.
        """
        from crawler.commands.crawl.crawl import crawl

        return crawl(
            self._workspace,
            max_pages=max_pages,
            max_new_pages=max_new_pages,
            max_time=max_time,
            workers=workers,
            scheduler=scheduler,
            rescore=rescore,
            retry_failed=retry_failed,
            refresh=refresh,
            refresh_all=refresh_all,
            on_progress=on_progress,
        )

    def import_(
        self,
        *files: PathLike,
        only_relevant: bool = False,
        workers: int | None = None,
        on_progress: Callable[[ImportProgress], None] | None = None,
    ) -> ImportSummary:
        """Store the pages of WARC and WACZ files, or of folders of them, with no request.

        Ctrl-C ends it cleanly, with the ending "interrupted". The same call then resumes it.
        """
        from crawler.commands.crawl.import_archives import import_archives

        return import_archives(
            self._workspace, *files, only_relevant=only_relevant, workers=workers, on_progress=on_progress
        )

    def worker(self, *, database_url: str | None = None, schema: str | None = None, workers: int | None = None) -> bool:
        """Work for a running crawl. True once that ends; False after Ctrl-C. The folder need not hold a project."""
        from crawler.commands.crawl.worker import worker

        return worker(self._workspace, database_url=database_url, schema=schema, workers=workers)

    def status(self) -> Status:
        """The last run, the URLs by state, and each domain's pages."""
        from crawler.commands.crawl.status import status

        return status(self._workspace)

    def forget(self, *targets: str, undo: bool = False, missing_ok: bool = False) -> Rows:
        """Delete the stored pages of these URLs or hosts, and never fetch them again. With `undo`, allow them again.

        A target that the repository does not know is an error, unless `missing_ok` is set.
        """
        from crawler.commands.crawl.forget import forget

        return forget(self._workspace, *targets, undo=undo, missing_ok=missing_ok)

    def score(self, *sources: PathLike) -> Rows:
        """Score files and URLs without storing them. One row for each source and domain."""
        from crawler.commands.tune.score import score

        return score(self._workspace, *sources)

    def explain(self, url: str) -> Explanation:
        """Each term's contribution with its matches, and the path from a seed; or why the URL was never fetched."""
        from crawler.commands.tune.explain import explain

        return explain(self._workspace, url)

    def rescore(
        self,
        *,
        dry_run: bool = False,
        strict: bool = False,
        undo: bool = False,
        restore: int | None = None,
        domain: str | None = None,
        top: int | None = 10,
    ) -> Rows:
        """Apply edited tables, limits and seeds to the stored pages, with no network. One row for each domain.

        `strict` refuses an edit that turns a labelled page from right to wrong. `undo` first takes the last edit
        back in the project's files, or only the part of it in `domain`, and `restore` goes to a numbered version.
        Both log what they will change before they do, and list it in the column `undone`; with `dry_run` they stop
        there. `top` bounds the pages and changes listed.
        """
        from crawler.commands.tune.rescore import rescore

        return rescore(
            self._workspace, dry_run=dry_run, strict=strict, undo=undo, restore=restore, domain=domain, top=top
        )

    def label(
        self,
        *urls: str,
        domain: str | None = None,
        relevant: bool | None = None,
        exclude: bool | None = None,
        tags: str | Iterable[str] = (),
        untag: str | Iterable[str] = (),
        clear: bool = False,
    ) -> Rows:
        """Mark pages in labels.csv, and return their labels. With no URL, return all the labels."""
        from crawler.commands.tune.label import label

        return label(
            self._workspace,
            *urls,
            domain=domain,
            relevant=relevant,
            exclude=exclude,
            tags=tags,
            untag=untag,
            clear=clear,
        )

    def calibrate(self, domain: str | None = None, *, apply: str | None = None, borderline: int = 10) -> Calibration:
        """Propose a limit, and with labels also weights. `apply`, "limit" or "weights", writes one to the files."""
        from crawler.commands.tune.calibrate import calibrate

        return calibrate(self._workspace, domain, apply=apply, borderline=borderline)

    def classify(self, domain: str | None = None, *, method: str | None = None, top: int | None = 10) -> Classification:
        """Train a domain's page classifier on the labels, and store it with its opinion of every page.

        `method` is "svm", "naive-bayes" or "pebl"; by default svm, or pebl if few pages are labelled irrelevant.
        `top` bounds the pages listed on which it and REL_VAL disagree. The repository does not change.
        """
        from crawler.commands.tune.classify import classify

        return classify(self._workspace, domain, method=method, top=top)

    def tolerance(self, domain: str | None = None, *, report: str | None = None, out: PathLike | None = None) -> Rows:
        """What each tolerance up to the one used would have fetched and found. With `out`, also plot it.

        The `report` "distances" gives instead how far relevant pages lie from one another, and "prediction" how a
        parent's score predicts its child's.
        """
        from crawler.commands.tune.tolerance import tolerance

        return tolerance(self._workspace, domain, report=report, out=out)

    def suggest(
        self,
        domain: str | None = None,
        *,
        kind: Literal["missing", "wordnet", "weak"] | None = None,
        top: int | None = 20,
        accept: str | Iterable[str] = (),
        reject: str | Iterable[str] = (),
        weight: float | None = None,
        synonym_of: str | None = None,
        skos: PathLike | None = None,
    ) -> Rows:
        """List the `top` terms of each kind to add to a domain, or to drop from it. That changes nothing.

        `accept` edits the tables, as proposed or by `weight` or `synonym_of`, and `reject` keeps terms off later lists;
        these give one row for each term. `skos` writes the tables to that file instead.
        """
        from crawler.commands.suggest.suggest import suggest

        return suggest(
            self._workspace,
            domain,
            kind=kind,
            top=top,
            accept=accept,
            reject=reject,
            weight=weight,
            synonym_of=synonym_of,
            skos=skos,
        )

    def evaluate(
        self,
        *strategies: str,
        max_pages: int | None = None,
        live: bool = False,
        labels: PathLike | None = None,
        examples: PathLike | Iterable[PathLike] = (),
        repeat: int = 1,
        curves: bool = False,
        out: PathLike | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> Rows:
        """Run strategies from the seeds with one budget, over the stored crawl or live. The repository stays as it is.

        One row for each strategy and domain, or with `curves` up to 50. The domain None stands for all together.
        A strategy with a `seed` option runs `repeat` times. With `out`, also plot the curves.
        """
        from crawler.commands.evaluate.evaluate import evaluate

        return evaluate(
            self._workspace,
            *strategies,
            max_pages=max_pages,
            live=live,
            labels=labels,
            examples=examples,
            repeat=repeat,
            curves=curves,
            out=out,
            on_progress=on_progress,
        )

    def tree(self, domain: str | None = None, *, out: PathLike | None = None) -> Rows:
        """A domain's RPaT, or every domain's, depth first. With `out`, also draw it as PNG, SVG or PDF."""
        from crawler.commands.report.graphs import tree

        return tree(self._workspace, domain, out=out)

    def graph(self, *, out: PathLike | None = None) -> Graph:
        """The RPaG's `nodes` and `edges`. With `out`, also draw it as PNG, SVG or PDF."""
        from crawler.commands.report.graphs import graph

        return graph(self._workspace, out=out)

    def search(
        self,
        query: str = "",
        *,
        domain: Names = None,
        meta_domain: Names = None,
        concept: str | None = None,
        min_score: float | None = None,
        tag: Names = None,
        language: Names = None,
        published_from: date | str | None = None,
        published_to: date | str | None = None,
        expand: bool = True,
        top: int | None = 10,
        offset: int = 0,
    ) -> SearchRows:
        """The repository pages that match, best first: url, title, snippet, domain, rel_val and rank.

        Any text is a query. It may hold "phrases", -exclusions and OR. With `expand`, a concept also finds its
        synonyms and its kinds. Matches in a snippet stand between « and ». The index is first brought up to date.
        `domain`, `meta_domain` and `min_score` choose pages as they do in `export`. `concept` is the label, synonym or
        IRI of a concept of any domain, which the pages must mention, itself or by a narrower one. A page must have
        one of the tags and one of the languages, and be published within the dates, which may be years or months.
        The result's `suggestion` is the query with its spelling corrected, or None.
        """
        from crawler.commands.report.search import search

        return search(
            self._workspace,
            query,
            domain=domain,
            meta_domain=meta_domain,
            concept=concept,
            min_score=min_score,
            tag=tag,
            language=language,
            published_from=published_from,
            published_to=published_to,
            expand=expand,
            top=top,
            offset=offset,
        )

    def rank(
        self, domain: str | None = None, *, by: str = "pagerank", sites: bool = False, top: int | None = 20
    ) -> Rows:
        """A domain's top pages or `sites` in the RPaG, or every domain's. `by` is "pagerank", "hub" or "authority"."""
        from crawler.commands.report.analyse import rank

        return rank(self._workspace, domain, by=by, sites=sites, top=top)

    def related(self, url: str, *, domain: str | None = None, method: str = "companion", top: int | None = 10) -> Rows:
        """The pages that links tie to a repository page, in each of its domains or in one.

        `method` is "companion" or "cocitation".
        """
        from crawler.commands.report.analyse import related

        return related(self._workspace, url, domain=domain, method=method, top=top)

    def topics(self, domain: str | None = None, *, pages: bool = False, out: PathLike | None = None) -> Rows:
        """A domain's main topics, or every domain's; with `pages`, each page's topic and place on the map.

        With `out`, also draw the map as PNG, SVG or PDF.
        """
        from crawler.commands.report.analyse import topics

        return topics(self._workspace, domain, pages=pages, out=out)

    def collection(
        self, domain: str | None = None, *, concept: str | None = None, top: int = 30, out: PathLike | None = None
    ) -> "Collection":
        """The 20 to 50 best pages of a domain, or on a concept and its kinds, without near-duplicates.

        With `out`, also write them as one HTML file.
        """
        from crawler.commands.report.analyse import collection

        return collection(self._workspace, domain, concept=concept, top=top, out=out)

    def export(
        self,
        out: PathLike,
        *,
        format: str | None = None,
        domain: Names = None,
        meta_domain: Names = None,
        min_score: float | None = None,
        since: date | str | None = None,
        tree: str | None = None,
        exclude_reserved: Names = None,
        left: PathLike | None = None,
    ) -> Rows:
        """Write the repository as it stands at one moment. A crawl may be running.

        `format` is "jsonl", "csv", "parquet", "warc", "graphml", "rdf", "dc" or "markdown"; by default the file's name
        tells. For Markdown, `out` may be a folder.
        `domain` and `meta_domain` each take a name or several, which add up; a meta-domain narrows its own domain.
        With `tree`, GraphML holds that domain's RPaT in place of the RPaG.
        `exclude_reserved` leaves out the pages with a reservation, such as "noai", with one of several, or with "all".
        The row returned has `next_since`, the `since` with which a later export carries on from this one.
        With `since`, the pages that have left are listed in the file `left`, by default OUT.left.tsv.
        """
        from crawler.commands.report.export import export

        return export(
            self._workspace,
            out,
            format=format,
            domain=domain,
            meta_domain=meta_domain,
            min_score=min_score,
            since=since,
            tree=tree,
            exclude_reserved=exclude_reserved,
            left=left,
        )

    def changes(
        self,
        before: int | str | date | None = None,
        after: int | str | date | None = None,
        *,
        domain: Names = None,
        builds: bool = False,
    ) -> Rows:
        """The pages that each domain has gained, lost or seen change, with their scores before and after.

        Each end is a build's number, a version of the tables such as "v2", or a time. By default the comparison runs
        from the build before the last until now. With `builds`, it lists the builds instead.
        """
        from crawler.commands.report.changes import changes

        return changes(self._workspace, before, after, domain=domain, builds=builds)

    def sql(
        self, query: str, parameters: Sequence[Any] | Mapping[str, Any] | None = None, *, write: bool = False
    ) -> Rows:
        """Run a query on the views. Parameters fill its %s or %(name)s places."""
        from crawler.commands.database.sql import sql

        return sql(self._workspace, query, parameters, write=write)

    def db_start(self) -> str:
        """Keep the embedded server up until `db_stop`, and return the URL for SQL clients."""
        from crawler.commands.database.db import db_start

        return db_start(self._workspace)

    def db_url(self) -> str:
        """The URL for SQL clients, with its password."""
        from crawler.commands.database.db import db_url

        return db_url(self._workspace)

    def db_share(self, name: str, *, existing: bool = False, revoke: bool = False) -> str | None:
        """Make a role that can only read the views and search, and return its URL. With `revoke`, end it."""
        from crawler.commands.database.db import db_share

        return db_share(self._workspace, name, existing=existing, revoke=revoke)

    def db_stop(self) -> None:
        """Let the embedded server stop, now or when the last command that uses it ends."""
        from crawler.commands.database.db import db_stop

        db_stop(self._workspace)

    def db_upgrade(self) -> Rows:
        """Move the embedded server's data to the newest major version of PostgreSQL on this machine."""
        from crawler.commands.database.db import db_upgrade

        return db_upgrade(self._workspace)

    def db_reset(self) -> None:
        """Delete every stored page, URL and run. Project files and curators' own views stay."""
        from crawler.commands.database.db import db_reset

        db_reset(self._workspace)

    def db_backup(self, file: PathLike) -> Rows:
        """Write the whole repository to one file. A crawl may be running."""
        from crawler.commands.database.db import db_backup

        return db_backup(self._workspace, file)

    def db_restore(self, file: PathLike, *, replace: bool = False) -> Rows:
        """Load a backup into this project's database, which must be empty unless `replace` is set."""
        from crawler.commands.database.db import db_restore

        return db_restore(self._workspace, file, replace=replace)

    def serve(
        self,
        *,
        port: int = 8470,
        host: str = "127.0.0.1",
        allow_hosts: str | Iterable[str] = (),
        oai_only: bool = False,
        open_browser: bool = False,
        on_ready: Callable[[str], object] | None = None,
    ) -> None:
        """Serve the workbench until Ctrl-C. `on_ready` gets the address to open, with the token that it needs.

        Port 0 takes any free one. `allow_hosts` are further names by which it is reached, and `oai_only` serves
        nothing but OAI-PMH.
        """
        from crawler.workbench.server import serve

        serve(self._workspace, host, port, allow_hosts, on_ready, oai_only=oai_only, open_browser=open_browser)
