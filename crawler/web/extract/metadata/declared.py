"""What a page declares about itself: its dates, authors, description, site and canonical URL."""

import functools
import html
import re
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import chain

import turbohtml

from crawler.core import urls
from crawler.core.records import Metadata
from crawler.web.extract.languages import language_tag
from crawler.web.extract.metadata.authors import MAX_FIELD_LENGTH, author_names
from crawler.web.extract.metadata.bylines import Byline, read_byline
from crawler.web.extract.metadata.dates import parse_date
from crawler.web.extract.metadata.json_ld import JsonLd

MAX_DESCRIPTION_LENGTH = 2_000
MAX_SITE_NAME_LENGTH = 200
_MAX_TAGS = 2_000

_MetaTags = dict[str, list[str]]

# Names of <meta> tags, best first, in lower case and with "." for ":", "-" and "_". "dcterms" counts as "dc".
_CITED = ["citation.publication.date", "citation.date", "citation.online.date", "prism.publicationdate"]
_PUBLISHED = """
    article.published.time og.article.published.time dc.issued dc.date.issued sailthru.date article.published published
    dc.date dc.created dc.date.created date
""".split()  # noqa: SIM905
# Publishing systems have many names for it, which all count as "published".
_PUBLISHED_NAME = re.compile(
    r"(?:\w+\.){0,2}(?:(?:pub|publish|published|publication|post|posted|created|creation)\.?(?:date|time|datetime|at|on)"
    r"|date\.?(?:pub|published|posted|created))"
)
_MODIFIED = """
    article.modified.time og.article.modified.time og.updated.time dc.modified dc.date.modified datemodified
    last.modified last.modified.date lastmod revised
""".split()  # noqa: SIM905
_AUTHORS = [
    "citation.authors",
    "dc.creator",
    "dc.creator.personalname",
    "author",
    "parsely.author",
    "sailthru.author",
    "article.author",
    "byl",
]
_DESCRIPTION = ["description", "og.description", "dc.description", "dc.abstract", "twitter.description"]
_SITE_NAME = ["application.name", "citation.journal.title", "dc.publisher"]

_SEPARATORS = str.maketrans(":-_", "...")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_DATED_PATH = re.compile(r"/(\d{4}/\d\d/\d\d)/(?!page/|index\.)[^/?]")
_MARKUP = re.compile(r"</?(?:p|br|a|b|i|em|strong|span|div)(?:\s[^<>]{0,500}+)?/?>")


def read_metadata(tree: turbohtml.Document, base_url: str) -> Metadata:
    """Each field comes from the best source that has it. The tree is left as it is."""
    tags = _meta_tags(tree)
    links = tree.select("link[rel~=canonical i]")[:_MAX_TAGS]
    canonical_url = only_url((link.attr("href") or "" for link in links), base_url) if links else None
    scripts = (script.text for script in tree.select("script[type*='ld+json' i]"))
    linked = JsonLd(scripts, [base_url, canonical_url or base_url])
    language = language_tag(tree.root.attr("lang")) if tree.root else None

    published = _first_date(
        chain(
            _values(tags, _CITED),
            linked.texts("datePublished"),
            _values(tags, _PUBLISHED),
            linked.texts("datePosted", "dateCreated"),
        ),
        language,
    )
    modified = _first_date(chain(linked.texts("dateModified"), _values(tags, _MODIFIED)), language)
    publishers = chain.from_iterable(linked.names("publisher"))
    site_names = chain(_values(tags, ["og.site.name"]), linked.site_names, publishers, _values(tags, _SITE_NAME))
    site_name = _first_text(site_names, MAX_SITE_NAME_LENGTH)
    description = _first_text(chain(_values(tags, _DESCRIPTION), linked.texts("description")), MAX_DESCRIPTION_LENGTH)

    authors = next(filter(None, _declared_authors(tags, linked)), ())
    is_by_site = len(authors) == 1 and authors[0].casefold() in (site_name or "").casefold()
    if not published or not authors or is_by_site:
        title = tree.select_one("title")
        titles = filter(None, [title.text if title else "", *tags.get("og.title", [])[:1]])
        byline = read_byline(tree, titles, language, Byline(published, None, () if is_by_site else authors))
        # Where a byline has only "Updated ...", that is the date under which the page is published.
        published = byline.published or _date_in_url(canonical_url or base_url) or byline.modified
        modified, authors = modified or byline.modified, byline.authors or authors
    if published and modified and modified < published:
        modified = None
    return Metadata(published, modified, authors, description, site_name, canonical_url)


def merged(first: Metadata, second: Metadata) -> Metadata:
    """The first, with its gaps filled from the second."""
    return Metadata._make(own or other for own, other in zip(first, second, strict=True))


def _meta_tags(tree: turbohtml.Document) -> _MetaTags:
    tags: _MetaTags = {}
    for tag in tree.select("meta")[:_MAX_TAGS]:
        name = tag.attr("property") or tag.attr("name") or tag.attr("http-equiv")
        if not name and (name := tag.attr("itemprop")) and not tag.matches("head > meta"):
            continue  # it may be a comment's or a review's
        if name and len(name) < 50 and (content := tag.attr("content")):
            tags.setdefault(_key(name), []).append(content)
    return tags


def _values(tags: _MetaTags, names: Iterable[str]) -> list[str]:
    return [value for name in filter(tags.__contains__, names) for value in tags[name]]


@functools.lru_cache(maxsize=1_000)
def _key(name: str) -> str:
    key = name.strip().lower().translate(_SEPARATORS).replace("dcterms.", "dc.")
    return "published" if _PUBLISHED_NAME.fullmatch(key) and key not in _CITED + _PUBLISHED else key


def _declared_authors(tags: _MetaTags, linked: JsonLd) -> Iterator[tuple[str, ...]]:
    """From each source in turn. Catalogues give one tag to each author."""
    if "citation.author" in tags:
        yield author_names(tags["citation.author"], one_each=True)
    for names in linked.names("author", "creator"):
        yield author_names(_unescaped(name[:MAX_FIELD_LENGTH]) for name in names)
    for name in filter(tags.__contains__, _AUTHORS):
        yield author_names(tags[name], one_each=name.startswith("dc.") and len(tags[name]) > 1)


def _unescaped(text: str) -> str:
    """Templates often escape text twice, and for HTML even in JSON."""
    try:
        return html.unescape(text)
    except ValueError:  # a number of thousands of digits
        return text


def _first_date(values: Iterable[str], language: str | None) -> date | None:
    return next(filter(None, (parse_date(value, language) for value in values)), None)


def _date_in_url(url: str) -> date | None:
    return parse_date(match[1]) if (match := _DATED_PATH.search(url)) else None


def _first_text(values: Iterable[str], limit: int) -> str | None:
    for value in values:
        text = _MARKUP.sub(" ", _unescaped(value[: 4 * limit]))
        if text := " ".join(_UNPRINTABLE.sub("", text).split())[:limit].rstrip():
            return text
    return None


def only_url(references: Iterable[str], base_url: str) -> str | None:
    """None if they disagree."""
    found = {urls.normalise(reference, base_url) for reference in references if reference.strip()} - {None}
    return found.pop() if len(found) == 1 else None
