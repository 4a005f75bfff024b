"""How well a few blocks can match the main text of real pages, split by layout and by text.

    python -m benchmarks.visual_blocks

The pages are given as files, so no style sheet is requested, and each has only the styles that it holds itself.
"""

import re
import statistics
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.common import corpus
from crawler.commands.setup.draft_blocks import ExamplePage
from crawler.commands.setup.draft_examples import read_examples
from crawler.commands.workspace import Workspace
from crawler.inputs.settings import checked_settings

_CHANGES = (0, 1, 3, 5)


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text.lower()))


def best_f1(page: ExamplePage, main_text: str, start: set[int], changes: int) -> float:
    """After ticking or unticking up to so many blocks, each time the one that helps most."""
    wanted = _words(main_text)
    bags = {number: _words(" ".join(lines)) for number, lines in page.blocks.items()}

    def f1(found: Counter[str]) -> float:
        return 2 * (found & wanted).total() / (found.total() + wanted.total() or 1)

    chosen, found = set(start), sum((bags[number] for number in start), Counter[str]())
    for _ in range(changes):
        options = {number: found - bag if number in chosen else found + bag for number, bag in bags.items()}
        best = max(options, key=lambda number: f1(options[number]), default=None)
        if best is None or f1(options[best]) <= f1(found):
            break
        chosen, found = chosen ^ {best}, options[best]
    return f1(found)


def report(name: str, pages: list[ExamplePage], texts: list[str]) -> None:
    pairs = list(zip(pages, texts, strict=True))
    figures = [
        statistics.mean(best_f1(page, text, page.blocks.keys() - page.boilerplate, changes) for page, text in pairs)
        for changes in _CHANGES
    ]
    alone = statistics.mean(best_f1(page, text, set(), 5) for page, text in pairs)
    print(
        f"{name}: {sum(page.view is not None for page in pages)} of {len(pages)} pages have a picture;",
        f"median {statistics.median(len(page.blocks) for page in pages):g} blocks;",
        *(f"F1 after {changes} changes {figure:.3f};" for changes, figure in zip(_CHANGES, figures, strict=True)),
        f"of the best 5 blocks alone {alone:.3f}",
    )


def main() -> None:
    rows = corpus("pages")[61::6]  # none of these was looked at in setting the rules
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{folder}/{number}.html" for number in range(len(rows))]
        for name, row in zip(files, rows, strict=True):
            Path(name).write_text(row["html"], "utf-8-sig", "replace")
        for name, by_layout in (("By text", False), ("By layout", True)):
            examples = read_examples(Workspace(folder), files, checked_settings({}, ""), by_layout=by_layout)
            report(name, [example.page for example in examples], [row["main_text"] for row in rows])


if __name__ == "__main__":
    main()
