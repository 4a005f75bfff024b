"""How a worker's process is set up."""

import subprocess
import sys

# In a process of its own, since it changes the collector for good.
SCRIPT = """
import asyncio, gc, weakref
from crawler.engine.worker.process import pace_collections

class Cycle:
    def __init__(self):
        self.itself = self

async def main():
    pace_collections(pause=0.01)
    for _ in range(2):
        is_freed, cycle = asyncio.Event(), Cycle()
        weakref.finalize(cycle, is_freed.set)
        gc.collect()  # now it is old
        del cycle
        await asyncio.wait_for(is_freed.wait(), 30)

asyncio.run(main())
"""


def test_old_cycles_are_freed_again_and_again():
    assert subprocess.run([sys.executable, "-c", SCRIPT], check=False).returncode == 0
