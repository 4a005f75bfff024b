"""The curator's settings: contact, budget, reach, hosts, site search, delay, proxy, rendering and responses."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from fastapi import APIRouter
from starlette.responses import Response

from crawler.core import urls
from crawler.core.errors import InputError
from crawler.inputs.settings import (
    MOST_PAGES,
    MOST_RESULT_PAGES,
    Settings,
    checked_settings,
    read_settings,
    without_login,
)
from crawler.inputs.settings_editor import editing_settings
from crawler.workbench.forms import Problems, whole_number
from crawler.workbench.jobs import Done
from crawler.workbench.rendering import exact
from crawler.workbench.request_context import Context, RequestContext
from crawler.workbench.running_crawl import restarter

router = APIRouter(prefix="/setup/settings")

_LONGEST_DELAY = 86_400


def _contact(text: str) -> str:
    is_mail = re.fullmatch(r"[^@\s]+@[^@\s]+\.[^@\s]+", text)
    if text and not is_mail and not urls.unmistakable(text) and not ("://" in text and urls.normalise(text)):
        raise InputError("Give a mail address or a web page, such as crawl@example.org.")
    return text


def _seconds(text: str) -> float:
    if not re.fullmatch(r"[0-9]+[.,]?[0-9]*|[.,][0-9]+", text) or float(text.replace(",", ".")) > _LONGEST_DELAY:
        raise InputError(f"Give a number of seconds from 0 to {_LONGEST_DELAY:,}, such as 1 or 0.5.")
    return float(text.replace(",", "."))


def _names(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, re.split(r"[\s,;]+", text))))


class _Field(NamedTuple):
    section: str
    key: str
    parse: Callable[[str], object]


_FIELDS = {
    "contact": _Field("fetch", "contact", _contact),
    "budget": _Field("crawl", "max_pages", partial(whole_number, least=1, most=MOST_PAGES)),
    "tolerance": _Field("crawl", "tolerance", partial(whole_number, least=0, most=10**9)),
    "depth": _Field("crawl", "max_depth", partial(whole_number, least=0, most=10**9)),
    "allowed": _Field("crawl", "allow_hosts", _names),
    "denied": _Field("crawl", "deny_hosts", _names),
    "searched": _Field("crawl", "search_hosts", _names),
    "result-pages": _Field("crawl", "max_result_pages", partial(whole_number, least=1, most=MOST_RESULT_PAGES)),
    "delay": _Field("fetch", "delay", _seconds),
    "proxy": _Field("fetch", "proxy", str),
    "rendered": _Field("render", "hosts", _names),
    "responses": _Field("crawl", "keep_responses", bool),
    "render-empty": _Field("render", "empty_pages", bool),
}


def shown_values(settings: Settings) -> dict[str, str]:
    """As each field shows its setting. A proxy's password is never sent to the browser."""

    def text(value: object) -> str:
        if isinstance(value, bool):
            return "on" * value
        if isinstance(value, list):
            return "\n".join(value)
        return exact(value) if isinstance(value, float) else str(value)

    values = {name: text(getattr(getattr(settings, each.section), each.key)) for name, each in _FIELDS.items()}
    return values | {"proxy": without_login(values["proxy"])}


def changed_fields(context: RequestContext, names: Iterable[str]) -> dict[str, str]:
    """Only these are written, so that a page left open undoes no change that was made elsewhere."""
    sent = [name for name in names if context.values(name) or context.values(f"was:{name}")]
    return {
        name: context.value(name)
        for name in sent
        if not context.values(f"was:{name}") or context.value(name) != context.value(f"was:{name}")
    }


def save_fields(context: RequestContext, typed: dict[str, str]) -> None:
    """Writes all of them, or none."""
    problems, values = Problems(), {}
    for name, text in typed.items():
        with problems.of(name):
            values[name] = _checked(_FIELDS[name], text)
    if rendering := [name for name in values if _FIELDS[name].section == "render" and values[name]]:
        with problems.of(rendering[0]):
            _check_can_render(read_settings(context.folder))
    problems.check()
    with editing_settings(context.folder) as document:
        for name, value in values.items():
            document.setdefault(_FIELDS[name].section, {})[_FIELDS[name].key] = value


def _checked(field: _Field, text: str) -> object:
    value = field.parse(text)
    try:
        checked_settings({field.section: {field.key: value}}, "")
    except InputError as error:
        raise InputError(str(error).removeprefix(f"[{field.section}] {field.key}")) from None
    return value


def _check_can_render(settings: Settings) -> None:
    from crawler.web.fetch.browser import find_browser  # slow to load

    try:
        find_browser(settings.render)
    except InputError:
        raise InputError(
            "Rendering needs Playwright and Chromium, and this machine lacks one of them. "
            "Ask whoever installed Ontocrawl to add them."
        ) from None


@router.get("")
def settings_page(context: Context) -> Response:
    return context.render("settings.html", values=shown_values(context.settings))


@router.post("")
def save(context: Context) -> Response:
    typed, restart = changed_fields(context, _FIELDS), restarter(context)

    def work() -> Done:
        if not typed:
            return Done("Nothing was edited.")
        save_fields(context, typed)
        return Done(f"Saved.{restart() or ' The next crawl goes by these settings.'}")

    return context.act("Saving the settings", context.link("/setup/settings"), work)
