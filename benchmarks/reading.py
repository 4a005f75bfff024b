"""CPU time to read a page, beside another checkout's. Run: python -m benchmarks.reading OTHER_CHECKOUT

The two take turns, a few pages at a time, since a shared machine's speed drifts. Each reads every page once, in a fresh
process, so no cache holds a page that it has seen.
"""

import pickle
import subprocess
import sys
from pathlib import Path

from benchmarks.common import ROOT, corpus, manual_pages

PAGES_A_TURN = 25
READER = """
import pickle, sys, time
try:
    from crawler.web.extract.documents import Response, read_response
except ImportError:  # the layout of 92cc449
    from crawler.web.documents import Response, read_response
headers = ((b"Content-Type", b"text/html; charset=utf-8"),)
while pages := pickle.load(sys.stdin.buffer):
    start = time.process_time()
    for url, body in pages:
        read_response(Response(url, 200, headers, body))
    print(time.process_time() - start, flush=True)
"""

Pages = list[tuple[str, bytes]]


def start_reader(checkout: Path) -> subprocess.Popen[bytes]:
    command, environment = [sys.executable, "-c", READER], {"PYTHONPATH": str(checkout)}
    return subprocess.Popen(command, cwd=checkout, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def seconds(reader: subprocess.Popen[bytes], pages: Pages) -> float:
    """No pages end the reader."""
    pickle.dump(pages, reader.stdin)
    reader.stdin.flush()
    return float(reader.stdout.readline() or 0)


def main() -> None:
    real = [(page["url"], page["html"].encode()) for page in corpus("pages")]
    manuals = manual_pages()
    print(f"{'pages':12}{'ours, ms':>10}{'other, ms':>11}{'ratio':>7}")
    for name, pages, warm_up in [("real pages", real, manuals[:5]), ("manuals", manuals, real[:5])]:
        with start_reader(ROOT) as ours, start_reader(Path(sys.argv[1]).resolve()) as other:
            turns = [warm_up, *(pages[at : at + PAGES_A_TURN] for at in range(0, len(pages), PAGES_A_TURN)), []]
            times = [(seconds(ours, turn), seconds(other, turn)) for turn in turns]
        one, two = (sum(column) / len(pages) * 1e3 for column in zip(*times[1:], strict=True))
        print(f"{name:12}{one:10.2f}{two:11.2f}{one / two:7.2f}")


if __name__ == "__main__":
    main()
