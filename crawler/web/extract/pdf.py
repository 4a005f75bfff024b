"""A PDF as a Document. PDFium runs in a child process, since it is not safe in threads and has no limits."""

import re

from crawler.core import urls
from crawler.core.records import Document, Link
from crawler.web.extract.files.child_process import ask_child
from crawler.web.extract.files.properties import metadata_of, tidy
from crawler.web.extract.languages import language_tag
from crawler.web.extract.limits import within_limits
from crawler.web.fetch.content_coding import BodyError

MAX_PAGES = 5_000
MAX_CHARACTERS = 10_000_000  # of text, and again of links
MAX_MEMORY = 1 << 30
MAX_SECONDS = 30  # of CPU time

# PDFium puts U+FFFE or U+0002 for most hyphens at a line's end.
_BROKEN_WORD = re.compile(r"\b(\w++)(?:[\ufffe\x02]\n?|[-\u00ad\u2010]\n)(?=(\w+))")
_WORD = re.compile(r"\w+(?:-\w+)?")


def read_pdf(body: bytes, url: str) -> Document:
    """Raises BodyError. Safe in a thread, which then waits without holding the interpreter."""
    limits = (MAX_MEMORY, MAX_SECONDS, MAX_PAGES, MAX_CHARACTERS)
    answer = ask_child("crawler.web.extract.files.pdf_process", "PDF", body, *limits)
    whole = " ".join(paragraph for paragraphs, _ in answer["pages"] for paragraph, _ in paragraphs)
    vocabulary = set(_WORD.findall(_BROKEN_WORD.sub("_", whole).lower()))
    pages, links, are_running = [], [], []
    offset = 0
    for paragraphs, annotations in answer["pages"]:
        lines = [(line, is_running) for each, is_running in paragraphs if (line := tidy(_rejoin(each, vocabulary)))]
        text = "\n".join(line for line, _ in lines)
        are_running += [is_running for _, is_running in lines]
        for reference, anchor in annotations:
            if target := urls.normalise(reference, url):
                anchor = tidy(anchor)
                start = text.find(anchor) if anchor else -1
                span = (offset + start, offset + start + len(anchor)) if start >= 0 else (0, 0)
                links.append(Link(target, *span))
        if text:
            pages.append(text)
            offset += len(text) + 1
    if not any(character.isalnum() for page in pages for character in page):
        raise BodyError("PDF has no text; it may be a scan")
    document = Document(
        title=tidy(answer["properties"]["title"]),
        text="\n".join(pages),
        boilerplate=frozenset(number for number, is_running in enumerate(are_running) if is_running),
        links=links,
        language=language_tag(answer["language"]),
        metadata=metadata_of(answer["properties"]),
    )
    return within_limits(document, (reference for _, annotations in answer["pages"] for reference, _ in annotations))


def _rejoin(paragraph: str, vocabulary: set[str]) -> str:
    """Closes "crick-et", but keeps the hyphen of "wicket-keeper" where the rest of the document speaks for it."""

    def one(match: re.Match[str]) -> str:
        head, tail = match[1].lower(), match[2].lower()
        is_compound = head + tail not in vocabulary and (
            f"{head}-{tail}" in vocabulary
            or (min(len(head), len(tail)) > 3 and head in vocabulary and tail in vocabulary)
            or (match[2][0].isupper() and not match[1].isupper())
            or not (head[-1].isalpha() and tail[0].isalpha())
        )
        return match[1] + "-" * is_compound

    return _BROKEN_WORD.sub(one, paragraph)
