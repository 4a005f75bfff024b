"""`crawl`, `import`, `status`, `worker` and `forget`: options and output."""

import re
import shlex
from pathlib import Path
from typing import Annotated

import typer

from crawler.cli import logs
from crawler.cli.common import INTERRUPTED, Folder, Form, Logs, app, workspace_of
from crawler.cli.output import Format, print_record, print_rows, print_table, say
from crawler.core.messages import count
from crawler.core.results import Diagnosis, Status, Summary

_MOST_WARNINGS = 10
_MOST_EXTENSIONS = 8
_MOST_ERRORS = 8
_PASSING = re.compile(r"robots|HTTP (?:5|429)|timeout|connection|DNS")
_FAILED_REVISIT = re.compile(r"refresh failed: (?!site outage)(.+)")  # outages have their own lines
_NEXT_STEPS = {
    "max_pages": "Raise max_pages to go on.",
    "max_time": "Run 'ontocrawl crawl' to go on.",
    "trap guard": "The view urls has the URLs that it skipped; max_repeats sets its patience.",
    "adaptive_tunnelling": "It gave up on hopeless paths within the tolerance; set it to false to follow them.",
    "every seed failed": "Check the seeds, the network and the proxy.",
    "internal error": "The next crawl tries those URLs again.",
    "waiting": "Run 'ontocrawl crawl' again later.",
    "interrupted": "Run 'ontocrawl crawl' to resume.",
}


@app.command(epilog="Example: ontocrawl crawl --max-pages 200")
def crawl(
    max_pages: Annotated[int | None, typer.Option(min=1, metavar="N", help="URLs to try, over all runs.")] = None,
    max_new_pages: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="New URLs to try in this run, even beyond max_pages.")
    ] = None,
    max_time: Annotated[float | None, typer.Option(min=0, metavar="SECONDS", help="Seconds for this run.")] = None,
    workers: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Worker processes; 0 to wait for others.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the workers on this Dask scheduler's cluster.")
    ] = None,
    rescore: Annotated[bool, typer.Option("--rescore", help="First apply changed tables to stored pages.")] = False,
    retry_failed: Annotated[bool, typer.Option("--retry-failed", help="Queue failed URLs again.")] = False,
    refresh: Annotated[bool, typer.Option("--refresh", help="Also revisit the pages that are due.")] = False,
    refresh_all: Annotated[bool, typer.Option("--refresh-all", help="Also revisit every page.")] = False,
    log_format: Logs = None,
    project: Folder = None,
) -> None:
    """Start or resume the crawl. Ctrl-C stops it cleanly."""
    from crawler.cli.progress import live_progress
    from crawler.commands.crawl.crawl import crawl

    logs.choose(log_format)
    with live_progress() as show:
        summary = crawl(
            workspace_of(project),
            max_pages=max_pages,
            max_new_pages=max_new_pages,
            max_time=max_time,
            workers=workers,
            scheduler=scheduler,
            rescore=rescore,
            retry_failed=retry_failed,
            refresh=refresh,
            refresh_all=refresh_all,
            on_progress=show,
        )
    show_summary(summary, was_refresh=refresh or refresh_all)
    raise typer.Exit(INTERRUPTED if summary.ending == "interrupted" else 0)


@app.command("import", epilog="Example: ontocrawl import archive.warc.gz --only-relevant")
def import_archives(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="WARC or WACZ files, or folders of them.")],
    only_relevant: Annotated[bool, typer.Option("--only-relevant", help="Store no irrelevant page.")] = False,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Worker processes; by default one for each core.")
    ] = None,
    log_format: Logs = None,
    project: Folder = None,
) -> None:
    """Store the pages of web archives, with no request. Ctrl-C stops it cleanly."""
    from crawler.cli.progress import live_progress
    from crawler.commands.crawl.import_archives import import_archives

    logs.choose(log_format)
    with live_progress() as show:
        summary = import_archives(
            workspace_of(project), *files, only_relevant=only_relevant, workers=workers, on_progress=show
        )
    was_interrupted = summary.ending == "interrupted"
    say(summary.in_words + " Run the same command to resume." * was_interrupted)
    _show_repository(summary.status)
    if summary.skipped:
        say()
        print_table(["skipped", "captures"], summary.commonest_reasons)
    if logs.is_json():
        names = ("ending", "pages", "redirects", "damaged", "lost_bytes", "skipped", "seconds")
        logs.event("ended", **{name: getattr(summary, name) for name in names})
    raise typer.Exit(INTERRUPTED if was_interrupted else 0)


@app.command(epilog="Example: ontocrawl status --format json")
def status(project: Folder = None, form: Form = Format.TABLE) -> None:
    """Show the last run, each domain's pages, and what holds the crawl up."""
    from crawler.commands.crawl.status import status

    result = status(workspace_of(project))
    show_status(result) if form is Format.TABLE else print_record(result, form)


@app.command(epilog="Example: ontocrawl worker --database-url postgresql://crawler@10.0.0.1/crawls")
def worker(
    database_url: Annotated[
        str | None, typer.Option(metavar="URL", help="By default ONTOCRAWL_DATABASE_URL, or else the project's.")
    ] = None,
    schema: Annotated[str | None, typer.Option(metavar="NAME", help="By default the project's, or ontocrawl.")] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Worker processes; by default they follow the cores.")
    ] = None,
    log_format: Logs = None,
    project: Folder = None,
) -> None:
    """Work for a running crawl until it ends, from any machine that reaches its database."""
    from crawler.commands.crawl.worker import worker

    logs.choose(log_format)
    has_stayed = worker(workspace_of(project), database_url=database_url, schema=schema, workers=workers)
    raise typer.Exit(0 if has_stayed else INTERRUPTED)


@app.command(epilog="Example: ontocrawl forget example.org https://example.com/private")
def forget(
    targets: Annotated[list[str], typer.Argument(metavar="URL_OR_HOST", help="A host covers its subdomains.")],
    undo: Annotated[bool, typer.Option("--undo", help="Allow them to be fetched again.")] = False,
    missing_ok: Annotated[bool, typer.Option("--missing-ok", help="Also ban what is not stored.")] = False,
    project: Folder = None,
    form: Form = Format.TABLE,
) -> None:
    """Delete stored pages for good, when a site owner asks."""
    from crawler.commands.crawl.forget import forget

    print_rows(forget(workspace_of(project), *targets, undo=undo, missing_ok=missing_ok), form)


def show_summary(summary: Summary, *, was_refresh: bool = False) -> None:
    reason = f" ({summary.reason})" if summary.reason else ""
    advice = _NEXT_STEPS.get(summary.reason or "") or _NEXT_STEPS.get(summary.ending, "")
    if summary.reason == "max_new_pages":
        advice = f"This run's budget of {count(summary.max_new_pages or 0, 'new URL')} is spent."
        advice += " The next refresh has its own; [refresh] max_new_pages sets it." if was_refresh else ""
    say(f"Crawl {summary.ending}{reason}: {count(summary.pages, 'page')} in {summary.seconds:.1f} s. {advice}".rstrip())
    if summary.revisited:
        say(f"Revisited {count(summary.revisited, 'URL')}, of which {summary.changed:,} had changed or gone.")
        _show_failed_revisits(summary.status.diagnosis)
    elif was_refresh and summary.ending == "complete":
        say("No page was due for a revisit. --refresh-all revisits every one.")
    _show_outages(summary.status.diagnosis)
    _show_repository(summary.status)
    _show_searches(summary.status)
    for each in summary.doubtful_limits:
        command = f"ontocrawl calibrate {shlex.quote(each.domain)}"
        say(f"\n{each.in_words}\nRun '{command}' to see the pages on either side, and to adopt that limit.")
    _show_unrendered(summary.status.diagnosis)
    if summary.ending == "waiting":
        _show_waiting_hosts(summary.status.diagnosis)
    errors = summary.status.diagnosis.errors
    if passing := [reason for reason in errors if summary.status.urls["failed"] and _PASSING.match(reason)]:
        say(f"\n{count(errors[passing[0]], 'URL')} met '{passing[0]}'. crawl --retry-failed tries failed URLs again.")
    for warning in summary.warnings[:_MOST_WARNINGS]:
        logs.log.warning(warning, extra={"event": "seed"})
    if len(summary.warnings) > _MOST_WARNINGS:
        logs.log.warning(f"{count(len(summary.warnings) - _MOST_WARNINGS, 'more seed')} gave no relevant page.")
    if logs.is_json():
        names = ("ending", "reason", "pages", "revisited", "changed", "seconds")
        logs.event("ended", **{name: getattr(summary, name) for name in names})


def show_status(status: Status) -> None:
    say(f"Database: {status.database}")
    if run := status.last_run:
        reason = f" ({run.reason})" if run.reason else ""
        started = run.started_at.astimezone().strftime("%Y-%m-%d %H:%M:%S")
        say(f"Last run: {run.ending or 'running'}{reason}, {count(run.pages, 'page')}, started {started}")
        _show_repository(status)
        if status.count_age:
            say(f"The domains' pages were counted {status.count_age:,.0f} s ago.")
        _show_searches(status)
        _show_unrendered(status.diagnosis)
        _show_diagnosis(status.diagnosis)
    else:
        say("Nothing has been crawled yet. Run 'ontocrawl crawl'.")


def _show_diagnosis(diagnosis: Diagnosis) -> None:
    lines = []
    if diagnosis.workers or diagnosis.dead_workers:
        silent = f", {diagnosis.silent_workers} of them silent" if diagnosis.silent_workers else ""
        lines.append(f"Workers: {diagnosis.workers} running{silent}; {diagnosis.dead_workers} died and were replaced.")
    if diagnosis.pace_limit:
        hosts = count(diagnosis.hosts_with_work, "host")
        lines.append(f"Pace: the queued URLs are at {hosts}; delays allow {diagnosis.pace_limit:.3g} pages/s in all.")
    for each in diagnosis.long_transactions:
        age = f" for {each.seconds:,.0f} s" if each.seconds else ""
        harm = "blocks vacuum, which slows the crawl" if each.blocks_vacuum else "may come to block vacuum"
        lines.append(f"A transaction of {each.client} (pid {each.pid}) has been open{age}. It {harm}: end it.")
    if lines or diagnosis.outages:
        say("\n".join(["", *lines]))
    _show_outages(diagnosis)
    _show_waiting_hosts(diagnosis)
    if diagnosis.errors:
        say()
        print_table(["error", "URLs"], list(diagnosis.errors.items())[:_MOST_ERRORS])


def _show_failed_revisits(diagnosis: Diagnosis) -> None:
    failed = [(found[1], urls) for reason, urls in diagnosis.errors.items() if (found := _FAILED_REVISIT.match(reason))]
    for reason, urls in failed[:_MOST_ERRORS]:
        say(f"{count(urls, 'URL')} could not be refreshed: {reason}. What was stored is kept.")


def _show_outages(diagnosis: Diagnosis) -> None:
    for each in diagnosis.outages:
        say(
            f"Outage at {each.host} since {each.since.astimezone():%Y-%m-%d %H:%M}: {count(each.urls, 'URL')} gave "
            f"{each.problem}. Their pages are kept, and are due at the next refresh."
        )


def _show_unrendered(diagnosis: Diagnosis) -> None:
    if pages := diagnosis.needing_rendering:
        need = "needs" if pages == 1 else "need"
        say(
            f"\n{count(pages, 'page')} arrived empty and {need} rendering in a browser. To turn it on:\n"
            "  1. Install Chromium or Chrome, and in Ontocrawl's clone run: pip install '.[render]'\n"
            "  2. Set empty_pages = true under [render] in ontocrawl.toml.\n"
            "  3. Fetch the pages again: ontocrawl crawl --refresh-all"
        )


def _show_waiting_hosts(diagnosis: Diagnosis) -> None:
    if rows := [(each.host, each.queued, round(each.seconds), each.reason) for each in diagnosis.waiting_hosts]:
        say()
        print_table(["waiting host", "queued", "seconds", "why"], rows)


def _show_repository(status: Status) -> None:
    say("URLs: " + ", ".join(f"{number:,} {state}" for state, number in status.urls.items()))
    say()
    rows = []
    for each in status.domains:
        extensions = [f"{name or '(none)'} {pages:,}" for name, pages in each.extensions.items()]
        shown = extensions[:_MOST_EXTENSIONS] + (["…"] if extensions[_MOST_EXTENSIONS:] else [])
        rows.append((each.domain, each.rel_lmt, each.pages, f"{each.harvest_rate:.1%}".rjust(12), shown))
    print_table(["domain", "rel_lmt", "pages", "harvest rate", "meta-domains"], rows)


def _show_searches(status: Status) -> None:
    if status.site_searches:
        say("\n".join(["", *dict.fromkeys(each.in_words for each in status.site_searches)]))
