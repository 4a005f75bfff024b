"""`score`, `explain`, `rescore`, `label`, `calibrate`, `classify` and `tolerance`: options and output."""

import itertools
from typing import Annotated, Any, Literal

import typer

from crawler.cli.common import DomainName, Folder, Form, Many, Picture, app, workspace_of
from crawler.cli.output import Format, note, print_columns, print_record, print_rows, print_table, say
from crawler.core.results import Calibration, Classification, DomainReasons, Explanation, Match, Rows

Proposal = Literal["limit", "weights"]
Report = Literal["distances", "prediction"]
Method = Literal["svm", "naive-bayes", "pebl"]
_LEGENDS = {
    "distances": "A distance is the fewest links from another relevant page; it is blank if none leads there.",
    "prediction": "A score is in multiples of the limit. The correlation is of the parent's rank and the child's.",
}
_MOST_TERMS = 12
_MOST_TERMS_OF_A_MISS = 3
_MOST_SCORED_TERMS = 8
_MOST_WEIGHTS = 15
_CAUSES = {
    ("gained", "formula"): "the new formula",
    ("lost", "formula"): "the new formula",
    ("gained", "path"): "now reached",
    ("lost", "path"): "no longer reached",
    ("gained", "exclusion"): "no longer excluded or a duplicate",
    ("lost", "exclusion"): "excluded or a duplicate",
}
_ENOUGH_LABELS = 20
_ADVICE = {
    None: "No page is stored yet. Run 'ontocrawl crawl' first.",
    "current": "Recommended: change nothing. No proposal is clearly better.",
    "limit": "Recommended: the new limit. --apply limit writes it.",
    "weights": "Recommended: the fitted weights. --apply weights writes them, with their limit.",
}


@app.command(epilog="Example: ontocrawl score page.html https://example.org/")
def score(
    sources: Annotated[list[str], typer.Argument(metavar="FILE_OR_URL", help="HTML, PDF, Word or plain text.")],
    project: Folder = None,
    form: Form = Format.TABLE,
) -> None:
    """Score files or URLs in every domain, without storing them."""
    from crawler.commands.tune.score import score

    rows = score(workspace_of(project), *sources)
    show_scores(rows) if form is Format.TABLE else print_rows(rows, form)


@app.command(epilog="Example: ontocrawl explain https://example.org/page")
def explain(
    url: Annotated[str, typer.Argument(metavar="URL", help="In any spelling, or from before a redirect.")],
    everything: Annotated[bool, typer.Option("--all", help="Show every term, with more matches.")] = False,
    project: Folder = None,
    form: Form = Format.TABLE,
) -> None:
    """Show why a page stands where it does, or was never fetched."""
    from crawler.commands.tune.explain import explain

    result = explain(workspace_of(project), url)
    show_explanation(result, everything=everything) if form is Format.TABLE else print_record(result, form)


@app.command(epilog="Example: ontocrawl rescore --dry-run")
def rescore(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Refuse an edit that spoils a labelled page.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take the last edit back, in the files too.")] = False,
    restore: Annotated[
        int | None, typer.Option(metavar="VERSION", min=1, max=2**31 - 1, help="Go to that version.")
    ] = None,
    domain: Annotated[str | None, typer.Option(metavar="NAME", help="Undo only this domain's part.")] = None,
    top: Annotated[int, typer.Option(min=0, metavar="N", help="Pages to list as gained, and as lost; 0 for all.")] = 10,
    project: Folder = None,
    form: Form = Format.TABLE,
) -> None:
    """Apply edited tables and limits to stored pages, with no network."""
    from crawler.commands.tune.rescore import rescore

    workspace = workspace_of(project)
    rows = rescore(
        workspace, dry_run=dry_run, strict=strict, undo=undo, restore=restore, domain=domain, top=top or None
    )
    show_changes(rows) if form is Format.TABLE else print_rows(rows, form)
    if dry_run:
        way = "Run it again without --dry-run" if undo or restore else "Run 'ontocrawl rescore'"
        note(f"This is a preview. {way} to apply it.")


@app.command(epilog="Example: ontocrawl label https://example.org/page --domain cricket --relevant")
def label(
    urls: Annotated[Many, typer.Argument(metavar="URL", help="With none, list the labels.")] = None,
    domain: Annotated[str | None, typer.Option(metavar="NAME", help="Tags and exclusions need none.")] = None,
    relevant: Annotated[bool | None, typer.Option("--relevant/--irrelevant", help="Your verdict.")] = None,
    exclude: Annotated[bool | None, typer.Option("--exclude/--include", help="Keep out of the repository.")] = None,
    tag: Annotated[Many, typer.Option(metavar="TAG", help="Add a tag.")] = None,
    untag: Annotated[Many, typer.Option(metavar="TAG", help="Remove a tag.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Remove the label.")] = False,
    project: Folder = None,
    form: Form = Format.TABLE,
) -> None:
    """Mark pages relevant or not, tag them or exclude them."""
    from crawler.commands.tune.label import label

    rows = label(
        workspace_of(project),
        *urls or (),
        domain=domain,
        relevant=relevant,
        exclude=exclude,
        tags=tag or (),
        untag=untag or (),
        clear=clear,
    )
    print_rows(rows, form)


@app.command(epilog="Example: ontocrawl calibrate cricket --apply limit")
def calibrate(
    domain: DomainName = None,
    apply: Annotated[Proposal | None, typer.Option(help="Write that proposal to the project's files.")] = None,
    borderline: Annotated[int, typer.Option(min=0, metavar="N", help="How many pages to offer for labelling.")] = 10,
    project: Folder = None,
    form: Form = Format.TABLE,
) -> None:
    """Propose a limit from the stored pages, and weights from your labels."""
    from crawler.commands.tune.calibrate import calibrate

    result = calibrate(workspace_of(project), domain, apply=apply, borderline=borderline)
    show_calibration(result) if form is Format.TABLE else print_record(result, form)
    if apply:
        note(f"Wrote the proposed {apply}. Run 'ontocrawl rescore' to apply the edit.")


@app.command(epilog="Example: ontocrawl classify cricket --method pebl")
def classify(
    domain: DomainName = None,
    method: Annotated[Method | None, typer.Option(help="By default svm, or pebl if few labels say irrelevant.")] = None,
    top: Annotated[int, typer.Option(min=0, metavar="N", help="Pages to list on which they disagree; 0 for all.")] = 10,
    project: Folder = None,
    form: Form = Format.TABLE,
) -> None:
    """Train a classifier on your labels, and show where it and the tables disagree."""
    from crawler.commands.tune.classify import classify

    result = classify(workspace_of(project), domain, method=method, top=top or None)
    show_classification(result) if form is Format.TABLE else print_record(result, form)


@app.command(epilog="Example: ontocrawl tolerance --out tolerance.png")
def tolerance(
    domain: Annotated[str | None, typer.Argument(metavar="DOMAIN", help="Count only its pages as found.")] = None,
    report: Annotated[
        Report | None,
        typer.Option(help="Show instead how far relevant pages lie apart, or how a score predicts a child's."),
    ] = None,
    out: Picture = None,
    project: Folder = None,
    form: Form = Format.TABLE,
) -> None:
    """Show what each tolerance would have fetched and found."""
    from crawler.commands.tune.tolerance import tolerance

    rows = tolerance(workspace_of(project), domain, report=report, out=out)
    print_rows(rows, form)
    if form is Format.TABLE and report:
        say(f"\n{_LEGENDS[report]}")
    elif form is Format.TABLE:
        best = next(row for row in rows if row["recommended"])
        gain = f"{best['share_found']:.0%} of the pages for {best['fetched'] / rows[-1]['fetched']:.0%} of the fetches"
        say(f"\nRecommended: tolerance = {best['tolerance']}. It finds {gain}.")


def show_explanation(explanation: Explanation, *, everything: bool) -> None:
    if explanation.redirected_from:
        say(f"{explanation.redirected_from} redirects to")
    say("  ".join(filter(None, [explanation.url, explanation.title])))
    say(explanation.why)
    if explanation.path:
        say(f"\nPath from {'an imported page' if explanation.path[0].is_imported else 'a seed'}:")
        steps = [(step.depth, step.level, step.url, step.domains) for step in explanation.path]
        print_table(["depth", "level", "url", "relevant to"], steps)
    for place, domain in enumerate(explanation.domains):
        say(f"\n{domain.domain}: {domain.rel_val:g} against the limit {domain.rel_lmt:g}, {domain.why}")
        most = None if everything else _MOST_TERMS if domain.relevant or not place else _MOST_TERMS_OF_A_MISS
        if domain.meaning and domain.terms:
            say(domain.meaning.in_words)
        _show_terms(domain, most)


def _show_terms(domain: DomainReasons, most: int | None) -> None:
    rows: list[tuple[Any, ...]] = []
    for term in domain.terms[:most]:
        # The title says little of the sense in which a word is used.
        matches = term.matches if most is None else sorted(term.matches, key=lambda match: match.place != "text")[:1]
        first, *others = list(map(_in_context, matches)) or [""]
        if domain.meaning and not term.occurrences:
            first = ", ".join(domain.meaning.words)
        rows += [(term.term, term.weight, term.occurrences, round(term.contribution, 3), first)]
        rows += [("", None, None, None, other) for other in others]
    if rest := domain.terms[len(domain.terms) if most is None else most :]:
        rows.append((f"({len(rest)} more)", None, None, round(sum(term.contribution for term in rest), 3), ""))
    if rows:
        print_table(["term", "weight", "times", "adds", "in context"], rows)


def _in_context(match: Match) -> str:
    return ("" if match.place == "text" else f"({match.place}) ") + f"{match.before}[{match.text}]{match.after}"


def show_changes(rows: Rows) -> None:
    def limit(row: dict[str, Any]) -> str:
        limits = [row["rel_lmt_before"], row["rel_lmt"]]
        return " → ".join(dict.fromkeys("none" if each is None else f"{each:g}" for each in limits))

    lines = []
    for row in rows:
        right = f"{row['labels_right']} of {row['labels']}"
        lines.append((row["domain"], row["pages"], row["gained"], row["lost"], limit(row), right))
    shown = None if any(row["labels"] for row in rows) else -1
    columns = ["domain", "pages", "gained", "lost", "rel_lmt", "labels right"]
    print_table(columns[:shown], [line[:shown] for line in lines])
    for row in rows:
        if changes := row["changes"]:
            unlisted = row["gained"] + row["lost"] - len(changes)
            say(f"\n{row['domain']}" + (f" (--top 0 lists {unlisted:,} more)" if unlisted else ""))
            pages = [
                (each["change"], each["url"], each["rel_val_before"], each["rel_val"], _cause(each)) for each in changes
            ]
            print_table(["change", "url", "before", "after", "why"], pages)


def _times(occurrences: int) -> str:
    return f" ×{occurrences}" if occurrences else ""


def _cause(change: dict[str, Any]) -> str:
    terms = ", ".join(f"{term} {shift:+.3g}" for term, shift in change["terms"].items())
    return _CAUSES.get((change["change"], change["cause"])) or terms or "the limit or the extensions"


def show_calibration(result: Calibration) -> None:
    say(f"{result.domain}: {result.relevant} pages labelled relevant, {result.irrelevant} irrelevant.\n")
    if rows := result.proposals:
        columns = [name for name in rows.columns if any(row[name] is not None for row in rows)]
        lines = []
        for row in rows:
            proposal, limit, *figures = (row[name] for name in columns)
            lines.append([proposal, limit, *(None if each is None else round(each, 2) for each in figures)])
        print_table(columns, lines)
        say()
    say(_ADVICE[result.recommended])
    if result.weights and result.recommended == "weights":
        say("\nThe weights that move most:")
        print_columns(result.weights[:_MOST_WEIGHTS], *result.weights.columns)
    if result.borderline:
        if result.relevant + result.irrelevant < _ENOUGH_LABELS:
            say(f"That is an estimate. Labelling about {_ENOUGH_LABELS} of the pages offered here makes it much surer.")
        say("\nUnlabelled pages nearest the limit on either side, the most informative first:")
        print_rows(result.borderline, Format.TABLE)


def show_classification(result: Classification) -> None:
    say(f"{result.domain}: {result.relevant} pages labelled relevant, {result.irrelevant} irrelevant.\n")
    print_rows(result.quality, Format.TABLE)
    say(f"\nFor these figures, {result.method} judged each labelled page without having seen its label.")
    if result.quality[0]["precision"] is None:
        say("Label more pages irrelevant to measure precision.")
    say(f"Words that speak for a page: {', '.join(result.words)}.")
    sides = f"{result.method} (relevant over 0.5) and rel_val (over {result.rel_lmt:g})"
    say(f"\n{sides} disagree on {result.disputed:,} of {result.pages:,} pages.")
    if result.disagreements:
        print_rows(result.disagreements, Format.TABLE)


def show_scores(rows: Rows) -> None:
    def leading(row: dict[str, Any]) -> list[str]:
        terms = [f"{hit['term']}{_times(hit['occurrences'])} {hit['contribution']:+.2f}" for hit in row["terms"]]
        more = terms[_MOST_SCORED_TERMS:]
        return [*terms[:_MOST_SCORED_TERMS], f"{len(more)} more"] if more else terms

    for number, (source, group) in enumerate(itertools.groupby(rows, key=lambda row: row["source"])):
        say(("\n" if number else "") + source)
        lines = [[*list(row.values())[1:-1], leading(row)] for row in group]
        print_table(rows.columns[1:], lines)
