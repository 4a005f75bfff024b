"""The repository as pictures: the map, its topics, the RPaT and the RPaG."""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

from fastapi import APIRouter
from starlette.responses import Response

from crawler.commands.report.analyse import topics
from crawler.core.errors import InputError
from crawler.core.messages import count
from crawler.core.results import Rows
from crawler.store.repository import analyses
from crawler.workbench import pictures
from crawler.workbench.bulk_labels import label_all
from crawler.workbench.forms import Shown, beside
from crawler.workbench.jobs import Done, Figure
from crawler.workbench.request_context import Context, RequestContext

router = APIRouter(prefix="/explore")

_POINTS = 1_500
_TAGS = 30
_POLL = 5  # seconds, so that an open picture hears of a crawl or a `forget` begun elsewhere
_TREE_SIZES = (40, 100, 300)
_CIRCLE_SIZES = (48, 24, 96)


class Landscape(NamedTuple):
    topics: Rows
    points: Rows  # with x and y in percent


class Tagged(NamedTuple):
    tag: str
    pages: int
    key: str  # of their selection


def _landscape(context: RequestContext) -> Figure:
    name = context.domain

    def work() -> Landscape:
        found = topics(context.workspace, name)
        points = context.app.read(lambda connection: analyses.map_points(connection, name, _POINTS))
        for axis in "xy" if points else "":
            for point, place in zip(points, pictures.spread([point[axis] for point in points]), strict=True):
                point[axis] = place
        return Landscape(found, points)

    return context.figure(("topics", name), "Finding the topics", work)


def _topic_keys(context: RequestContext, landscape: Figure) -> dict[int, str]:
    """The selection of each topic's pages."""
    found = landscape.value or Landscape(Rows([]), Rows([]))
    numbers = [row["topic"] for row in found.topics]
    return {n: context.app.selections.keep(point for point in found.points if point["topic"] == n) for n in numbers}


def _tags_by_url(context: RequestContext) -> dict[str, list[str]]:
    tags = defaultdict[str, set[str]](set)
    for label in context.labels:
        if label.domain in ("", context.domain):
            tags[label.url].update(label.tags)
    return {url: sorted(own) for url, own in tags.items()}


def _commonest_tags(context: RequestContext, points: Rows, tags: dict[str, list[str]]) -> list[Tagged]:
    groups = defaultdict(list)
    for point in points:
        for tag in tags.get(point["url"], []):
            groups[tag].append(point)
    commonest = sorted(groups, key=lambda tag: (-len(groups[tag]), tag))[:_TAGS]
    return [Tagged(tag, len(groups[tag]), context.app.selections.keep(groups[tag])) for tag in commonest]


@router.get("/topics")
def topic_list(context: Context) -> Response:
    landscape = _landscape(context)
    return context.render("topics.html", landscape=landscape, topic_keys=_topic_keys(context, landscape), poll=_POLL)


@router.get("/map")
def page_map(context: Context) -> Response:
    landscape, tags, key = _landscape(context), _tags_by_url(context), context.value("selection")
    points = landscape.value.points if landscape.value else Rows([])
    topic_keys, tagged = _topic_keys(context, landscape), _commonest_tags(context, points, tags)
    selected = context.app.selections.get(key)
    if refused := Shown(context.job).typed.get("url"):
        titles = {point["url"]: point["title"] for point in points}
        selected = {url: titles.get(url, "") for url in refused}
    return context.render(
        "map.html",
        landscape=landscape,
        said=context.verdicts,
        tags=tags,
        topic_keys=topic_keys,
        tagged=tagged,
        selected=selected or {},
        is_selection_lost=bool(key) and selected is None,
        undoable=context.app.actions.undoable(context.link("/explore/map")),
        poll=_POLL,
    )


@router.post("/map")
def label_selection(context: Context) -> Response:
    name, urls, mark, tag = context.domain, context.values("url"), context.value("mark"), context.value("tag")
    verdict = {"relevant": True, "irrelevant": False}.get(mark)

    def work() -> Done:
        if not urls:
            raise InputError("Select some pages first: drag across the map, or choose a topic.")
        with beside("tag"):
            if verdict is None and not tag.strip(",; "):
                raise InputError("Give a tag.")
            undo = label_all(context.workspace, urls, name, verdict, [tag])
        pages = count(len(urls), "page")
        return Done(f"Tagged {pages} as {tag}." if verdict is None else f"Labelled {pages} {mark}.", undo=undo)

    return context.act("Labelling the selection", context.link("/explore/map"), work)


@router.get("/tree")
def tree(context: Context) -> Response:
    name, size = context.domain, context.choice("size", _TREE_SIZES)
    draw = partial(pictures.tree, domain=name, most=size)
    figure = context.read_figure(("tree", name, size), "Drawing the tree", draw)
    return context.render("tree.html", tree=figure, size=size, sizes=_TREE_SIZES, poll=_POLL)


@router.get("/graph")
def graph(context: Context) -> Response:
    size, only = context.choice("size", _CIRCLE_SIZES), context.value("only")
    names = [only] if only in context.domains else context.domains
    draw = partial(pictures.circle, domains=names, most=size)
    figure = context.read_figure(("graph", *names, size), "Drawing the graph", draw)
    return context.render(
        "graph.html", graph=figure, size=size, sizes=sorted(_CIRCLE_SIZES), radius=pictures.RADIUS, poll=_POLL
    )
