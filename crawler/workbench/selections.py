"""Sets of pages that a link can select on the map.

A topic's number passes to other pages whenever the topics are found again, so a link names the set itself.
"""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from typing import Any

_KEPT = 500


class Selections:
    """The latest used, each as titles by URL."""

    def __init__(self) -> None:
        self._sets: OrderedDict[str, dict[str, str]] = OrderedDict()
        self._lock = threading.Lock()

    def keep(self, pages: Iterable[Mapping[str, Any]]) -> str:
        """Returns its key, which is the same for the same pages."""
        titles = {page["url"]: page["title"] for page in pages}
        key = hashlib.sha256("\n".join(sorted(titles)).encode()).hexdigest()[:16]
        with self._lock:
            self._sets.setdefault(key, titles)
            self._sets.move_to_end(key)
            if len(self._sets) > _KEPT:
                self._sets.popitem(last=False)
        return key

    def get(self, key: str) -> dict[str, str] | None:
        with self._lock:
            if key in self._sets:
                self._sets.move_to_end(key)
            return self._sets.get(key)
