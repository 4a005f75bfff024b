"""SearXNG's search API: https://docs.searxng.org/dev/search_api.html"""

from collections.abc import Iterator

from crawler.web.services.json_api import JsonClient, SearchHit, ServiceError, found, objects, status_problem

_MAX_PAGES = 5
# The limiter refuses a request whose headers are not a browser's, however slowly it comes. We do not pose as one.
_LIMITER = (
    "its limiter refuses programs (HTTP 429), at any pace. If the instance is yours, add this machine's address to the "
    "pass list: pass_ip under [botdetection.ip_lists] in its limiter.toml. Or else set server: limiter and "
    "public_instance to false in its settings.yml. If it is not yours, ask its owner, or run your own."
)


class Searxng:
    def __init__(self, url: str, client: JsonClient) -> None:
        self._endpoint = url.partition("?")[0].rstrip("/").removesuffix("/search") + "/search"
        self._client = client

    def search(self, query: str) -> Iterator[SearchHit]:
        """Best first. Each page of results is asked for only when it is needed."""
        seen: set[str] = set()
        for number in range(1, _MAX_PAGES + 1):
            status, data = self._client.get(self._endpoint, {"q": query, "format": "json", "pageno": number})
            if status == 403:
                raise ServiceError(
                    "it refuses JSON (HTTP 403). Add json to search: formats in its settings.yml, or use another "
                    "instance."
                )
            if status == 429:
                raise ServiceError(_LIMITER)
            if status == 400 and data.get("error"):
                raise ServiceError(f"it refuses the query: {data['error']!s:.200}. Give another with --query.")
            if status != 200:
                raise ServiceError(status_problem(status))
            if not isinstance(data.get("results"), list):
                raise ServiceError("its answer is not SearXNG's JSON. Check its address.")
            if number == 1 and not data["results"] and (silent := data.get("unresponsive_engines")):
                raise ServiceError(f"it found nothing, and its engines failed: {_engines(silent)}. Try again later.")
            before = len(seen)
            for result in objects(data["results"]):
                if (page := found(result.get("url"), result.get("title"))) and page.url not in seen:
                    seen.add(page.url)
                    yield page
            if len(seen) == before:  # the JSON does not say whether there is a next page
                return


def _engines(pairs: object) -> str:
    listed = pairs if isinstance(pairs, list) else []
    named = [f"{pair[0]} ({pair[1]})" for pair in listed if isinstance(pair, list) and len(pair) > 1]
    return ", ".join(named)[:200] or "it does not say which"
