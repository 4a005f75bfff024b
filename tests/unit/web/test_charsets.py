import codecs

import pytest
import webencodings
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.web.extract.charsets import declared_encoding, decode
from crawler.web.extract.tree.markup import parse_body

LABELS = sorted(set(webencodings.LABELS.values()))
RUSSIAN = "Крикет это командная игра с мячом и битой, которая очень популярна в Индии и в Англии."
seeded = settings(derandomize=True, max_examples=500, deadline=None, database=None)


def page(body, charset=""):
    return parse_body(body, f"text/html; charset={charset}" if charset else "text/html").text


def plain(body, charset=""):
    return decode(body, declared_encoding(f"text/plain; charset={charset}"))


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("read", [page, plain])
def test_a_byte_order_mark_beats_the_header(codec, read):
    assert read("\ufeffcafé".encode(codec), "koi8-r") == "café"


def test_the_header_beats_meta_unless_it_is_unknown():
    body = "<meta charset=koi8-r>да".encode("cp1251")
    assert page(body, '"Windows-1251"').endswith("да")
    assert [page(body, label)[-2:] for label in ("nonsense", "utf-7", "hex", "é")] == ["ДЮ"] * 4


@pytest.mark.parametrize(
    "head",
    [
        "<META CHARSET = 'koi8-r'/>",
        '<meta content="text/html; charset=koi8-r" http-equiv=Content-Type>',
        "<!-- <meta charset=utf-8> --><p title='<meta charset=utf-8>'><meta charset=koi8-r>",
        "<!--><meta charset=koi8-r>",
        "<meta charset=nonsense><meta charset=koi8-r>",
        '\n<?xml version="1.0" encoding="koi8-r"?>',
        '<?xml version="1.0" encoding="utf-8"?><meta charset=koi8-r>',
        pytest.param(" " * 5_000 + "<meta charset=koi8-r>", id="late"),
    ],
)
def test_declarations(head):
    assert page(head.encode() + b"\xc4").endswith("д")


def test_a_readable_meta_cannot_mean_utf_16():
    assert page("<meta charset=utf-16>é".encode()).endswith("é")


@pytest.mark.parametrize(
    ("label", "body", "text"),
    [
        ("iso-8859-1", b"\x93\x80\x94", "“€”"),
        ("us-ascii", b"\xe9", "é"),
        ("gb2312", "𠀀镕".encode("gb18030"), "𠀀镕"),
        ("shift_jis", b"\x87\x40", "①"),
        ("euc-jp", b"\xad\xa1\xc6\xfc", "①日"),
        ("iso-2022-jp", b"\x1b(I1\x1b(B", "ｱ"),
        ("ks_c_5601-1987", "똠".encode("cp949"), "똠"),
        ("utf-16", b"a\0", "a"),
        ("iso-2022-kr", b"anything", "\ufffd"),
        ("utf-8", b"a\xff<b\xe2\x82", "a\ufffd<b\ufffd"),
        ("shift_jis", b"\x81<p>", "\ufffd<p>"),
    ],
)
def test_labels_mean_what_they_do_in_a_browser(label, body, text):
    assert plain(body, label) == text
    assert page(body, label) == text.removesuffix("<b\ufffd").removesuffix("<p>")


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("Le café est très apprécié à l’hôtel.", "cp1252"),
        ("The bowler’s café", "cp1252"),
        ("café, and a mark \ufffd that the author left", "utf-8"),
        (RUSSIAN, "cp1251"),
        (RUSSIAN, "koi8-r"),
        ("クリケットは、バットとボールを使う球技で、イギリスやインドでとても人気があります。", "cp932"),
        ("クリケットは、バットとボールを使う球技で、イギリスやインドでとても人気があります。", "euc_jp"),
        ("板球是一种由两队各十一人进行对抗比赛的团队运动，在英国和印度等国家十分流行。", "gb18030"),
    ],
)
@pytest.mark.parametrize("repeats", [1, 2_000])
def test_detection(text, codec, repeats):
    markup = f"<script>{'x = 1; ' * 50_000}</script>" + f"<p>{text}</p>" * repeats
    assert page(markup.encode(codec)).endswith(text)


@seeded
@given(
    st.lists(st.binary(max_size=6) | st.sampled_from([b"\x1b$B", b"\x1b(", b"\0\xd8", codecs.BOM_UTF16_LE])).map(
        b"".join
    ),
    st.sampled_from(["", *LABELS]),
)
def test_any_bytes_decode_to_text_without_surrogates(body, label):
    text = page(body, label) + plain(body, label)
    assert text.encode().decode() == text


@seeded
@given(st.text(), st.sampled_from(["utf-8", "utf-16le", "utf-16be"]), st.booleans())
def test_unicode_survives(text, label, by_mark):
    body = ("\ufeff" * by_mark + "<p>" + text).encode(label)
    assert plain(body, "" if by_mark or label == "utf-8" else label) == "<p>" + text
