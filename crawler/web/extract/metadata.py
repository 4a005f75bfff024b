"""What a page declares about itself: its dates, authors, description, site and canonical URL."""

import html
import re
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import chain

import turbohtml

from crawler.core import urls
from crawler.core.records import Metadata
from crawler.web.extract.authors import author_names
from crawler.web.extract.bylines import read_byline
from crawler.web.extract.dates import parse_date
from crawler.web.extract.json_ld import JsonLd
from crawler.web.extract.languages import language_tag

MAX_DESCRIPTION_LENGTH = 2_000
MAX_SITE_NAME_LENGTH = 200
_MAX_TAGS = 2_000

# Names of <meta> tags, best first, in lower case and with "." for ":", "-" and "_". "dcterms" counts as "dc".
_CITED = ["citation.publication.date", "citation.date", "citation.online.date", "prism.publicationdate"]
_PUBLISHED = """
    article.published.time og.article.published.time og.published.time dc.issued dc.date.issued datepublished
    parsely.pub.date sailthru.date article.published publish.date publishdate published.date published.time pubdate
    publication.date dc.date dc.created dc.date.created datecreated date
""".split()  # noqa: SIM905
_MODIFIED = """
    article.modified.time og.article.modified.time og.updated.time dc.modified dc.date.modified datemodified
    last.modified last.modified.date lastmod revised
""".split()  # noqa: SIM905
_AUTHORS = ["citation.authors", "author", "parsely.author", "sailthru.author", "article.author", "byl"]
_DESCRIPTION = ["description", "og.description", "dc.description", "dc.abstract", "twitter.description"]
_SITE_NAME = ["application.name", "citation.journal.title", "dc.publisher"]

_SEPARATORS = str.maketrans(":-_", "...")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_DATED_PATH = re.compile(r"/(\d{4}/\d\d/\d\d)/(?!page/|index\.)[^/?]")
_MARKUP = re.compile(r"</?(?:p|br|a|b|i|em|strong|span|div)(?:\s[^<>]{0,500}+)?/?>")


def read_metadata(tree: turbohtml.Document, base_url: str) -> Metadata:
    """Each field comes from the best source that has it. The tree is left as it is."""
    tags = _MetaTags(tree)
    links = tree.select("link[rel~=canonical i]")[:_MAX_TAGS]
    canonical_url = only_url((link.attr("href") or "" for link in links), base_url)
    scripts = (script.text for script in tree.select("script[type*='ld+json' i]"))
    linked = JsonLd(scripts, [base_url, canonical_url or base_url])
    language = language_tag(tree.root.attr("lang")) if tree.root else None

    published = _first_date(
        chain(tags.values(_CITED), linked.texts("datePublished"), tags.values(_PUBLISHED), linked.texts("dateCreated")),
        language,
    )
    modified = _first_date(chain(linked.texts("dateModified"), tags.values(_MODIFIED)), language)
    publishers = chain.from_iterable(linked.names("publisher"))
    site_names = chain(tags.values(["og.site.name"]), linked.site_names, publishers, tags.values(_SITE_NAME))
    site_name = _first_text(site_names, MAX_SITE_NAME_LENGTH)
    description = _first_text(chain(tags.values(_DESCRIPTION), linked.texts("description")), MAX_DESCRIPTION_LENGTH)

    authors = next(filter(None, _declared_authors(tags, linked)), ())
    is_by_site = len(authors) == 1 and authors[0].casefold() in (site_name or "").casefold()
    if not published or not authors or is_by_site:
        title = tree.select_one("title")
        titles = filter(None, [title.text if title else "", next(tags.values(["og.title"]), "")])
        byline = read_byline(tree, titles, language)
        # Where a byline has only "Updated ...", that is the date under which the page is published.
        published = published or byline.published or _date_in_url(canonical_url or base_url) or byline.modified
        modified = modified or byline.modified
        if not authors or is_by_site:
            authors = byline.authors or authors
    if published and modified and modified < published:
        modified = None
    return Metadata(published, modified, authors, description, site_name, canonical_url)


def merged(first: Metadata, second: Metadata) -> Metadata:
    """The first, with its gaps filled from the second."""
    return Metadata._make(own or other for own, other in zip(first, second, strict=True))


class _MetaTags:
    def __init__(self, tree: turbohtml.Document) -> None:
        self._values: dict[str, list[str]] = {}
        for tag in tree.select("meta[content]")[:_MAX_TAGS]:
            name = tag.attr("property") or tag.attr("name") or tag.attr("http-equiv")
            if not name and isinstance(parent := tag.parent, turbohtml.Element) and parent.tag == "head":
                name = tag.attr("itemprop")  # in the body it may be a comment's or a review's
            if name and (content := tag.attr("content")):
                key = name.strip().lower().translate(_SEPARATORS).replace("dcterms.", "dc.")
                self._values.setdefault(key, []).append(content)

    def values(self, names: Iterable[str]) -> Iterator[str]:
        for name in filter(self._values.__contains__, names):
            yield from self._values[name]


def _declared_authors(tags: _MetaTags, linked: JsonLd) -> Iterator[tuple[str, ...]]:
    yield author_names(tags.values(["citation.author"]), one_each=True)
    for names in linked.names("author", "creator"):
        yield author_names(html.unescape(name[:5_000]) for name in names)
    yield author_names(tags.values(["dc.creator", "dc.creator.personalname"]), one_each=True)
    for name in _AUTHORS:
        yield author_names(tags.values([name]))


def _first_date(values: Iterable[str], language: str | None) -> date | None:
    return next(filter(None, (parse_date(value, language) for value in values)), None)


def _date_in_url(url: str) -> date | None:
    return parse_date(match[1]) if (match := _DATED_PATH.search(url)) else None


def _first_text(values: Iterable[str], limit: int) -> str | None:
    for value in values:
        text = _MARKUP.sub(" ", html.unescape(value[: 4 * limit]))  # templates often escape twice
        if text := " ".join(_UNPRINTABLE.sub("", text).split())[:limit].rstrip():
            return text
    return None


def only_url(references: Iterable[str], base_url: str) -> str | None:
    """None if they disagree."""
    found = {urls.normalise(reference, base_url) for reference in references if reference.strip()} - {None}
    return found.pop() if len(found) == 1 else None
