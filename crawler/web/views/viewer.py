"""Has the browser run the scripts of a few pages, or lay them out with their style sheets alone."""

import asyncio
import json
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from importlib import resources
from typing import TYPE_CHECKING, TypeVar

from crawler.core import urls
from crawler.core.boxes import Box, DrawnLine, Frame, PageView
from crawler.core.errors import CrawlError, InputError
from crawler.inputs.settings import Settings
from crawler.web.batch_fetcher import FetchPart
from crawler.web.extract.tree import markup
from crawler.web.fetch.browser import Browser, Fetch, RenderError
from crawler.web.fetch.client import FetchError, user_agent
from crawler.web.fetch.content_coding import BodyError
from crawler.web.fetch.cookies import Cookies
from crawler.web.fetch.responses import Response
from crawler.web.views.line_marks import marked_markup

if TYPE_CHECKING:
    from playwright import async_api as playwright

FILE_URL = "http://file.invalid/"  # stands for a local file, which may request nothing
WIDTH, MAX_HEIGHT = 1_280, 16_000  # of a picture, in pixels

_WINDOW_HEIGHT = 900
_IS_SHARED = re.compile("css|script", re.IGNORECASE)  # by media type


_Seen = TypeVar("_Seen")
Outcome = tuple[_Seen, str | None] | RenderError
"""What the browser made of a page and what it had to do without, or why it made nothing."""


async def render_pages(
    pages: Sequence[Response], settings: Settings, fetch: FetchPart | None
) -> list[Outcome[Response]]:
    """Each HTML page as its scripts leave it."""

    async def render(browser: Browser, page: Response, fetch: Fetch) -> tuple[Response, str | None]:
        rendered = await browser.render(page, fetch)
        tree = markup.parse(rendered.markup)
        for fallback in tree.select("noscript"):  # or a layout, which runs no script, would show it
            fallback.extract()
        return _with_markup(page, tree.html), rendered.remark

    return await _in_browser(pages, settings, fetch, render, "a script or its data")


async def view_pages(pages: Sequence[Response], settings: Settings, fetch: FetchPart | None) -> list[Outcome[PageView]]:
    async def view(browser: Browser, page: Response, fetch: Fetch) -> tuple[PageView, str | None]:
        marked = await asyncio.to_thread(lambda: marked_markup(page.decompressed(), page.header("content-type")))
        return await browser.look(_with_markup(page, marked), fetch, (WIDTH, _WINDOW_HEIGHT), _measure)

    return await _in_browser(pages, settings, fetch, view, "a style sheet")


async def _in_browser(
    pages: Sequence[Response],
    settings: Settings,
    fetch: FetchPart | None,
    work: Callable[[Browser, Response, Fetch], Awaitable[tuple[_Seen, str | None]]],
    part: str,
) -> list[Outcome[_Seen]]:
    shared: dict[str, Response] = {}  # the pages of a site have the same scripts and style sheets
    locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def show(page: Response) -> Outcome[_Seen]:
        missing: list[str] = []
        (cookies := Cookies()).keep(page)

        async def fetch_part(url: str, headers: Mapping[str, str], _: bool) -> Response | None:
            if fetch is None or page.url == FILE_URL:
                return None
            try:
                async with locks[url]:
                    response = shared.get(url) or await fetch(url, {**headers, **cookies.headers(url)})
                    if _IS_SHARED.search(response.header("content-type")):
                        shared[url] = response
            except FetchError as error:
                missing.append(f"{part} from {urls.host_of(url)} was not loaded: {error}")
                return None
            return response

        try:
            found, remark = await work(browser, page, fetch_part)
        except (RenderError, BodyError) as error:
            return RenderError(str(error))
        except CrawlError:
            return RenderError("the browser failed")
        return found, remark or min(missing, default=None)

    async with Browser(settings.render, user_agent(settings.fetch)) as browser:
        try:
            await browser.start()
        except (CrawlError, InputError, ImportError, OSError):
            return [RenderError("the browser did not start") for _ in pages]
        return await asyncio.gather(*map(show, pages))


def _with_markup(page: Response, text: str) -> Response:
    headers = ((b"content-type", b"text/html; charset=utf-8"),)
    return replace(page, status=200, raw_headers=headers, body=text.encode(errors="replace"))


async def _measure(page: "playwright.Page") -> PageView:
    found = json.loads(await page.evaluate(resources.files(__package__).joinpath("measure.js").read_text()))
    height = min(found["height"], MAX_HEIGHT)
    picture = await page.screenshot(
        type="jpeg",
        quality=80,
        full_page=True,
        clip={"x": found["left"], "y": 0, "width": WIDTH, "height": height},
        timeout=0,
    )
    lines = [DrawnLine(number, Box(*box), *rest) for number, box, *rest in found["lines"]]
    frames = [Frame(first, last, Box(*box), *rest) for first, last, box, *rest in found["frames"]]
    return PageView(lines, frames, picture, WIDTH, height)
