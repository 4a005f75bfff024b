"""Starts, stops and shows the crawl."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from fastapi import APIRouter
from starlette.responses import Response

from crawler.commands.tune.classify import classify
from crawler.commands.tune.limits import doubtful_limits
from crawler.commands.tune.retrain import retrain
from crawler.core import cancelling
from crawler.core.results import Classification, LimitProposal, Status
from crawler.store.repository import reports, versions, workbench
from crawler.store.server.database import Connection
from crawler.workbench import charts, endings
from crawler.workbench.forms import beside, whole_number
from crawler.workbench.jobs import Done, Figure, report
from crawler.workbench.pages import shared
from crawler.workbench.rendering import moment
from crawler.workbench.request_context import Context, RequestContext

router = APIRouter(prefix="/monitor")

_SAMPLE = 20_000  # pages
_STRETCHES, _SHORTEST_STRETCH = 40, 50
_EXTENSIONS = 8
_MOST_BARS = 12
_DEAD_SEEDS = 5
_FLAGS = ("retry-failed", "refresh")


class Yield(NamedTuple):
    label: str
    pages: int
    relevant: int


class History(NamedTuple):
    harvest: charts.Lines
    relevance: charts.Lines
    stretch: int  # pages for each point
    sampled: int | None
    depths: list[Yield]
    deepest: int
    levels: list[Yield]


@router.get("")
def monitor(context: Context) -> Response:
    crawl_state, crawls = context.crawl_state, context.app.crawls
    crawl, is_paused, is_running = crawls.latest, crawls.is_paused, bool(crawls.running)
    share, status = shared.sample_share(context, _SAMPLE), shared.crawl_status(context)
    history = context.read_figure("history", "Drawing the charts", partial(_history, crawl_state, share))
    run = None if crawl_state.is_crawling else crawl_state.run
    dead_seeds = workbench.dead_seeds(context.connection, _DEAD_SEEDS) if run else []
    return context.render(
        "monitor.html",
        ending=run and endings.describe(run, crawl_state.pages, dead_seeds, None if status.is_due else status.value),
        dead_seeds=dead_seeds,
        crawl=crawl,
        is_ours=is_running,
        is_paused=is_paused,
        account=crawls.account(crawl_state.run.started_at if crawl_state.run else None),
        status=status,
        extensions=_commonest_extensions(status.value) if status.value else [],
        history=history,
        doubts=_doubts(context),
        best=workbench.best_pages(context.connection, context.domain, shared.TOP),
        hubs=shared.hubs(context),
        poll=1 if is_paused or is_running or crawl_state.is_crawling else 4,
    )


def _doubts(context: RequestContext) -> Figure:
    labels = context.labels

    def find(connection: Connection) -> list[LimitProposal]:
        with reports.snapshot(connection):
            return doubtful_limits(connection, versions.domains_in_force(connection), labels)

    return context.read_figure("doubts", "Judging the limits", find, shared.labels_stamp(context))


def _commonest_extensions(status: Status) -> list[str]:
    pages = sum((Counter(each.extensions) for each in status.domains), Counter[str]())
    return [name for name, _ in pages.most_common(_EXTENSIONS)]


def _history(crawl_state: workbench.CrawlState, share: float, connection: Connection) -> History | None:
    parts = min(_STRETCHES, max(crawl_state.pages // _SHORTEST_STRETCH, 4))
    with reports.snapshot(connection):
        series, limits = workbench.series(connection, parts, share), reports.limits(connection)
        reach = workbench.reach(connection)
    if not series:
        return None
    stretches = next(iter(series.values()))
    ends = list(itertools.accumulate(each.pages for each in stretches))
    xs = [100 * (end - ends[0]) / (ends[-1] - ends[0]) if ends[1:] else 50.0 for end in ends]
    marked = sorted({0, len(xs) // 2, len(xs) - 1})
    ticks = [charts.Tick(round(xs[place], 2), moment(stretches[place].until)) for place in marked]
    harvest = {name: [each.harvest_rate for each in own] for name, own in series.items()}
    # In limits, so that domains of different scales share an axis.
    means = {name: [each.mean_rel_val / (abs(limits[name]) or 1) for each in own] for name, own in series.items()}
    return History(
        charts.lines(xs, harvest, ticks, lambda value: f"{value * 100:g}%"),
        charts.lines(xs, means, ticks, lambda value: f"{value:g}×"),
        max(1, round(crawl_state.pages / len(xs))),
        ends[-1] if share < 1 else None,
        _yields(reach, lambda row: row.depth),
        max((row.depth for row in reach), default=0),
        _yields((row for row in reach if row.depth), lambda row: row.parent_level),
    )


def _yields(rows: Iterable[workbench.Reach], key: Callable[[workbench.Reach], int]) -> list[Yield]:
    pages, relevant = Counter[int](), Counter[int]()
    for row in rows:
        pages[min(key(row), _MOST_BARS)] += row.pages
        relevant[min(key(row), _MOST_BARS)] += row.relevant
    return [
        Yield(f"{each}+" if each == _MOST_BARS else str(each), pages[each], relevant[each]) for each in sorted(pages)
    ]


@router.post("/start")
def start(context: Context) -> Response:
    more, tried = context.value("more"), context.crawl_state.tried
    flags = [f"--{flag}" for flag in _FLAGS if context.value(flag)]

    def work() -> Done:
        with beside("more"):
            max_pages = tried + whole_number(more, 1, 10**9) if more else None
        context.refuse_during_a_crawl()
        context.app.crawls.start(max_pages, flags)
        return Done("")

    return context.act("Starting the crawl", context.link("/monitor"), work)


@router.post("/stop")
def stop(context: Context) -> Response:
    def work() -> Done:
        if not context.app.crawls.stop():
            context.refuse_during_a_crawl()
        return Done("")

    return context.act("Stopping the crawl", context.link("/monitor"), work, changes=False)


@router.post("/retrain")
def retrain_ranker(context: Context) -> Response:
    guide, crawls, edited = bool(context.value("guide")), context.app.crawls, context.edited

    def train(name: str) -> Classification:
        cancelling.check()
        report(f"Training the classifier of {name}.")
        return classify(context.workspace, name, top=0)

    def work() -> Done:
        crawls.check_can_resume(edited)
        results = retrain(context.folder, train, guide=guide)
        trained = ", ".join(name for name, each in results.items() if isinstance(each, Classification))
        report("Restarting the crawl.")
        with crawls.paused() as pause:
            pass
        when = "The crawl was restarted, and relearns" if pause.resumes else "The next crawl to start will relearn"
        what = f"Trained the classifier of {trained}" if trained else "No classifier could be trained (see why below)"
        context.app.trained = results
        return Done(f"{what}. {when} from the latest pages.")

    return context.act("Retraining the link ranker", context.link("/monitor"), work)
