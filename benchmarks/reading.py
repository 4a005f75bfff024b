"""CPU time to read a page, beside another checkout's. Run: python -m benchmarks.reading OTHER_CHECKOUT

Each pass runs in a fresh process and reads every page once, so no cache holds a page that it has seen.
"""

import pickle
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import ROOT, corpus, manual_pages

ROUNDS = 5
ONE_PASS = """
import pickle, sys, time
try:
    from crawler.web.extract.documents import Response, read_response
except ImportError:  # the layout of 92cc449
    from crawler.web.documents import Response, read_response
headers = ((b"Content-Type", b"text/html; charset=utf-8"),)
responses = [Response(url, 200, headers, body) for url, body in pickle.load(open(sys.argv[1], "rb"))]
read_response(Response("http://a.org/", 200, headers, b"<p>Loads all that reading needs." * 99))
start = time.process_time()
for response in responses:
    read_response(response)
print((time.process_time() - start) / len(responses))
"""


def seconds_a_page(checkout: Path, pages: str) -> float:
    command = [sys.executable, "-c", ONE_PASS, pages]
    return float(subprocess.check_output(command, cwd=checkout, env={"PYTHONPATH": str(checkout)}))


def main() -> None:
    other = Path(sys.argv[1]).resolve()
    real = [(page["url"], page["html"].encode()) for page in corpus("pages")]
    print(f"{'pages':12}{'ours, ms':>10}{'other, ms':>11}{'ratio':>7}  range")
    for name, pages in {"real pages": real, "manuals": manual_pages()}.items():
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(pickle.dumps(pages))
            rounds = [(seconds_a_page(ROOT, file.name), seconds_a_page(other, file.name)) for _ in range(ROUNDS)]
        ours, theirs = (statistics.median(column) * 1e3 for column in zip(*rounds, strict=True))
        ratios = sorted(one / two for one, two in rounds)
        print(
            f"{name:12}{ours:10.2f}{theirs:11.2f}{statistics.median(ratios):7.2f}  {ratios[0]:.2f} to {ratios[-1]:.2f}"
        )


if __name__ == "__main__":
    main()
