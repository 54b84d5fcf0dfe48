"""Ends the child if a driver's memory runs away, before the machine starts to swap."""

import os
import sys
import threading
import time

import psutil

from cltop.system.memory import free_memory
from cltop.text import size

DRIVER_ALLOWANCE = 2 << 30  # beyond the user's limit, which is for buffers: compilers need room too
POLL_SECONDS = 0.1


def watch_memory(limit: int | None) -> None:
    process = psutil.Process()
    allowed = process.memory_info().rss + free_memory() * 9 // 10
    if limit is not None:
        allowed = min(allowed, limit + DRIVER_ALLOWANCE)

    def watch() -> None:
        while process.memory_info().rss <= allowed:
            time.sleep(POLL_SECONDS)
        print(f"stopped for taking more than {size(allowed)} of memory", file=sys.stderr, flush=True)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
