"""A PDF as a Document.

PDFium runs in a child process: a few kilobytes can unpack to gigabytes inside it, where nothing but a cap on the
process can stop them, and it is not safe in threads.
"""

import json
import os
import re
import signal
import subprocess
import sys
from typing import Any

from crawler.core import urls
from crawler.core.records import Document, Link
from crawler.web.extract.languages import language_tag
from crawler.web.extract.limits import within_limits
from crawler.web.fetch.content_coding import BodyError

MAX_PAGES = 5_000
MAX_CHARACTERS = 10_000_000  # of text, and again of links
MAX_MEMORY = 1 << 30
MAX_SECONDS = 30  # of CPU time

_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ufffe\uffff]")
# PDFium puts U+FFFE or U+0002 for most hyphens at a line's end.
_BROKEN_WORD = re.compile(r"\b(\w++)(?:[\ufffe\x02]\n?|[-\u00ad\u2010]\n)(?=(\w+))")
_WORD = re.compile(r"\w+(?:-\w+)?")


def read_pdf(body: bytes, url: str) -> Document:
    """Raises BodyError. Safe in a thread, which then waits without holding the interpreter."""
    answer = _ask_child(body)
    if "refusal" in answer:
        raise BodyError(answer["refusal"])
    whole = " ".join(paragraph for paragraphs, _ in answer["pages"] for paragraph in paragraphs)
    vocabulary = set(_WORD.findall(_BROKEN_WORD.sub("_", whole).lower()))
    pages, links = [], []
    offset = 0
    for paragraphs, annotations in answer["pages"]:
        text = "\n".join(filter(None, (_tidy(_rejoin(paragraph, vocabulary)) for paragraph in paragraphs)))
        for reference, anchor in annotations:
            if target := urls.normalise(reference, url):
                anchor = _tidy(anchor)
                start = text.find(anchor) if anchor else -1
                span = (offset + start, offset + start + len(anchor)) if start >= 0 else (0, 0)
                links.append(Link(target, *span))
        if text:
            pages.append(text)
            offset += len(text) + 1
    if not any(character.isalnum() for page in pages for character in page):
        raise BodyError("PDF has no text; it may be a scan")
    document = Document(
        _tidy(answer["title"]), "\n".join(pages), links=links, language=language_tag(answer["language"])
    )
    return within_limits(document, (reference for _, annotations in answer["pages"] for reference, _ in annotations))


def _ask_child(body: bytes) -> dict[str, Any]:
    limits = (MAX_PAGES, MAX_CHARACTERS, MAX_MEMORY, MAX_SECONDS)
    child = subprocess.run(
        [sys.executable, "-P", "-m", "crawler.web.extract.pdf_process", *map(str, limits)],
        input=body,
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        start_new_session=True,  # or Ctrl-C would kill it, and the PDF would take the blame
        check=False,
    )
    if child.returncode == -signal.SIGXCPU:
        raise BodyError(f"PDF takes more than {MAX_SECONDS} s to read")
    if child.returncode < 0 or b"MemoryError" in child.stderr:  # PDFium aborts when memory runs out
        raise BodyError(f"PDF is broken or needs more than {MAX_MEMORY >> 20:,} MiB of memory")
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise BodyError(f"PDF could not be read: {_tidy(cause)[:200]}")
    answer: dict[str, Any] = json.loads(child.stdout)
    return answer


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


def _tidy(text: str) -> str:
    return " ".join(_CONTROLS.sub(" ", text).split())
