"""Dublin Core records, in the oai_dc schema."""

from collections.abc import Iterator, Sequence

from crawler.publish.exports.text import XML_DECLARATION, element, utc_seconds, valid_language
from crawler.store.repository.exports import Description, Snapshot

NAMESPACE = "http://www.openarchives.org/OAI/2.0/oai_dc/"
SCHEMA = "http://www.openarchives.org/OAI/2.0/oai_dc.xsd"

_START = (
    f'<oai_dc:dc xmlns:oai_dc="{NAMESPACE}" xmlns:dc="http://purl.org/dc/elements/1.1/" '
    f'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="{NAMESPACE} {SCHEMA}">'
)
_MAX_TERMS = 10
_ABSTRACT_LENGTH = 300


def lines(snapshot: Snapshot) -> Iterator[str]:
    yield XML_DECLARATION
    yield f'<records tables_version="{snapshot.version}" exported_at="{utc_seconds(snapshot.taken_at)}">\n'
    for page, _ in snapshot.descriptions():
        yield record(page, snapshot.marks(page.url).tags) + "\n"
    yield "</records>\n"


def record(page: Description, tags: Sequence[str] = ()) -> str:
    leading = sorted(page.mentions, key=lambda each: (-each.contribution, each.term))[:_MAX_TERMS]
    subjects = dict.fromkeys([*page.domains, *(each.term for each in leading if each.contribution > 0), *tags])
    declared = page.metadata
    date = declared.published or declared.modified  # catalogues would take the crawl's time for the page's own
    fields = [
        ("title", page.title or page.url),  # catalogues refuse a record without one
        *(("creator", author) for author in declared.authors),
        *(("subject", subject) for subject in subjects),
        ("description", declared.description or _abstract(page)),
        ("publisher", declared.site_name),
        ("date", date.isoformat() if date else None),
        ("type", "Text"),
        ("format", page.content_type),
        ("identifier", page.url),
        ("language", valid_language(page.language)),
        # Not a second identifier: catalogues merge records by those, and a site may give all pages the same one.
        ("relation", None if declared.canonical_url == page.url else declared.canonical_url),
        *(("rights", name) for name in page.reservations),
    ]
    return _START + "".join(element(f"dc:{name}", value) for name, value in fields if value) + "</oai_dc:dc>"


def _abstract(page: Description) -> str:
    """The start of the main text, without a heading that repeats the title."""
    blocks = page.opening.split("\n")
    text = " ".join([block for block in blocks if block != page.title] or blocks)
    if len(text) <= _ABSTRACT_LENGTH:
        return text
    last_space = text.rfind(" ", _ABSTRACT_LENGTH // 2, _ABSTRACT_LENGTH)
    return text[: last_space if last_space > 0 else _ABSTRACT_LENGTH - 1] + "…"
