"""Has the browser lay out a few pages, with their style sheets but without their scripts, images or fonts."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import resources
from typing import TYPE_CHECKING

from crawler.core import urls
from crawler.core.boxes import Box, DrawnLine, Frame, PageView
from crawler.core.errors import CrawlError
from crawler.inputs.settings import Settings
from crawler.web.batch_fetcher import FetchPart
from crawler.web.fetch.browser import Browser, RenderError
from crawler.web.fetch.client import FetchError, user_agent
from crawler.web.fetch.content_coding import BodyError
from crawler.web.fetch.responses import Response
from crawler.web.views.line_marks import marked_markup

if TYPE_CHECKING:
    from playwright import async_api as playwright

FILE_URL = "http://file.invalid/"  # stands for a local file, which may request nothing
WIDTH, MAX_HEIGHT = 1_280, 16_000  # of a picture, in pixels

_WINDOW_HEIGHT = 900


async def view_pages(
    pages: Sequence[Response], settings: Settings, fetch: FetchPart | None = None
) -> list[PageView | RenderError]:
    """Each HTML page's view, or why it has none."""
    sheets: dict[str, Response] = {}  # the pages of a site share them

    async def view(page: Response) -> PageView | RenderError:
        missing: list[str] = []

        async def fetch_sheet(url: str, headers: Mapping[str, str], _: bool) -> Response | None:
            if fetch is None or page.url == FILE_URL:
                return None
            try:
                if url not in sheets:
                    sheets[url] = await fetch(url, headers)
            except FetchError as error:
                missing.append(f"a style sheet of {urls.host_of(url)} was not loaded: {error}")
            return sheets.get(url)

        try:
            marked = await asyncio.to_thread(_marked, page)
            found, remark = await browser.look(marked, fetch_sheet, (WIDTH, _WINDOW_HEIGHT), _measure)
        except (RenderError, BodyError) as error:
            return RenderError(str(error))
        except CrawlError:
            return RenderError("the browser failed")
        return found._replace(remark=remark or min(missing, default=None))

    async with Browser(settings.render, user_agent(settings.fetch)) as browser:
        try:
            await browser.start()
        except (CrawlError, OSError):
            return [RenderError("the browser did not start") for _ in pages]
        return await asyncio.gather(*map(view, pages))


def _marked(page: Response) -> Response:
    body = marked_markup(page.decompressed(), page.header("content-type")).encode(errors="replace")
    return replace(page, status=200, raw_headers=((b"content-type", b"text/html; charset=utf-8"),), body=body)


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
