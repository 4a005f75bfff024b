"""An HTTP response, held as it came."""

import re
import time
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import quote

from crawler.core import urls
from crawler.web.fetch.content_coding import MAX_BODY_BYTES, decompress

MAX_REDIRECTS = 20
LONGEST_WAIT = 86_400.0

_VALIDATOR = re.compile(r"[ -~]{1,500}")


def _one_content_type(values: list[str]) -> str:
    """As in browsers, the last valid one holds, and keeps the charset of an earlier one of the same type."""
    chosen = chosen_kind = ""
    for value in values:
        kind = value.partition(";")[0].strip().lower()
        if "/" in kind and kind != "*/*" and (kind != chosen_kind or "charset" in value.lower()):
            chosen, chosen_kind = value, kind
    return chosen


@dataclass(frozen=True, slots=True)
class Response:
    url: str
    status: int
    raw_headers: tuple[tuple[bytes, bytes], ...]
    body: bytes  # still in its content coding; empty if it was not wanted, and perhaps cut if it is an error page

    def headers(self, name: str) -> list[str]:
        wanted = name.encode()
        return [
            value.decode(errors="replace").replace("\0", "") for key, value in self.raw_headers if key.lower() == wanted
        ]

    def header(self, name: str) -> str:
        values = self.headers(name)
        if name == "content-type" and len(values) > 1:
            return _one_content_type(values)
        return values[-1] if values else ""

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_redirect(self) -> bool:
        return self.status in (301, 302, 303, 307, 308)

    @property
    def is_worth_retrying(self) -> bool:
        return self.status in (408, 425, 429) or (self.status >= 500 and self.status not in (501, 505))

    @property
    def is_gateway_error(self) -> bool:
        """What a proxy answers when it cannot reach the site."""
        return self.status in (502, 503, 504) and not self.retry_after

    @property
    def location(self) -> str | None:
        """A redirect's target, if it is a web URL. Bytes outside ASCII are escaped as they came, as browsers do."""
        raw = next((value for key, value in self.raw_headers if key.lower() == b"location"), b"").strip()
        return urls.normalise(quote(raw, safe=bytes(range(33, 127))), self.url) if raw else None

    @property
    def retry_after(self) -> float:
        """The seconds for which the server asks to be left alone."""
        value = self.header("retry-after").strip()
        if re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", value):
            return min(float(value), LONGEST_WAIT)
        try:
            date = parsedate_tz(value)
            return min(max(0.0, mktime_tz(date) - time.time()), LONGEST_WAIT) if date else 0.0
        except (ValueError, OverflowError):
            return 0.0

    @property
    def validators(self) -> tuple[str | None, str | None]:
        """ETag and Last-Modified, where they can be sent back as they came."""
        etag, date = (self.header(name).strip() for name in ("etag", "last-modified"))
        return (etag if _VALIDATOR.fullmatch(etag) else None, date if _VALIDATOR.fullmatch(date) else None)

    def decompressed(self, limit: int = MAX_BODY_BYTES) -> bytes:
        """The body without its content codings. Raises BodyError."""
        return decompress(self.body, ", ".join(self.headers("content-encoding")), limit)

    def message(self) -> bytes:
        head = [b"HTTP/1.1 %d" % self.status, *(name + b": " + value for name, value in self.raw_headers)]
        return b"\r\n".join([*head, b"", self.body])

    @classmethod
    def from_message(cls, url: str, message: bytes) -> "Response":
        head, _, body = message.partition(b"\r\n\r\n")
        status_line, *lines = head.split(b"\r\n")
        headers = tuple((name, value) for name, _, value in (line.partition(b": ") for line in lines))
        return cls(url, int(status_line.split()[1]), headers, body)
