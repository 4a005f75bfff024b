"""Text from pages, made safe for a file that may be parsed as XML or shown on a terminal."""

import json
import re
from datetime import UTC, date, datetime

XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# JSON allows these as they are, but terminals obey some and str.splitlines breaks at others.
_TROUBLESOME = re.compile(r"[\x7f-\x9f\u2028\u2029]")
# BCP 47's grammar, in lower case.
_LANGUAGE_TAG = re.compile(
    r"[a-z]{2,3}(-[a-z]{3}){0,3}(-[a-z]{4})?(-[a-z]{2}|-[0-9]{3})?(-[a-z0-9]{5,8}|-[0-9][a-z0-9]{3})*"
    r"(-[0-9a-wyz](-[a-z0-9]{2,8})+)*(-x(-[a-z0-9]{1,8})+)?(?=-|$)"
)


def printable(text: str) -> str:
    """XML cannot hold most control characters even as references, and a terminal would obey them."""
    return _CONTROLS.sub("\ufffd", text)


def xml_text(text: str) -> str:
    """For an element's content, or an attribute in double quotes."""
    return printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")


def element(name: str, text: str) -> str:
    return f"<{name}>{xml_text(text)}</{name}>"


def json_text(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=date.isoformat)
    return _TROUBLESOME.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def flat(value: object) -> object:
    """For a format that has neither lists nor dates."""
    return "; ".join(value) if isinstance(value, list) else value.isoformat() if isinstance(value, date) else value


def valid_language(tag: str | None) -> str | None:
    """As much of a page's tag as is well formed: en-us for en-us-utf-8."""
    found = _LANGUAGE_TAG.match(tag or "")
    return found[0] if found else None


def utc_seconds(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
