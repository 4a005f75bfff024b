"""`demo`, `init`, `check`, `compile`, `draft` and `discover`: options and output."""

import itertools
from pathlib import Path
from typing import Annotated

import typer

from crawler.cli.common import INTERRUPTED, DomainName, Folder, Form, Many, app, workspace_of
from crawler.cli.output import Format, note, print_columns, print_rows, say
from crawler.core.errors import InputError
from crawler.core.messages import count
from crawler.core.results import Rows


@app.command(epilog="Example: ontocrawl demo my-demo")
def demo(
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="Keep the demo's project there.")] = None,
    project: Folder = None,
) -> None:
    """Build and show a repository from a small bundled web, offline."""
    from crawler.cli.demo_tour import run_demo, throwaway_project

    if folder or project:
        summary = run_demo(workspace_of(folder or project), is_kept=True)
    else:
        with throwaway_project() as throwaway:
            summary = run_demo(throwaway, is_kept=False)
    raise typer.Exit(INTERRUPTED if summary.ending == "interrupted" else 0)


@app.command(epilog="Example: ontocrawl init my-crawl")
def init(
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="By default this folder.")] = None,
    empty: Annotated[bool, typer.Option("--empty", help="Leave the starter domains out.")] = False,
    project: Folder = None,
) -> None:
    """Write a project, by default with the starter domains."""
    from crawler.commands.setup.init import init

    init(written := workspace_of(folder or project), empty=empty)
    if empty:
        say(f"Wrote a project in {written.path}, with no domain yet.")
        say("Add one there with 'ontocrawl serve' or 'ontocrawl draft'.")
        return
    say(f"Wrote a project in {written.path}, with the domains cricket, football, hockey and computer_science.")
    say("Set contact in its ontocrawl.toml, then run 'ontocrawl crawl --max-pages 200' there.")


@app.command(epilog="Example: ontocrawl check")
def check(project: Folder = None, form: Form = Format.TABLE) -> None:
    """Check settings, tables and seed lists without crawling."""
    from crawler.commands.setup.check import check

    print_rows(check(workspace_of(project)), form)
    note("The project is ready to crawl.")


@app.command("compile", epilog="Example: ontocrawl compile birds.owl --out weight_tables")
def compile_command(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="By default, each domain's ontology.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write; for a FILE, by default here.")
    ] = None,
    subtree: Annotated[Many, typer.Option(metavar="CONCEPT", help="Only this concept and its kinds.")] = None,
    language: Annotated[str, typer.Option(metavar="TAG", help="The language of the labels, such as de.")] = "",
    reasoning: Annotated[bool, typer.Option("--reasoning", help="Infer the hierarchy. It needs Java.")] = False,
    download: Annotated[bool, typer.Option("--download", help="Fetch imports that are not here.")] = False,
    dropped: Annotated[bool, typer.Option("--dropped", help="Only list what is left out, and why.")] = False,
    project: Folder = None,
    form: Form = Format.TABLE,
) -> None:
    """Compile ontologies into tables, keeping your edits."""
    from crawler.commands.setup.compile import compile_file, compile_project
    from crawler.ontology.compiler import Options

    if file:
        options = Options(tuple(subtree or ()), language, reasoning, download)
        print_rows(compile_file(file, out or Path(), options, dropped=dropped), form)
    elif subtree or language or reasoning:
        raise InputError("For a project, set subtree, language and reasoning under [domains.NAME]. Or give a FILE.")
    else:
        print_rows(compile_project(workspace_of(project), out=out, download=download, dropped=dropped), form)


@app.command(epilog="Example: ontocrawl draft bees --keyword 'beekeeping, hive' --example https://example.org/bees")
def draft(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The new domain.")],
    keyword: Annotated[Many, typer.Option(metavar="WORDS", help="A word or phrase, or several with commas.")] = None,
    example: Annotated[Many, typer.Option(metavar="FILE_OR_URL", help="A page on the subject. Repeat it.")] = None,
    blocks: Annotated[bool, typer.Option("--blocks", help="Only list the examples' blocks.")] = False,
    picture: Annotated[Path | None, typer.Option(metavar="FILE", help="List them, and draw them in a PNG.")] = None,
    text_blocks: Annotated[bool, typer.Option("--text-blocks", help="List them without the browser.")] = False,
    use: Annotated[Many, typer.Option(metavar="BLOCKS", help="Of their examples, count only these: 1.2,1.5-8.")] = None,
    skip: Annotated[Many, typer.Option(metavar="BLOCKS", help="Do not count these.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite the domain's weight table.")] = False,
    project: Folder = None,
    form: Form = Format.TABLE,
) -> None:
    """Draft a domain's weight table from keywords and example pages."""
    from crawler.commands.setup.draft import draft
    from crawler.inputs.settings import read_settings

    workspace = workspace_of(project)
    rows = draft(
        workspace,
        name,
        keywords=keyword or (),
        examples=example or (),
        blocks=blocks,
        use=use or (),
        skip=skip or (),
        replace=replace,
        picture=picture,
        text_blocks=text_blocks,
    )
    if blocks or picture or text_blocks:
        _show_blocks(rows) if form is Format.TABLE else print_rows(rows, form)
        flags = {"--blocks": blocks, "--picture": picture, "--text-blocks": text_blocks}
        given = " and ".join(flag for flag, value in flags.items() if value)
        note(f"No table was written. Run this again without {given}, and choose blocks with --use or --skip.")
        return
    print_rows(rows, form)
    domain = read_settings(workspace.path).domains[name]
    note(f"Wrote {count(len(rows), 'term')} to {workspace.path / domain.weights}. Delete any that miss the subject.")
    if domain.seeds:
        note("Then run 'ontocrawl crawl', or 'ontocrawl discover' for more seeds.")
    else:
        note("The domain has no seeds of its own. Add some to ontocrawl.toml, or find them with 'ontocrawl discover'.")


@app.command(epilog="Example: ontocrawl discover cricket --mediawiki https://wiki.example.org/w/api.php --add")
def discover(
    domain: DomainName = None,
    searxng: Annotated[str | None, typer.Option(metavar="URL", help="Search this SearXNG instance.")] = None,
    mediawiki: Annotated[str | None, typer.Option(metavar="URL", help="Ask this wiki, or its api.php.")] = None,
    query: Annotated[Many, typer.Option(metavar="WORDS", help="By default, the heaviest terms.")] = None,
    forward: Annotated[Many, typer.Option(metavar="URL", help="Try the pages that this one links to.")] = None,
    backward: Annotated[Many, typer.Option(metavar="URL", help="Try the pages that link to this one.")] = None,
    max_pages: Annotated[int, typer.Option(metavar="N", help="Candidates to try.")] = 50,
    add: Annotated[bool, typer.Option("--add", help="Make seeds of the relevant candidates.")] = False,
    accept: Annotated[Many, typer.Option(metavar="URL", help="Make a seed of this one.")] = None,
    project: Folder = None,
    form: Form = Format.TABLE,
) -> None:
    """Find seed candidates by search or by links, and score them.

    With no source named, they come from the stored hubs and backlinks.
    """
    from crawler.commands.setup.discover import discover
    from crawler.commands.setup.seed_lists import discovered_list
    from crawler.inputs.settings import choose_domain, read_settings

    workspace = workspace_of(project)
    rows = discover(
        workspace,
        domain,
        searxng=searxng,
        mediawiki=mediawiki,
        queries=query or (),
        forward=forward or (),
        backward=backward or (),
        max_pages=max_pages,
        add=add,
        accept=accept or (),
    )
    if form is not Format.TABLE:
        print_rows(rows, form)
    elif rows:
        shown = [row | {"rel_val": float(f"{row['rel_val']:.3g}")} for row in rows]
        print_columns(shown, "rel_val", "relevant", "url", "title", "source", "reason")
    if not rows:
        note("Found no new candidates.")
        return
    relevant, added = (sum(row[column] for row in rows) for column in ("relevant", "added"))
    note(f"{relevant} of {count(len(rows), 'candidate')} relevant, at the limit of {rows[0]['rel_lmt']:g}.")
    if added:
        file = discovered_list(choose_domain(read_settings(workspace.path), domain))
        note(f"Added {count(added, 'seed')}: see {workspace.path / file}. The next crawl starts from there too.")
    elif not add:
        note("Nothing was added. Use --add for all relevant candidates, or --accept URL for chosen ones.")


def _show_blocks(rows: Rows) -> None:
    for number, group in itertools.groupby(rows, key=lambda row: row["block"].partition(".")[0]):
        shown = [row | {"opening": "(boilerplate) " * row["boilerplate"] + row["opening"]} for row in group]
        say(f"Example {number}: {shown[0]['example']}")
        print_columns(shown, "block", "counts", "words", "opening")
        say()
