"""A cache shared by all visitors that holds a bounded weight, forgetting the least recently used first."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class BoundedCache(Generic[T]):
    def __init__(self, most_weight: int) -> None:
        self._most_weight = most_weight
        self._entries: OrderedDict[Hashable, tuple[T, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: T, weight: int = 1) -> None:
        """The newest entry always stays, even if it is over the bound alone."""
        with self._lock:
            self._entries[key] = value, weight
            self._entries.move_to_end(key)
            total = sum(weight for _, weight in self._entries.values())
            while total > self._most_weight and len(self._entries) > 1:
                total -= self._entries.popitem(last=False)[1][1]

    def discard(self, key: Hashable) -> None:
        with self._lock:
            self._entries.pop(key, None)
