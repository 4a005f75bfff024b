"""CPU time for a page of ten times the usual size, against the usual size. Run: python -m benchmarks.limits"""

import math
import time
from collections.abc import Callable

from benchmarks.common import ROOT
from crawler.core.records import Tables
from crawler.inputs.tables import read_weights
from crawler.scoring.domains import default_domain
from crawler.scoring.scorer import Scorer
from crawler.web.extract.documents import HTML, PLAIN, read_body
from crawler.web.fetch.content_coding import BodyError

URL = "http://example.org/"
USUAL_BYTES = 40_000
SENTENCE = "The wicket-keeper stood up to the stumps as the bowler began over {0}. "

# A media type, an opening, and a piece that is repeated with its number.
KINDS = {
    "article": (HTML, "", f"<p>{SENTENCE * 3}<a href='/laws/{{0}}'>The <em>laws</em></a></p>"),
    "plain text": (PLAIN, "", SENTENCE + "\n\n"),
    "links": (HTML, "<ul>", '<li><a href="/players/{0}">Batsman {0}</a></li>'),
    "table": (HTML, "<table>", "<tr><td>Innings {0}</td><td>{0} runs</td></tr>"),
    "table, no end tags": (HTML, "<table>", "<tr><td>Innings {0}<td>{0} runs"),
    "options": (HTML, "<select>", "<option value={0}>Umpire {0}"),
    "comments": (HTML, "", "<!-- {0} -->bat "),
    "unclosed <font>": (HTML, "", f"<p><font size=2>{SENTENCE}"),
    "unclosed <div>": (HTML, "", f"<div>{SENTENCE}"),
    "one word": (HTML, "", "wicket"),
    "one link": (HTML, "<a href='/", "wicket"),
    "nothing but <div>": (HTML, "", "<div>"),
    "distinct unclosed <b>": (HTML, "", "<p><b id={0}>bat"),
    "attributes": (HTML, "<p ", "a{0}=1 "),
}


def page(opening: str, piece: str, size: int) -> bytes:
    return (opening + "".join(map(piece.format, range(size // len(piece))))).encode()


def least_time(work: Callable[[], object]) -> float:
    least = math.inf
    for _ in range(7):
        start = time.process_time()
        work()
        least = min(least, time.process_time() - start)
    return least


def cost(body: bytes, kind: str, scorer: Scorer) -> tuple[float, bool]:
    """Seconds, and whether the page is refused."""

    def is_refused() -> bool:
        try:
            scorer.score(read_body(body, kind, URL)[0], URL)
        except BodyError:
            return True
        return False

    return least_time(is_refused), is_refused()


def main() -> None:
    tables = Tables(read_weights(ROOT / "weight_tables" / "cricket.weights.csv", print))
    scorer = Scorer([default_domain("cricket", tables)])
    print(f"{'page':24}{'40 kB, ms':>12}{'400 kB, ms':>12}{'ratio':>8}")
    for name, (kind, opening, piece) in KINDS.items():
        (usual, _), (large, is_refused) = (cost(page(opening, piece, USUAL_BYTES * n), kind, scorer) for n in (1, 10))
        print(f"{name:24}{usual * 1e3:12.1f}{large * 1e3:12.1f}{large / usual:8.1f}{'  refused' * is_refused}")


if __name__ == "__main__":
    main()
