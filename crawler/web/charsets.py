"""Bytes to text as a browser does it: byte order mark, then header, then <meta>, then detection."""

import codecs
import re

import charset_normalizer
import webencodings

_BOMS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
# Browsers read these labels as the larger character sets that grew out of them.
_SUPERSETS = {"gbk": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949", "big5": "big5hkscs"}
_DETECTABLE = ["cp1252", "cp1251", "koi8_r", "cp1250", "cp1253", "cp1255", "cp1256", "cp874", "cp932", "euc_jp"]
_DETECTABLE += ["gb18030", "big5", "cp949"]
_PRESCAN_BYTES = 16_384  # browsers reload the page for a <meta> past their first 1,024 bytes

_CHARSET = re.compile(r"""charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;"'][^\s;]*))""", re.IGNORECASE)
_MARKUP = re.compile(r"""<!--.*?(?:-->|\Z)|<(/?[a-z][^\s/>]*)((?:=\s*"[^"]*"?|=\s*'[^']*'?|[^>])*+)(>?)""", re.I | re.S)
_ATTRIBUTE = re.compile(r"""([^\s/=]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*)))?""")
_XML_ENCODING = re.compile(r"""<\?xml[^>]*encoding\s*=\s*["']([^"']+)""")


def decode(body: bytes, content_type: str, *, is_markup: bool) -> str:
    for bom, name in _BOMS.items():
        if body.startswith(bom):
            return body[len(bom) :].decode(name, "replace")
    encoding = _named_in(content_type) or (declared_encoding(body) if is_markup else None)
    if encoding is None:
        return _detect(body)
    if encoding.name in _SUPERSETS:
        return body.decode(_SUPERSETS[encoding.name], "replace")
    return str(encoding.codec_info.decode(body, "replace")[0])


def _named_in(content_type: str) -> webencodings.Encoding | None:
    match = _CHARSET.search(content_type)
    return _lookup("".join(match.groups(""))) if match else None


def _lookup(label: str) -> webencodings.Encoding | None:
    return webencodings.lookup(label) if label.isascii() else None


def declared_encoding(body: bytes) -> webencodings.Encoding | None:
    head = body[:_PRESCAN_BYTES].decode("latin-1")
    encoding = None
    for tag in _MARKUP.finditer(head):
        if (tag[1] or "").lower() == "meta" and tag[3]:
            found = reversed(_ATTRIBUTE.findall(tag[2]))  # the first of two attributes of one name counts
            attributes = {name.lower(): "".join(value) for name, *value in found}
            if "charset" in attributes:
                encoding = _lookup(attributes["charset"])
            elif attributes.get("http-equiv", "").lower() == "content-type":
                encoding = _named_in(attributes.get("content", ""))
            if encoding:
                break
    if encoding is None and (declaration := _XML_ENCODING.match(head)):
        encoding = _lookup(declaration[1])
    # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    if encoding and encoding.name.startswith("utf-16"):
        return _lookup("utf-8")
    return _lookup("windows-1252") if encoding and encoding.name == "x-user-defined" else encoding


def _detect(body: bytes) -> str:
    text = body.decode("utf-8", "replace")
    bad = text.count("\ufffd")
    if not bad or len(body) - len(text) > 4 * bad:  # mostly valid multi-byte sequences: UTF-8 with a few bad bytes
        return text
    sample = b" ".join(run for run in re.split(rb"[<>\n]", body) if not run.isascii())
    readings = charset_normalizer.from_bytes(sample, cp_isolation=_DETECTABLE, preemptive_behaviour=False)
    best = readings.best()
    is_western = best is None or any(
        "cp1252" in each.could_be_from_charset and each.chaos <= best.chaos + 0.02 for each in readings
    )
    return body.decode("cp1252" if is_western or best is None else best.encoding, "replace")
