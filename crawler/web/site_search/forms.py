"""The search boxes of a page, and the links that may lead to one."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import urlencode

import turbohtml

from crawler.core import urls
from crawler.core.site_requests import is_at_site
from crawler.web.extract.charsets import declared_encoding
from crawler.web.extract.html import read_tree
from crawler.web.extract.tree.links import codec_of
from crawler.web.site_search.templates import QUERY_FIELDS, SEARCH_WORD, TERMS, Template

_MOST_FORMS, _MOST_DESCRIPTIONS, _MOST_LEADS = 50, 3, 10
_OTHER_PURPOSE = re.compile(
    r"(?<![a-z])(?:e-?mail|mail|newsletter|(?:un)?subscri|abonn|log.?[io]n|sign.?(?:in|up|on)|anmeld|regist(?:er|ration)\b"
    r"|user(?:.?name|.?id)?\b|passw|comment|feedback|contact|coupon|voucher|cart\b|basket|donat|captcha|token|otp\b"
    r"|zip|post.?code|phone|quantity|qty\b)",
    re.IGNORECASE,
)
_COLLECTION_WORD = re.compile(r"[ck]atalog|catálog|collection|archiv|database|library|discover|browse", re.IGNORECASE)
_NOT_A_PAGE = re.compile(r"\.(?:pdf|docx?|zip|jpe?g|png|gif|xml|rss)$|log.?(?:in|out|off)|sign.?(?:in|out|up)", re.I)
_NOT_TYPED = frozenset({"hidden", "checkbox", "radio", "submit", "image", "reset", "button"})
_OPTIONAL = frozenset({"number", "date", "month", "range"})  # such as a year, which may stay empty
_FIELD_LABELS, _FORM_LABELS = ("name", "id", "placeholder", "aria-label", "title"), ("id", "class", "name", "role")


def base_of(tree: turbohtml.Document, url: str) -> str:
    base = tree.select_one("base[href]")
    return (base is not None and urls.normalise(base.attr("href") or "", url)) or url


def search_forms(tree: turbohtml.Document, url: str) -> list[Template]:
    """The GET forms with one field for a query. With no sign of being a search, merit is 0. Rearranges the tree."""
    forms = tree.select("form")[:_MOST_FORMS]
    for form in forms:
        _gather_fields(form, tree)
    return list(dict.fromkeys(filter(None, (_template(form, tree, url) for form in forms))))


def _gather_fields(form: turbohtml.Element, tree: turbohtml.Document) -> None:
    """Moves into the form those of its fields that stand outside it."""
    name, table = form.attr("id"), form.closest("table")
    fields = [each for each in tree.select(":is(input, select, button)[form]") if each.attr("form") == name]
    if table is not None and form.matches(":is(table, tbody, tr) > :empty") and len(table.select("form")) == 1:
        fields += table.select("input, select, textarea, button")  # a parser closes a form between rows at once
    for field in fields:
        form.append(field.extract())


def _template(form: turbohtml.Element, tree: turbohtml.Document, url: str) -> Template | None:
    typed = [
        each for each in form.select("input[name]:not([disabled])") if _type_of(each) not in _NOT_TYPED | _OPTIONAL
    ]
    if len(typed) > 1:  # the others are filters, such as an author, and stay empty
        if any(each.matches("[required], [type=email i]") and not _is_for_query(each) for each in typed):
            return None
        if any(_OTHER_PURPOSE.search(each.attr("name") or "") for each in typed):
            return None
        typed = list(filter(_is_for_query, typed))
    if len(typed) != 1 or _type_of(field := typed[0]) not in ("text", "search") or not field.attr("name"):
        return None
    if form.select("textarea, input[type=password i]"):
        return None
    buttons = form.select("input[type=submit i], button:not([type]), button[type=submit i]")
    button = max(buttons, key=lambda each: bool(SEARCH_WORD.search(_caption(each))), default=None)
    method, action = (_overridden(form, button, name) for name in ("method", "action"))
    target = urls.normalise(action, base_of(tree, url)) if action else url
    if method.lower() in ("post", "dialog") or target is None or not is_at_site(target, url):
        return None

    name, path = field.attr("name") or "", target.partition("?")[0].removeprefix(urls.origin_of(target))
    of_field, of_form = _labels(field, _FIELD_LABELS), f"{_labels(form, _FORM_LABELS)} {path * bool(action)}"
    of_button = "" if button is None else _caption(button)
    merit = (
        (_type_of(field) == "search" or form.closest("search, [role=search]") is not None)
        + (name.lower() in QUERY_FIELDS)
        + sum(bool(SEARCH_WORD.search(each)) for each in (of_field, of_form, of_button))
    )
    # "Search the mail archive" is a search, but a field named email is not, whatever surrounds it.
    doubted = name if merit > 1 else f"{of_field} {of_form} {of_button}"
    if _OTHER_PURPOSE.search(doubted) or (action and _OTHER_PURPOSE.search(path) and not SEARCH_WORD.search(path)):
        return None

    values = [(key, TERMS if key == name else value) for key, value in form.form_data()]
    if button is not None and (key := button.attr("name")):  # some sites answer only if it has been pressed
        values.append((key, button.attr("value") or ""))
    accepted = (declared_encoding(f"charset={each}") for each in re.split(r"[\s,]+", _labels(form, ["accept-charset"])))
    encoding = next(filter(None, accepted), tree.encoding)
    query = urlencode(values, encoding=codec_of(encoding) or "utf-8", errors="xmlcharrefreplace")
    template = urls.normalise(f"{target.partition('?')[0]}?{query}")
    return Template(template, encoding, merit) if template and TERMS in template else None


def _is_for_query(field: turbohtml.Element) -> bool:
    return (field.attr("name") or "").lower() in QUERY_FIELDS


def _caption(button: turbohtml.Element) -> str:
    return f"{button.attr('value') or ''} {button.text}"


def _type_of(field: turbohtml.Element) -> str:
    return (field.attr("type") or "text").strip().lower()


def _overridden(form: turbohtml.Element, button: turbohtml.Element | None, name: str) -> str:
    return ((button is not None and button.attr(f"form{name}")) or form.attr(name) or "").strip()


def _labels(element: turbohtml.Element, names: Iterable[str]) -> str:
    return " ".join(filter(None, map(element.attr, names)))


def descriptions(tree: turbohtml.Document, url: str) -> list[str]:
    """The addresses of the OpenSearch descriptions that the page names."""
    links = tree.select("link[rel~=search i][type*=opensearchdescription i]")
    return list(dict.fromkeys(target for _, target in _at_site(links, tree, url)))[:_MOST_DESCRIPTIONS]


def leads(tree: turbohtml.Document, url: str) -> list[str]:
    """The site's pages that are likeliest to hold its search box, the best first. Rearranges the tree."""
    promise: dict[str, int] = {}
    for link, target in _at_site(tree.select("a[href], link[rel~=search i]:not([type*=xml i])"), tree, url):
        words = f"{_labels(link, ('href', 'rel', 'title', 'aria-label'))} {link.text[:200]}"
        if target != url and not _NOT_A_PAGE.search(target.removeprefix(urls.origin_of(target))):
            own = 2 if SEARCH_WORD.search(words) else bool(_COLLECTION_WORD.search(words))
            promise[target] = max(own, promise.get(target, 0))
    # A page with no links may be a frameset, or send its reader on.
    promise = promise or {link.url: 0 for link in read_tree(tree, url).links if is_at_site(link.url, url)}
    return sorted(promise, key=lambda target: -promise[target])[:_MOST_LEADS]


def _at_site(
    links: list[turbohtml.Element], tree: turbohtml.Document, url: str
) -> Iterator[tuple[turbohtml.Element, str]]:
    base = base_of(tree, url)
    for link in links:
        if (target := urls.normalise(link.attr("href") or "", base)) and is_at_site(target, url):
            yield link, target
