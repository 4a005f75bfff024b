"""What the benchmarks share: the test web, which is not part of this project."""

import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType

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
