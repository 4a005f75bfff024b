"""Fetches pages and takes their text and links with our libraries, and nothing else. Run by benchmarks.speed."""

import asyncio
import os
import sys

import aiohttp
import can_ada
import turbohtml

from benchmarks.speed_webs import WEBS, Web


async def main(web: Web) -> None:
    seen, slots, is_in_scope = set(web.seeds), asyncio.Semaphore(64), web.scope.match

    async def visit(url: str, depth: int) -> None:
        async with slots, session.get(url, proxy=os.environ["HTTP_PROXY"]) as response:
            tree, base = turbohtml.parse(await response.read(), positions=False), can_ada.parse(url)
        tree.to_text()
        for reference in {(node.attr("href") or "").partition("#")[0] for node in tree.select("a[href]")}:
            try:
                target = str(base + reference)
            except ValueError:
                continue
            if depth < web.max_depth and target not in seen and is_in_scope(target):
                seen.add(target)
                visits.create_task(visit(target, depth + 1))

    async with asyncio.timeout(600), aiohttp.ClientSession() as session, asyncio.TaskGroup() as visits:
        for seed in web.seeds:
            visits.create_task(visit(seed, 0))


if __name__ == "__main__":
    asyncio.run(main(WEBS[sys.argv[1]]))
