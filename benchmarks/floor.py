"""Fetches the manuals and takes their text and links with our libraries, and nothing else. Run by benchmarks.speed."""

import asyncio
import os

import aiohttp
import can_ada
import turbohtml

from benchmarks.rig import MANUAL_HOSTS, MANUALS

_SITES = tuple(f"http://{host}/" for host in MANUAL_HOSTS)


async def main() -> None:
    seen, slots = set(MANUALS), asyncio.Semaphore(64)

    async def visit(url: str) -> None:
        async with slots, session.get(url, proxy=os.environ["HTTP_PROXY"]) as response:
            tree, base = turbohtml.parse(await response.read(), positions=False), can_ada.parse(url)
        tree.to_text()
        for reference in {(node.attr("href") or "").partition("#")[0] for node in tree.select("a[href]")}:
            if ":" not in reference and (target := str(base + reference)) not in seen and target.startswith(_SITES):
                seen.add(target)
                visits.create_task(visit(target))

    async with asyncio.timeout(600), aiohttp.ClientSession() as session, asyncio.TaskGroup() as visits:
        for seed in MANUALS:
            visits.create_task(visit(seed))


if __name__ == "__main__":
    asyncio.run(main())
