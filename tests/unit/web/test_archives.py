"""Finding WARCs, splitting them into records, and telling what a record holds."""

import base64
import gzip
import hashlib
import random
import tracemalloc
import zipfile

import brotli
import pytest

from crawler import InputError
from crawler.web.archives import captures
from crawler.web.archives.files import find_warcs
from crawler.web.archives.records import MAX_BLOCK_BYTES, Damage, Record
from tests.support.servers import html, redirect, reply
from tests.support.warcs import capture, members, record, response, write_wacz, write_warc

URL = "http://example.org/"
PACKINGS = {
    "plain": b"".join,
    "by record": lambda records: b"".join(members(records)),
    "whole": lambda records: gzip.compress(b"".join(records)),
    "in blocks": lambda records: b"".join(members(in_pieces(b"".join(records), 50_000))),
}


def in_pieces(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def pages(count=5):
    return [capture(f"{URL}{number}", random.Random(number).randbytes(20_000).hex()) for number in range(count)]


def read(path):
    return [each for warc in find_warcs([path]) for each in warc.records(lambda _: None)]


@pytest.fixture
def outline(tmp_path):
    """Of a file with these bytes: the end of each record's URL, or ! for damage."""

    def of(data):
        (path := tmp_path / "archive").write_bytes(data)
        return "".join("!" if isinstance(each, Damage) else each.field("warc-target-uri")[-1] for each in read(path))

    return of


@pytest.fixture
def entry(tmp_path):
    return lambda data: captures.entry_of(*read(write_warc(tmp_path / "one.warc", data)))


@pytest.mark.parametrize("packing", PACKINGS)
def test_every_packing_gives_every_record_also_within_a_wacz(outline, tmp_path, packing):
    nested = response(f"{URL}n", reply(b"".join(pages(2))))
    data = PACKINGS[packing]([*pages(), nested, record("metadata", f"{URL}m", version="1.0")])
    assert outline(data) == "01234nm"
    for compression in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        wacz = write_wacz(tmp_path / "a.wacz", {"a.warc": data, "b.warc": data}, compression)
        assert outline(wacz.read_bytes()) == "01234nm" * 2


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("length", [0, 100, 60_000, 10**6, MAX_BLOCK_BYTES + 1, 10**14, -1, "many", None])
def test_a_wrong_length_costs_only_its_record(outline, packing, length):
    records = pages()
    records[2] = capture(f"{URL}2", "text " * 1_000, length=length)
    assert outline(PACKINGS[packing](records)) == "01!34"


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_file_that_is_cut_off_keeps_its_whole_records(outline, packing):
    assert outline(PACKINGS[packing](pages())[:-5_000]) == "0123!"


@pytest.mark.parametrize("damaged", [0, 2, 4])
def test_damage_anywhere_in_a_gzip_member_costs_only_its_record(outline, damaged):
    parts = members(pages())
    whole, expected = parts[damaged], "01234".replace(str(damaged), "!")
    for place in [0, 2, 10, 11, 40, *range(100, len(whole), 997), len(whole) - 6, len(whole) - 1]:
        parts[damaged] = whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]
        assert outline(b"".join(parts)).replace("!!", "!") == expected, place
        parts[damaged] = whole[: place + 1][: len(whole) - 1]
        assert outline(b"".join(parts)) == expected, place


def test_rubbish_and_cut_records_between_plain_ones(outline):
    first, second, third, *_ = pages()
    assert outline(first + b"\xff rubbish\r\n\r\nmore\n" + second) == "0!1"
    assert outline(first + second[:40] + third) == outline(first + second[:4_000] + third) == "0!2"
    assert outline(b"XXXX" + first[4:] + second) == "!1"
    assert outline(first[:-2] + b"\0\0" + second) in ("01", "!1")


def test_a_damaged_or_cut_wacz_keeps_its_other_records(outline, tmp_path):
    data = write_wacz(tmp_path / "a.wacz", {"data.warc.gz": b"".join(members(pages()))}).read_bytes()
    middle = len(data) // 2
    assert outline(data[:middle] + bytes(20) + data[middle + 20 :]) == "01!34"
    assert outline(data[:middle]).strip("!") == "01"


def test_a_huge_record_is_passed_over_in_little_memory(tmp_path):
    huge = response(f"{URL}huge", reply(bytes(5 * MAX_BLOCK_BYTES)))
    path = write_warc(tmp_path / "bomb.warc.gz", huge, *pages(1))
    tracemalloc.start()
    try:
        first, second = read(path)
        assert tracemalloc.get_traced_memory()[1] < MAX_BLOCK_BYTES
    finally:
        tracemalloc.stop()
    assert [captures.entry_of(each).problem for each in (first, second)] == ["larger than 20 MiB", None]


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (b"", "empty"),
        (b"<html>About WARC/1.0</html>", "no WARC or WACZ"),
        # A fixed time, since each test process must find the same test names.
        (gzip.compress(b"url,title", mtime=0), "no WARC or WACZ"),
        (gzip.compress(b"filedesc://old.arc 0.0.0.0", mtime=0), "an ARC file"),
        (b"\x28\xb5\x2f\xfd....", "Only gzip"),
        (b"PK\x05\x06" + bytes(18), "holds no WARC"),
        (record("warcinfo", None) + record("conversion", URL, b"text"), "a WET file.*Import the WARC"),
        (record("metadata", URL, b"{}", content_type="application/json"), "a WAT file.*Import the WARC"),
    ],
)
def test_a_file_that_is_no_archive_is_named_with_the_cause(outline, data, problem):
    with pytest.raises(InputError, match=f"archive: .*{problem}"):
        outline(data)


def test_a_folder_gives_its_archives_and_a_file_counts_once(tmp_path):
    with pytest.raises(InputError, match="holds no file named"):
        find_warcs([tmp_path])
    with pytest.raises(InputError, match="no such file"):
        find_warcs([tmp_path / "missing.warc"])
    (tmp_path / "deep").mkdir()
    names = ["a.warc", "b.WARC.gz", "deep/c.warc.gz.open", "._a.warc", "a.warc.wet.gz", "notes.txt"]
    paths = [write_warc(tmp_path / name, *pages(1)) for name in names]
    assert [each.path for each in find_warcs([tmp_path, paths[0]])] == paths[:3]


TEXT = html("wicket").encode()
GZIPPED = gzip.compress(TEXT)


def chunked(body):
    return b"".join(b"%x;name\r\n%s\r\n" % (len(piece), piece) for piece in in_pieces(body, 16)) + b"0\r\n\r\n"


@pytest.mark.parametrize(
    "message",
    [
        reply(chunked(GZIPPED), headers={"Transfer-Encoding": "Chunked", "Content-Encoding": "gzip"}),
        reply(chunked(TEXT)[:-2] + b"Trailer: x\r\n\r\n", headers={"Transfer-Encoding": "chunked"}),
        reply(brotli.compress(TEXT), headers={"Content-Encoding": "br"}),
        reply(TEXT, headers={"Transfer-Encoding": "chunked", "Content-Encoding": "br", "Content-Length": 7}),
        reply(TEXT, headers={"X-Crawler-Content-Encoding": "gzip", "X-Crawler-Transfer-Encoding": "chunked"}),
        b"HTTP/2 200\r\n:status: 200\r\ncontent-type: text/html; charset=utf-8\r\n\r\n" + TEXT,
        b"HTTP/1.0 200 OK\nContent-Type:text/html;\n\tcharset=utf-8 \nnonsense\n\n" + TEXT,
        b"HTTP/1.1 103 Early Hints\r\nContent-Type: text/css\r\n\r\n" + reply(TEXT),
    ],
)
def test_a_response_is_read_however_it_was_recorded(message):
    found = captures.parse_response(URL, message)
    assert (found.status, found.header("content-type"), found.decompressed()) == (200, "text/html; charset=utf-8", TEXT)


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (capture(f"<{URL}>", "text"), None),
        (record("resource", URL, TEXT, content_type="text/html"), None),
        (response(URL, reply(status=404)), "HTTP 404"),
        (response(URL, reply(TEXT, status=206)), "HTTP 206"),
        (response(URL, reply("alert()", headers={"Content-Type": "text/javascript"})), "content type text/javascript"),
        (response(f"{URL}robots.txt", reply("User-agent: *", headers={"Content-Type": "text/plain"})), "robots.txt"),
        (response(URL, redirect("/#top")), "redirect to itself"),
        (capture(f"{URL}?__wb_method=POST", "text"), captures.NOT_GET),
    ],
)
def test_what_keeps_a_capture_from_being_a_page(entry, data, problem):
    assert (entry(data).url[: len(URL)], entry(data).problem) == (URL, problem)


@pytest.mark.parametrize(
    "data",
    [
        record("warcinfo", None),
        record("response", "dns:example.org", b"20200101000000\nexample.org. 300 IN A 192.0.2.1"),
        record("resource", "<metadata://gnu.org/software/wget/warc/wget.log>", b"log", content_type="text/plain"),
        record("resource", f"urn:text:{URL}", b"wicket", content_type="text/plain"),
        record("metadata", URL, b"outlink: /a"),
        record("request", URL, b"GET / HTTP/1.1\r\n\r\n"),
    ],
)
def test_records_that_are_no_captures_are_passed_over(entry, data):
    assert entry(data) is None


def test_dates(entry):
    def moment(text):
        found = entry(capture(URL, "text", date=text))
        return found.problem if isinstance(found, Damage) else found.captured_at.isoformat()

    assert moment("2020-03-04T05:06:07.123456789Z") == "2020-03-04T05:06:07.123456+00:00"
    assert moment("2020-03-04T05:06+01:00") == "2020-03-04T04:06:00+00:00"
    assert moment("2020-03") == "2020-03-01T00:00:00+00:00"
    assert moment("yesterday") == moment(None) == moment("0001-01-01T00:00:00Z") == "it has no date"


def test_no_mangling_of_a_record_raises(tmp_path):
    chance = random.Random(0)
    whole = b"".join([capture(URL, "a"), response(URL, redirect("/a")), record("revisit", URL, payload_digest="a:b")])
    for _ in range(500):
        data = bytearray(whole)
        for _ in range(5):
            data[chance.randrange(len(data))] = chance.choice(b"\0\r\n :\xff09<")
        for each in read(write_warc(tmp_path / "mangled.warc", pages(1)[0][:300], bytes(data), whole)):
            found = captures.entry_of(each) if isinstance(each, Record) else each
            assert not any("\0" in text for text in found or () if isinstance(text, str) and text is not found[1])


def digest(data, name="sha1", encode=base64.b32encode):
    return f"{name}:{encode(hashlib.new(name, data).digest()).decode()}"


@pytest.mark.parametrize("encode", [base64.b16encode, base64.b32encode, base64.b64encode])
@pytest.mark.parametrize("name", ["sha1", "sha256"])
def test_a_record_that_does_not_match_its_digest_is_damaged(entry, name, encode):
    digests = {"block_digest": digest(reply(TEXT), name, encode), "payload_digest": digest(TEXT, name, encode)}
    whole = response(URL, reply(TEXT), **digests)
    assert entry(whole).kind == "page"
    assert entry(whole.replace(b"wicket", b"wicked")) == Damage("it does not match its digest", URL)
    assert entry(whole.replace(b"Content-Type", b"content-type")).kind == "page"


def test_a_digest_that_its_writer_got_wrong_costs_nothing_where_that_can_be_told(entry):
    assert entry(gzip.compress(capture(URL, "text", block_digest=digest(b"")))).kind == "page"
    assert entry(record("revisit", URL, reply(), block_digest=digest(b""))).kind == "revisit"
    assert {entry(capture(URL, "text", block_digest=odd)).kind for odd in ("sha1:AAA", "blake9:AAA")} == {"page"}


def test_a_body_that_stops_short_is_truncated(entry):
    long = TEXT * 5_000
    for whole in (reply(TEXT), reply(long), reply(chunked(long), headers={"Transfer-Encoding": "chunked"})):
        assert [entry(response(URL, each)).is_truncated for each in (whole, whole[:-20])] == [False, True]
    for decoded in ({"Content-Encoding": "gzip", "Content-Length": 999}, {"Transfer-Encoding": "chunked"}):
        assert not entry(response(URL, reply(TEXT, headers=decoded))).is_truncated
    assert entry(response(URL, reply(TEXT).removesuffix(TEXT))).problem == "its body is not in the archive"


def test_damage_after_which_no_record_is_found_tells_where_reading_ended(tmp_path):
    whole, rubbish = b"".join(pages(2)), b"rubbish\r\n\r\n" * 50_000
    *_, last = read(write_warc(tmp_path / "a.warc", whole, rubbish))
    assert len(whole) <= last.ends_reading_at < len(whole) + 70_000
    assert read(write_warc(tmp_path / "cut.warc", whole[:-100]))[-1].ends_reading_at is None
    assert read(write_warc(tmp_path / "mended.warc", whole, rubbish, whole))[2].ends_reading_at is None
