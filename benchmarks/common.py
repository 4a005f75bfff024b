"""What the benchmarks share: the test web and the corpora, which are not part of this project."""

import importlib.util
import json
import lzma
import os
import re
import sys
from collections import Counter
from pathlib import Path
from types import ModuleType
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("ONTOCRAWL_TEST_DATA", ROOT.parent / "shared"))


def load_test_web() -> ModuleType:
    spec = importlib.util.spec_from_file_location("testweb", DATA / "testweb" / "testweb.py")
    if spec is None or spec.loader is None or not (DATA / "testweb").is_dir():
        raise SystemExit(f"The test web is not in {DATA}. Set ONTOCRAWL_TEST_DATA.")
    module = sys.modules["testweb"] = importlib.util.module_from_spec(spec)
    sys.dont_write_bytecode = True
    spec.loader.exec_module(module)
    return module


def corpus(name: str) -> list[dict[str, Any]]:
    path = DATA / "corpora" / f"{name}.jsonl.xz"
    if not path.exists():
        raise SystemExit(f"The corpora are not in {DATA}. Set ONTOCRAWL_TEST_DATA.")
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def manual_pages() -> list[tuple[str, bytes]]:
    """The URL and HTML of each page of the PostgreSQL and Python manuals."""
    pages = ((url, answer.partition(b"\r\n\r\n")[2]) for url, answer in load_test_web().docs())
    return sorted(page for page in pages if page[0].endswith(".html"))


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def word_f1(found: str, right: str) -> float:
    ours, theirs = Counter(words_of(found)), Counter(words_of(right))
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total()) if ours or theirs else 1.0
