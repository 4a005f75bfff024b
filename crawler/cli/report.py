"""`tree`, `graph`, `search`, `rank`, `related`, `topics`, `collection`, `changes` and `export`: options and output."""

import itertools
import os
import signal
import sys
import textwrap
from pathlib import Path
from typing import Annotated, Literal

import typer

from crawler.cli.common import (
    AnyDomain,
    DomainName,
    Domains,
    Folder,
    Form,
    Many,
    MetaDomains,
    MinScore,
    Picture,
    app,
    workspace_of,
)
from crawler.cli.output import Format, harmless, note, print_columns, print_rows, say
from crawler.core.errors import InputError, suggestion
from crawler.core.messages import count
from crawler.core.results import Rows
from crawler.publish.trees import walk

Measure = Literal["pagerank", "hub", "authority"]
Method = Literal["companion", "cocitation"]
Top = Annotated[int, typer.Option(min=0, metavar="N", help="Rows for each domain; 0 for all.")]
_BOLD = str.maketrans({"«": "\x1b[1m", "»": "\x1b[0m"})
_WIDTH = 100
_FORMATS = "jsonl, csv, parquet, warc, graphml, rdf, dc (Dublin Core) or markdown. By default the file's name tells."


@app.command(epilog="Example: ontocrawl tree cricket")
def tree(domain: AnyDomain = None, out: Picture = None, project: Folder = None, form: Form = Format.TABLE) -> None:
    """Show or draw a domain's Relevant Page Tree."""
    from crawler.commands.report.graphs import tree

    rows = tree(workspace_of(project), domain, out=out)
    if form is not Format.TABLE:
        print_rows(rows, form)
    elif out:
        say(f"Drew {out}.")
    else:
        show_trees(rows)


@app.command(epilog="Example: ontocrawl graph --out graph.png")
def graph(
    nodes: Annotated[bool, typer.Option("--nodes", help="List the pages and their values, not the edges.")] = False,
    out: Picture = None,
    project: Folder = None,
    form: Form = Format.TABLE,
) -> None:
    """List or draw the Relevant Page Graph."""
    from crawler.commands.report.graphs import graph

    result = graph(workspace_of(project), out=out)
    if out and form is Format.TABLE:
        say(f"Drew {out}.")
    else:
        print_rows(result.nodes if nodes else result.edges, form)


@app.command(
    epilog="Example: ontocrawl search spin bowler -india --domain cricket",
    context_settings={"ignore_unknown_options": True},  # an exclusion starts with a minus
)
def search(
    context: typer.Context,
    words: Annotated[Many, typer.Argument(metavar="WORDS", help='Words, "phrases", -exclusions and OR.')] = None,
    domain: Domains = None,
    meta_domain: MetaDomains = None,
    min_score: MinScore = None,
    concept: Annotated[
        str | None, typer.Option(metavar="NAME", help="A label or IRI: only pages on it or its kinds.")
    ] = None,
    tag: Annotated[Many, typer.Option(metavar="NAME", help="Only pages with this tag. Repeatable.")] = None,
    language: Annotated[Many, typer.Option(metavar="TAG", help="Only pages in it, such as de. Repeatable.")] = None,
    published_from: Annotated[str | None, typer.Option(metavar="DATE", help="A day, a month or a year.")] = None,
    published_to: Annotated[str | None, typer.Option(metavar="DATE", help="Likewise; it is included.")] = None,
    literal: Annotated[bool, typer.Option("--no-expand", help="Find no synonyms or kinds.")] = False,
    top: Annotated[int, typer.Option(min=0, metavar="N", help="Pages to list; 0 for all.")] = 10,
    offset: Annotated[int, typer.Option(min=0, metavar="N", help="Pages to pass over first.")] = 0,
    project: Folder = None,
    form: Form = Format.TABLE,
) -> None:
    """Search the repository. A concept also finds its synonyms and its kinds."""
    from crawler.commands.report.search import search

    words = words or []
    has_filter = domain or meta_domain or tag or language or published_from or published_to
    if not (words or has_filter) and concept is None and min_score is None:
        raise InputError("There is nothing to search for. Give some words, or a filter such as --concept.")
    _refuse_misspelt_options(context, words)
    rows = search(
        workspace_of(project),
        " ".join(words),
        domain=domain,
        meta_domain=meta_domain,
        concept=concept,
        min_score=min_score,
        tag=tag,
        language=language,
        published_from=published_from,
        published_to=published_to,
        expand=not literal,
        top=top or None,
        offset=offset,
    )
    _show(rows, offset) if form is Format.TABLE else print_rows(rows, form)
    if rows.suggestion:
        note(f"Did you mean: {rows.suggestion}")


@app.command(epilog="Example: ontocrawl rank cricket --by authority")
def rank(
    domain: AnyDomain = None,
    by: Annotated[Measure, typer.Option(help="The score to order by.")] = "pagerank",
    sites: Annotated[bool, typer.Option("--sites", help="List hosts, with the sums of their pages' scores.")] = False,
    top: Top = 20,
    project: Folder = None,
    form: Form = Format.TABLE,
) -> None:
    """List the top pages or sites by PageRank, or as hubs or authorities."""
    from crawler.commands.report.analyse import rank

    print_rows(rank(workspace_of(project), domain, by=by, sites=sites, top=top or None), form)


@app.command(epilog="Example: ontocrawl related https://en.wikipedia.org/wiki/Cricket")
def related(
    url: Annotated[str, typer.Argument(metavar="URL", help="A repository page.")],
    domain: Annotated[str | None, typer.Option(metavar="NAME", help="By default, each of the page's domains.")] = None,
    method: Annotated[Method, typer.Option(help="How to find them.")] = "companion",
    top: Top = 10,
    project: Folder = None,
    form: Form = Format.TABLE,
) -> None:
    """List the pages that links tie to one page."""
    from crawler.commands.report.analyse import related

    rows = related(workspace_of(project), url, domain=domain, method=method, top=top or None)
    print_rows(rows, form)
    if not rows:
        note("Too few links join this page to others of its domain.")


@app.command(epilog="Example: ontocrawl topics cricket --out map.png")
def topics(
    domain: AnyDomain = None,
    pages: Annotated[bool, typer.Option("--pages", help="List each page's topic and place on the map.")] = False,
    out: Picture = None,
    project: Folder = None,
    form: Form = Format.TABLE,
) -> None:
    """List the main topics with their words, and map the pages by similarity."""
    from crawler.commands.report.analyse import topics

    print_rows(topics(workspace_of(project), domain, pages=pages, out=out), form)
    if out:
        note(f"Wrote {out}.")


@app.command(epilog="Example: ontocrawl collection cricket --concept bowler --out bowlers.html")
def collection(
    domain: DomainName = None,
    concept: Annotated[
        str | None, typer.Option(metavar="NAME", help="A label or IRI: only pages on it or its kinds.")
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", help="Pages to choose, from 20 to 50.")] = 30,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the HTML report there.")] = None,
    project: Folder = None,
    form: Form = Format.TABLE,
) -> None:
    """Choose the best pages of a domain or concept, and write them up as an HTML report."""
    from crawler.commands.report.analyse import collection

    result = collection(workspace_of(project), domain, concept=concept, top=top, out=out)
    if form is Format.TABLE:
        say(f"{result.description}\n")
        print_columns(result.pages, "url", "rel_val", "title")
    else:
        print_rows(result.pages, form)
    note(f"Wrote {out}." if out else "Add --out FILE.html to write the report.")


@app.command(epilog="Example: ontocrawl changes v1 v2 --domain cricket")
def changes(
    before: Annotated[
        str | None,
        typer.Argument(
            metavar="BEFORE",
            help="A build such as 3, a tables' version such as v2, or a time. By default, the last build but one.",
        ),
    ] = None,
    after: Annotated[str | None, typer.Argument(metavar="AFTER", help="Likewise. By default, now.")] = None,
    domain: Domains = None,
    builds: Annotated[bool, typer.Option("--builds", help="List the builds instead.")] = False,
    top: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="N", help="Pages of each kind and domain; 0 for all. By default 10 in a table, else all."
        ),
    ] = None,
    project: Folder = None,
    form: Form = Format.TABLE,
) -> None:
    """List the pages gained, lost and changed between two builds or versions of the tables."""
    from crawler.commands.report.changes import changes

    rows = changes(workspace_of(project), before, after, domain=domain, builds=builds)
    if builds:
        print_rows(rows, form)
    else:
        _show_changes(rows, (10 if top is None and form is Format.TABLE else top) or None, form)


@app.command(epilog="Example: ontocrawl export --format jsonl --out cricket.jsonl --domain cricket --since 2026-03-01")
def export(
    out: Annotated[
        Path,
        typer.Option(
            metavar="FILE", help="Compressed if it ends in .gz; - for standard output; a folder for markdown."
        ),
    ],
    form: Annotated[str | None, typer.Option("--format", metavar="FORMAT", help=_FORMATS)] = None,
    domain: Domains = None,
    meta_domain: MetaDomains = None,
    min_score: MinScore = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Only pages new or changed since then, and a list of those that left."),
    ] = None,
    left: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where that list goes: .tsv, .csv or .jsonl. By default, OUT.left.tsv."),
    ] = None,
    tree: Annotated[str | None, typer.Option(metavar="DOMAIN", help="In GraphML, its RPaT and not the RPaG.")] = None,
    exclude_reserved: Annotated[
        Many,
        typer.Option(metavar="NAME", help="Leave out pages with this reservation, such as noai, or all. Repeatable."),
    ] = None,
    project: Folder = None,
) -> None:
    """Write the repository to a file in a standard format."""
    from crawler.commands.report.export import export

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it ends as on Ctrl-C
    (row,) = export(
        workspace_of(project),
        out,
        format=form,
        domain=domain,
        meta_domain=meta_domain,
        min_score=min_score,
        since=since,
        tree=tree,
        exclude_reserved=exclude_reserved,
        left=left,
    )
    is_piped = str(out) in ("-", "/dev/stdout")
    pages = count(row["pages"], "page")
    if exclude_reserved:
        note(f"Left out {count(row['reserved'], 'page')} with reservations.")
    if row["left_file"]:
        (note if is_piped else say)(f"Listed {count(row['left'], 'page')} that left in {row['left_file']}.")
    (note if is_piped else say)(
        f"Wrote {pages} to {'standard output' if is_piped else out}, scored by version {row['tables_version']} of the "
        f"tables. For what comes later: --since {row['next_since']:%Y-%m-%dT%H:%M:%S.%fZ}"
    )


def _refuse_misspelt_options(context: typer.Context, words: list[str]) -> None:
    """Else --domian cricket would pass for an exclusion and a word. After a bare --, it is meant as text."""
    options = [flag for parameter in context.command.params for flag in parameter.opts if flag.startswith("--")]
    for word in words:
        name = word.partition("=")[0]
        if name.startswith("--") and name[2:].replace("-", "").isalpha() and "--" not in sys.argv:
            raise InputError(f"search has no option {name}. {suggestion(name, options)} Words may follow a bare --.")


def _show(rows: Rows, offset: int) -> None:
    if not rows:
        note("No more pages match." if offset else "No page matches.")
    has_bold = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    for number, row in enumerate(rows, offset + 1):
        say(f"{number}. {row['title'] or '(no title)'}")
        say(f"   {row['url']}  ({row['domain']} {row['rel_val']:g})")
        snippet = textwrap.fill(harmless(row["snippet"]), _WIDTH, initial_indent="   ", subsequent_indent="   ")
        print(snippet.translate(_BOLD) if has_bold else snippet, end="\n\n")


def _show_changes(rows: Rows, top: int | None, form: Format) -> None:
    groups = {key: list(group) for key, group in itertools.groupby(rows, lambda row: (row["domain"], row["change"]))}
    shown = [row for group in groups.values() for row in group[:top]]
    if form is not Format.TABLE:
        print_rows(Rows(rows.columns, (list(row.values()) for row in shown)), form)
    elif not rows:
        say("No page was gained, lost or changed.")
    else:
        for name in dict.fromkeys(name for name, _ in groups):
            counts = (f"{len(groups.get((name, kind), [])):,} {kind}" for kind in ("gained", "lost", "changed"))
            say(f"{name}: {', '.join(counts)}")
        say()
        print_columns(shown, "domain", "change", "rel_val_before", "rel_val", "reason", "url", "title")
    if len(shown) < len(rows):
        note(f"These are {len(shown):,} of {len(rows):,}. For all, give --top 0.")


def show_trees(rows: Rows) -> None:
    domain = None
    depths: dict[str, int] = {}
    for row, is_last in walk(rows):
        if row["domain"] != domain:
            say(("\n" if domain else "") + row["domain"])
            domain = row["domain"]
        depths[row["url"]] = row["depth"]
        hops = row["depth"] - depths[row["parent_url"]] if row["parent_url"] else 0
        trunk = "".join("   " if last else "│  " for last in is_last[:-1]) + ("└─ " if is_last[-1] else "├─ ")
        parts = [row["title"], row["url"], f"{row['rel_val']:.2f}", f"({hops} hops)" if hops > 1 else ""]
        say(trunk + "  ".join(filter(None, parts)))
    if not rows:
        note("There are no repository pages to show.")
