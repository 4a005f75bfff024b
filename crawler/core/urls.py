"""One spelling for each URL, and the parts of it that routing and politeness go by."""

import functools
import hashlib
import ipaddress
import re
from typing import TYPE_CHECKING, NamedTuple

import can_ada

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

MAX_URL_LENGTH = 8_000

_NOISE_PARAMETER = re.compile(
    r"(?:utm_(?![xyen]=[0-9.]+$|zone|east|north|coord|grid)\w+"  # not a place on the UTM map grid
    r"|fbclid|gclid|gclsrc|dclid|gbraid|wbraid|msclkid|yclid|igshid|mc_cid|mc_eid|_ga|_gl|_hsenc|_hsmi"
    r"|phpsessid|jsessionid|aspsessionid\w*|cftoken)(?:=|$)|sid=[0-9a-f]{32}$"
    # Conferences and parliaments have sessions too. So the value must be a long jumble of letters and digits,
    # as the tokens of PHP, Django and ASP.NET are; 24 hexadecimal digits are rather a database's key.
    r"|session_?id=(?![0-9a-f]{24}$)(?=(?:[a-z]*+[0-9]++(?=[a-z])){3})[0-9a-z]{24,}$",
    re.IGNORECASE,
)
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*", re.IGNORECASE)
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_STRAY_PERCENT = re.compile(r"%(?![0-9a-fA-F]{2})")
_UNRESERVED = re.compile(r"[A-Za-z0-9_.~-]")
_RESOLVABLE_HOST = re.compile(r"(?:[^.]{1,63}\.)*[^.]{1,63}")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)


def normalise(reference: str, base: str | None = None) -> str | None:
    """Resolve as a browser does, then drop what does not name the page. None unless it is a usable web URL."""
    if len(reference) > MAX_URL_LENGTH:
        reference = reference.partition("#")[0].strip()
        if len(reference) > MAX_URL_LENGTH:
            return None
    try:
        url = can_ada.parse(reference) if base is None else can_ada.parse(base) + reference
    except (ValueError, TypeError):  # TypeError: a lone surrogate
        return None
    host = url.hostname.removesuffix(".")
    if url.protocol not in ("http:", "https:") or len(host) > 253 or not _RESOLVABLE_HOST.fullmatch(host):
        return None
    path, query = url.pathname, url.search
    if "%" in path:
        path = _normalise_escapes(path)
    if ";" in path and _PATH_SESSION.search(path):  # what is left may be a dot segment
        return normalise(f"{url.protocol}//{url.host}{_PATH_SESSION.sub('', path)}{query}")
    if query:
        parts = query[1:].split("&")
        if "%" in query:
            parts = [_normalise_escapes(part) for part in parts]
        if any(part.lower().startswith("cftoken=") for part in parts):  # alone, a cfid may name the page
            parts = [part for part in parts if not part.lower().startswith("cfid=")]
        kept = "&".join(part for part in parts if not _NOISE_PARAMETER.match(part))
        query = f"?{kept}" if kept else ""
    result = f"{url.protocol}//{host}{':' if url.port else ''}{url.port}{path}{query}"
    return result if len(result) <= MAX_URL_LENGTH else None


def is_too_long(reference: str) -> bool:
    """Whether this is a web address that `normalise` refuses for its length. Escaping can make a character twelve."""
    if len(reference) <= MAX_URL_LENGTH // 12 or normalise(reference, "http://host/"):
        return False
    return normalise(reference.strip()[: MAX_URL_LENGTH // 24], "http://host/") is not None


def _normalise_escapes(text: str) -> str:
    """Decode escapes of letters and digits; reserved characters keep theirs, since servers tell them apart."""
    if _STRAY_PERCENT.search(text):  # decoding beside a stray sign could form a new escape
        return text

    def one(escape: re.Match[str]) -> str:
        character = chr(int(escape[0][1:], 16))
        return character if _UNRESERVED.match(character) else escape[0].upper()

    return _ESCAPE.sub(one, text)


def from_typed(text: str) -> str | None:
    """Normalise a URL that a person typed or pasted, perhaps without a scheme."""
    text = text.strip().strip("<>\"'")
    if _SCHEME.match(text):
        return normalise(text)
    url = normalise("https://" + text.removeprefix("//"))
    if url is None or "@" in text.partition("/")[0]:
        return None
    host = host_of(url)
    if host == "localhost" or address_of(host):  # these seldom have certificates
        return normalise("http://" + text.removeprefix("//")) if host in text.lower() else None
    return url if "." in host else None


def unmistakable(text: str) -> str | None:
    """The URL for `example.org/page`, but None for what may be a mistyped file, such as `seeds.txt` or `notes.md`."""
    url = from_typed(text)
    if url is None:
        return None
    host = host_of(url)
    if address_of(host) or host == "localhost":
        return url
    is_file = text.endswith((".md", ".py", ".sh", ".zip"))
    return url if _suffix_list().publicsuffix(host, accept_unknown=False) and not is_file else None


def origin_of(url: str) -> str:
    """Scheme, host and port of a normalised URL."""
    return url[: url.index("/", 8)]


def host_of(url: str) -> str:
    """The host of a normalised URL or origin, without its port."""
    authority = url.split("/", 3)[2]
    return authority if authority[-1] == "]" else authority.rsplit(":", 1)[0]


def address_of(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """The address that a numeric host stands for."""
    if ":" not in host and not host[-1:].isdigit():  # spares nearly every host two exceptions
        return None
    try:
        return ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return None


def hash_of(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


key_of = functools.lru_cache(maxsize=30_000)(hash_of)  # the key under which a URL or host is stored


class HostClass(NamedTuple):
    """The URL classifier's verdict: `in` and `ac.in` for `www.iitb.ac.in`."""

    extension: str
    suffix: str

    def is_among(self, extensions: tuple[str, ...]) -> bool:
        """Whether a list of extensions allows this host; an empty list allows all."""
        return not extensions or self.extension in extensions or self.suffix in extensions


@functools.lru_cache(maxsize=5_000)
def classify_host(host: str) -> HostClass:
    if "." not in host or address_of(host):
        return HostClass("", "")
    extension = host.rpartition(".")[2]
    return HostClass(extension, _suffix_list().publicsuffix(host) or extension)


@functools.cache
def _suffix_list() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(only_icann=True)


def ascii_name(name: str) -> str | None:
    """A host name or its ending as it stands in normalised URLs; None if it is neither."""
    name = name.strip().removeprefix("*").strip(".")
    if address_of(name):
        url = normalise(f"http://[{name.strip('[]')}]/" if ":" in name else f"http://{name}/")
        return url and host_of(url)
    url = normalise(f"http://x.{name}/") if name and not re.search(r"[/:@?#\\*,;]", name) else None
    return url and host_of(url).removeprefix("x.")
