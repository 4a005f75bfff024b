"""What a WARC record holds: a capture, which is a response to a URL at some time, or something that bears on one."""

import contextlib
import re
import zlib
from dataclasses import replace
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from crawler.core import urls
from crawler.web.archives.digests import is_garbled
from crawler.web.archives.records import HEAD_END, START_BYTES, Damage, Record
from crawler.web.extract import documents
from crawler.web.extract.interstitials import interstitial_redirect
from crawler.web.fetch.content_coding import MAX_BODY_BYTES, TOO_LARGE, beginning
from crawler.web.fetch.responses import Response

NOT_GET = "answer to a POST or other request that is no GET"

_STATUS = re.compile(rb"\s*+HTTP/[0-9.]++ ++([1-9][0-9]{2})\b", re.IGNORECASE)
_FIELD = re.compile(rb"^([^\s:]++)[ \t]*+:[ \t]*+([^\r\n]*+)", re.MULTILINE)
_FOLD = re.compile(rb"\r?\n[ \t]++")
_CHUNK = re.compile(rb"(?:\r?\n)?([0-9A-Fa-f]{1,16})[ \t]*+(?:;[^\r\n]*+)?\r?\n")
_OTHER_METHOD = re.compile(rb"(?!GET )[A-Z]++ ")
_NO_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_RESERVATION = re.compile(r"[a-z][a-z=-]{0,40}")
_IS_A_PAGE = 1 << 32  # in a precedence


class Entry(NamedTuple):
    """What the choice among captures needs to know of a record, as the columns of pg_temp.archive_record."""

    kind: Literal["page", "redirect", "revisit", "request", "segment"]
    url: str | None = None
    captured_at: datetime | None = None
    precedence: int | None = None  # among a URL's captures of one moment, so that no order of the files decides
    problem: str | None = None  # why its response gives no page
    keys: list[int] | None = None  # by which other records may name it. The first is its id
    wanted: list[int] | None = None  # the keys of the records that it names, the surest first
    target_id: int | None = None
    message: bytes | None = None  # a redirect, a revisit's head or a segment. A page is read from its file again
    is_truncated: bool = False
    segment_number: int | None = None
    total_length: int | None = None  # of all the segments. Only the last has it


def entry_of(record: Record) -> Entry | Damage | None:
    """None for the records that have no part in an import, such as metadata and DNS lookups."""
    kind, given_url = record.field("warc-type").lower(), record.field("warc-target-uri")
    own_id, number = _key(record.field("warc-record-id")), _number(record, "warc-segment-number")
    concurrent = [_key(value) for name, value in record.fields if name == "warc-concurrent-to" and value]
    if kind == "request":
        is_other = _OTHER_METHOD.match(record.block)
        return Entry("request", keys=[own_id] if own_id else [], wanted=concurrent) if is_other else None
    if kind in ("response", "resource", "continuation") and is_garbled(record):  # wget's revisits have a wrong digest
        return Damage("it does not match its digest", given_url)
    if kind == "continuation":
        origin, total = [_key(record.field("warc-segment-origin-id"))], _number(record, "warc-segment-total-length")
        block = None if record.is_too_large else record.block
        return Entry("segment", wanted=origin, message=block, segment_number=number, total_length=total)
    if not kind:
        return Damage("it has no type", given_url)
    if kind not in ("response", "resource", "revisit") or not re.match(r"<?(?:https?:|$)", given_url, re.IGNORECASE):
        return None
    if (url := urls.normalise(given_url.strip("<>"))) is None:
        return Damage("it has no usable URL", given_url) if given_url or kind != "resource" else None
    if (captured_at := _moment(record.field("warc-date"))) is None:
        return Damage("it has no date", url)

    entry = Entry("page", url, captured_at, precedence_of(record), keys=[own_id], wanted=concurrent)
    response = parse_response(url, message_of(record)[:START_BYTES])
    if response is None and kind != "revisit":
        return Damage("it holds no HTTP response", url)
    digest = record.field("warc-payload-digest").rpartition(":")[2]
    if kind == "revisit" and (response is None or response.status == 304 or response.is_success):
        head = replace(response, body=b"").message() if response and response.status != 304 else None
        precedence = _IS_A_PAGE | zlib.crc32(record.block + digest.encode())
        wanted = [*_originals_keys(record, url, digest), *concurrent]
        entry = entry._replace(kind="revisit", precedence=precedence, wanted=wanted, message=head)
    elif response:
        keys = [own_id, _key(url, captured_at.isoformat()), *_digest_keys(url, digest)[: 1 + response.is_success]]
        is_truncated = kind != "revisit" and bool(record.field("warc-truncated") or _stops_short(record, response))
        entry = _judged(entry._replace(keys=keys, is_truncated=is_truncated, segment_number=number), record, response)
    return entry._replace(problem=NOT_GET) if "__wb_method=" in url else entry  # as Webrecorder's tools mark a POST


def precedence_of(page: Record) -> int:
    """A checksum, and higher than any redirect's: a site that sets a cookie may redirect once and then answer."""
    return _IS_A_PAGE | zlib.crc32(page.block)


def _judged(entry: Entry, record: Record, response: Response) -> Entry:
    if response.is_redirect and (target := response.location):
        if problem := "redirect to itself" if target == response.url else interstitial_redirect(response.url, target):
            return entry._replace(problem=problem)
        message = Response(response.url, response.status, ((b"Location", target.encode()),), b"").message()
        precedence, target_id = zlib.crc32(message), urls.hash_of(target)
        return entry._replace(kind="redirect", precedence=precedence, target_id=target_id, message=message)
    if not response.is_success or response.status in (204, 205, 206):
        return entry._replace(problem=f"HTTP {response.status}")
    if response.url == f"{urls.origin_of(response.url)}/robots.txt":
        return entry._replace(problem="robots.txt")
    if not documents.wants_body(response):
        return entry._replace(problem=documents.why_unwanted(response))
    if entry.is_truncated and not response.body:
        return entry._replace(problem="its body is not in the archive")
    return entry._replace(problem=TOO_LARGE) if record.is_too_large else entry


def _stops_short(record: Record, start: Response) -> bool:
    """When a connection drops, wget and others keep what came, and do not say so. `start` is of START_BYTES only."""
    if record.is_too_large or record.field("warc-segment-number"):
        return False
    if "chunked" in start.header("transfer-encoding").lower():
        head_end = HEAD_END.search(record.block)
        return head_end is None or not _without_chunks(record.block[head_end.end() :])[1]
    if _coding(start) and not _NO_TEXT.search(start.body[:1_024]):  # stored decoded, so the length is of something else
        return False
    declared, length = start.header("content-length"), len(start.body) + max(0, len(record.block) - START_BYTES)
    return bool(re.fullmatch(r"[0-9]{1,15}", declared)) and length < int(declared)


def _originals_keys(revisit: Record, url: str, digest: str) -> list[int]:
    keys = [_key(original)] if (original := revisit.field("warc-refers-to")) else []
    first_url = urls.normalise(revisit.field("warc-refers-to-target-uri").strip("<>")) or url
    keys += _digest_keys(first_url, digest)
    if moment := _moment(revisit.field("warc-refers-to-date")):
        keys.append(_key(first_url, moment.isoformat()))
    return keys


def _digest_keys(url: str, digest: str) -> list[int]:
    """Redirects and errors of many URLs have one body, so the second key is only for pages."""
    return [_key(url, digest), _key(digest)] if digest else []


def _key(*parts: str) -> int:
    """0 for a field that is missing."""
    return urls.hash_of(" ".join(parts).strip("<>")) if any(parts) else 0


def _number(record: Record, name: str) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,15}", text := record.field(name)) else None


def _moment(text: str) -> datetime | None:
    """WARC 1.1 allows a year or a month alone."""
    with contextlib.suppress(ValueError):
        moment = datetime.fromisoformat(text + "-01-01"[len(text) - 4 :] if len(text) in (4, 7) else text)
        if 1970 <= moment.year < 9999:
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    return None


def message_of(record: Record) -> bytes:
    """A resource record holds a body alone."""
    if record.field("warc-type").lower() != "resource":
        return record.block
    return b"HTTP/1.1 200\r\nContent-Type: %s\r\n\r\n%s" % (record.field("content-type").encode(), record.block)


def reservations_of(record: Record) -> frozenset[str]:
    """Our own exports pass on those that robots.txt made, which the response does not show."""
    return frozenset(filter(_RESERVATION.fullmatch, record.field("ontocrawl-reservations").split(", ")))


def parse_response(url: str, message: bytes) -> Response | None:
    """As the HTTP client would have given it: without chunks, but in its content coding.

    Not by warcio, which loses the bytes of a header that is not ASCII, and takes a trailer for part of the body.
    """
    start = 0
    while status := _STATUS.match(message, start):
        end = HEAD_END.search(message, status.end(), START_BYTES)
        start = end.end() if end else len(message)
        if int(status[1]) < 200 and end and start < len(message):  # such as 103 Early Hints
            continue
        lines = _FOLD.sub(b" ", message[status.end() : start]).partition(b"\n")[2]
        headers = tuple((name, value.rstrip()) for name, value in _FIELD.findall(lines))
        response = Response(url, int(status[1]), headers, message[start:])
        if "chunked" in response.header("transfer-encoding").lower():
            response = replace(response, body=_without_chunks(response.body)[0])
        return _without_coding(response, response.body) if _is_decoded(response) else response
    return None


def _without_chunks(body: bytes) -> tuple[bytes, bool]:
    """And whether it has its end. Some tools have taken the marks out already, and left the header."""
    chunks, place = [], 0
    while (mark := _CHUNK.match(body, place)) and (size := int(mark[1], 16)):
        place = mark.end() + size
        chunks.append(body[mark.end() : place])
    return (b"".join(chunks), bool(mark)) if mark or chunks else (body, bool(body))


def completed(response: Response, revisit_head: bytes | None, *, is_truncated: bool) -> Response:
    """With a revisit's own headers, and as much of a truncated body as can be decoded."""
    if revisit_head:
        own = Response.from_message(response.url, revisit_head).raw_headers
        names = {name.lower() for name, _ in own} - {b"content-encoding"}  # the body is in the original's coding
        headers = [each for each in own if each[0].lower() in names]
        headers += [each for each in response.raw_headers if each[0].lower() not in names]
        response = replace(response, raw_headers=tuple(headers))
    if is_truncated:
        response = _without_coding(response, beginning(response.body, _coding(response), MAX_BODY_BYTES + 1))
    return response


def _coding(response: Response) -> str:
    return ", ".join(response.headers("content-encoding"))


def _is_decoded(response: Response) -> bool:
    """Tools that record a browser store the body as it was decoded, and some leave the header as it was."""
    start = response.body[:1_024]
    is_readable = start.startswith(b"%PDF-") or not _NO_TEXT.search(start)
    return bool(is_readable and _coding(response) and not beginning(response.body, _coding(response), 1))


def _without_coding(response: Response, body: bytes) -> Response:
    outdated = (b"content-encoding", b"content-length")
    headers = tuple(each for each in response.raw_headers if each[0].lower() not in outdated)
    return Response(response.url, response.status, headers, body)
