"""An OpenSearch 1.1 description. It is read by the HTML parser, since real ones are often not well formed."""

import re
from typing import NamedTuple
from urllib.parse import quote

import turbohtml

from crawler.core import urls
from crawler.core.site_requests import is_at_site
from crawler.web.extract.charsets import declared_encoding
from crawler.web.extract.documents import HTML, XHTML, media_type
from crawler.web.extract.tree import markup
from crawler.web.site_search.templates import INDEX, PAGE, TERMS, Template

_START = re.compile(rb"<(?:\w+:)?OpenSearchDescription[\s>]", re.IGNORECASE)
_PARAMETER = re.compile(r"\{([^{}?]*)(\??)\}")
_FEEDS = ("application/rss+xml", "application/atom+xml")
_COUNT = "20"  # results on a page, where the template insists on a number
_UNSET = "OntocrawlUnset"
# Against those of forms, which run from 0 to 5. A feed has no menus, but one that cannot be paged may hold few results.
_PAGED_FEED, _PAGE, _FEED = 7, 6, 1


class Description(NamedTuple):
    templates: list[Template]
    is_closed: bool  # the owner allows no client to request results


def read_description(body: bytes, url: str) -> Description | None:
    """None if the body is not one. Raises BodyError."""
    if not _START.search(body[:4_096]):
        return None
    tree = markup.parse_body(re.sub(rb"(?<=<)(/?)\w+:", rb"\1", body), XHTML)
    named = [declared_encoding(f"charset={each.text.strip()}") for each in tree.select("inputencoding")]
    encoding = "UTF-8" if "UTF-8" in named else next(filter(None, named), "UTF-8")
    templates = [template for each in tree.select("url[template]") if (template := _template(each, encoding, url))]
    return Description(
        templates, any(each.text.strip().lower() == "closed" for each in tree.select("syndicationright"))
    )


def _template(element: turbohtml.Element, encoding: str, url: str) -> Template | None:
    kind, roles = media_type(element.attr("type") or HTML), (element.attr("rel") or "results").split()
    methods = {str(value).lower() for name, value in element.attrs.items() if name.rpartition(":")[2] == "method"}
    if kind not in (HTML, XHTML, *_FEEDS) or "results" not in roles or methods - {"get"}:
        return None
    text = (element.attr("template") or "").strip()
    for child in element.select("param[name][value], parameter[name][value]"):
        name, value = quote(child.attr("name") or ""), child.attr("value") or ""
        if not re.search(f"[?&]{re.escape(name)}=", text):
            is_optional = child.attr("minimum") == "0"
            value = quote(value.replace("}", "?}").replace("??", "?") if is_optional else value, safe="{}?:")
            text += f"{'&' if '?' in _PARAMETER.sub('', text) else '?'}{name}={value}"
    address = _filled(text, encoding)
    target = address and urls.normalise(address, url)
    if not target or TERMS not in target or not is_at_site(target, url):
        return None
    template = Template(target, encoding, _PAGE, _offset(element, "pageoffset"), _offset(element, "indexoffset"))
    return template._replace(merit=_PAGED_FEED if template.has_pages else _FEED) if kind in _FEEDS else template


def _filled(text: str, encoding: str) -> str | None:
    """None if it requires a parameter that we do not know."""
    always = {"searchTerms": TERMS, "startPage": PAGE, "startIndex": INDEX, "inputEncoding": encoding}
    if "{startPage?}" in text and "{startIndex" in text:  # both at once could be taken to add up
        del always["startPage"]
    required = always | {"count": _COUNT, "language": "*", "outputEncoding": "UTF-8"}
    if any(name not in required for name, is_optional in _PARAMETER.findall(text) if not is_optional):
        return None
    text = _PARAMETER.sub(lambda found: (always if found[2] else required).get(found[1], _UNSET), text)
    # The standard allows an empty value, but more servers understand a missing one.
    path, mark, query = text.partition("?")
    kept = [pair for pair in query.split("&") if pair.partition("=")[2] != _UNSET]
    return (path + mark + "&".join(kept)).replace(_UNSET, "")


def _offset(element: turbohtml.Element, name: str) -> int:
    text = (element.attr(name) or "").strip()
    return int(text) if re.fullmatch(r"-?[0-9]{1,9}", text) else 1
