"""WARC records, written by hand so that they can be odd or wrong."""

import gzip
import uuid
import zipfile

from tests.support.servers import page


def record(kind, url, block=b"", *, year=2020, version="1.1", **fields):
    """Other fields are given as refers_to="...". One with the value None is left out."""
    own = {"type": kind, "record_id": f"<{uuid.uuid4().urn}>", "date": f"{year}-01-01T00:00:00Z", "target_uri": url}
    named = {"Content-Length": fields.pop("length", len(block)), "Content-Type": fields.pop("content_type", None)}
    named |= {f"WARC-{name.replace('_', '-').title()}": value for name, value in (own | fields).items()}
    head = "".join(f"{name}: {value}\r\n" for name, value in named.items() if value is not None)
    return f"WARC/{version}\r\n{head}\r\n".encode() + block + b"\r\n\r\n"


def response(url, message, **fields):
    return record("response", url, message, **fields)


def capture(url, text, *links, **fields):
    return response(url, page(text, *links), **fields)


def members(records):
    return [gzip.compress(each, mtime=0) for each in records]


def write_warc(path, *records):
    """A name that ends in .gz gets a gzip member for each record."""
    path.write_bytes(b"".join(members(records) if path.suffix == ".gz" else records))
    return path


def write_wacz(path, warcs, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as package:
        package.writestr("datapackage.json", "{}")
        package.writestr("indexes/index.cdx.gz", gzip.compress(b"org,example)/"))
        for name, data in warcs.items():
            package.writestr(f"archive/{name}", data)
    return path
