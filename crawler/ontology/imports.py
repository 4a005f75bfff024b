"""An ontology together with all that it imports."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from crawler.core import urls
from crawler.core.errors import InputError
from crawler.core.messages import Warn
from crawler.inputs import files
from crawler.ontology import archives, dependencies, locations
from crawler.ontology.bundles import Bundle, names_of, read_bundle
from crawler.ontology.graphs import BASE, BASE_FOLDER, Graph
from crawler.web.fetch.proxies import Proxies
from crawler.web.fetch.responses import Response

MAX_IMPORTS = 500
MAX_SECONDS = 120.0  # for one download
_ACCEPT_ONTOLOGY = "application/rdf+xml, text/turtle;q=0.9, application/owl+xml;q=0.8, */*;q=0.1"
_ACCEPT_CONTEXT = "application/ld+json, application/json;q=0.9"

_Read = TypeVar("_Read")


class DownloadError(Exception):
    """Its text is the reason, to be put in a sentence."""


class _Source(NamedTuple):
    path: Path
    url: str | None  # of a downloaded file


@dataclass
class Loader:
    path: Path
    warn: Warn
    may_download: bool = False
    proxy: str = ""
    whole: bool = False
    is_partial: bool = False  # set once an import or a context could not be read

    def load(self) -> tuple[Graph, Graph]:
        """The file's own graph, and one that holds its imports too."""
        main = _Source(self.path, None)
        self.dependencies: list[dependencies.Dependency] = []  # the files read, and the searches for them
        self._paths = {self.path.resolve()}
        self._named_hosts: set[str | None] = set()  # by local files
        first = self._bundle(self._read(self.path), main)
        documents = [(first, main)]
        seen: set[str] = set()
        for bundle, source in documents:
            seen.update(*map(names_of, bundle.graphs))
            for address in bundle.imports:
                if address.rstrip("/#") not in seen:
                    seen.add(address.rstrip("/#"))
                    documents += self._import(address, source)
            if len(documents) > MAX_IMPORTS:
                raise InputError(f"{self.path}: this ontology has over {MAX_IMPORTS} imports. Compile a part of it.")
        own, graphs = first.graphs[0], [graph for bundle, _ in documents for graph in bundle.graphs]
        if len(graphs) == 1:
            return own, own
        everything = Graph()
        while graphs:
            everything.update(graphs.pop())
        return own, everything

    def _read(self, path: Path, kind: str = "ontology") -> bytes:
        data = files.read_bytes(path, kind, archives.MAX_BYTES)
        self.dependencies.append(dependencies.of_bytes(path, data))
        return data

    def _bundle(self, data: bytes, source: _Source) -> Bundle:
        def find_context(address: str, named_by: str) -> Any:
            is_direct = named_by == BASE or named_by.startswith(BASE_FOLDER)
            return self._context(address, source if is_direct else source._replace(url=named_by))

        return read_bundle(data, source.path, find_context, base=source.url or BASE, whole=self.whole)

    def _import(self, address: str, named_by: _Source) -> list[tuple[Bundle, _Source]]:
        try:
            for source in self._local(address, named_by):
                if source.path.resolve() == named_by.path.resolve():
                    continue  # its namesake elsewhere is meant
                if source.path.resolve() in self._paths:
                    return []
                self._paths.add(source.path.resolve())
                return [(self._bundle(self._read(source.path), source), source)]
            return [self._download(address, named_by, _ACCEPT_ONTOLOGY, self._bundle)]
        except DownloadError as error:
            self.is_partial = True
            self.warn(
                f"{named_by.path}: the import {_shown(address)} is not read: {error}. "
                f"Put it beside the ontology or in {locations.CATALOG}{self._or_download}."
            )
            return []

    def _context(self, address: str, named_by: _Source) -> Any:
        try:
            for source in self._local(address, named_by):
                if source.path.resolve() not in self._paths and source.path.suffix not in (".owl", ".ttl", ".rdf"):
                    kind = "JSON-LD context"
                    return _parse_context(files.decode_saved(self._read(source.path, kind), source.path, kind), source)
            return self._download(address, named_by, _ACCEPT_CONTEXT, _parse_context)[0]
        except DownloadError as error:
            self.is_partial = True
            self.warn(
                f"{named_by.path}: the context {_shown(address)} is not read: {error}. Its keys are taken for those "
                f"of SKOS and OWL. To be exact, name a copy in {locations.CATALOG}{self._or_download}."
            )
            return None

    @property
    def _or_download(self) -> str:
        return "" if self.may_download else ", or run 'ontocrawl compile --download'"

    def _local(self, address: str, named_by: _Source) -> list[_Source]:
        if not named_by.url:
            self._named_hosts.add(_host(address))
        elif not address.startswith(("http://", "https://")):
            return []  # a remote file has no say over local paths
        copy = locations.saved_copy(address, self.path.parent)
        place = (address, self.path.parent, named_by.path.parent)
        found = list(locations.candidates(*place))
        self.dependencies.append(dependencies.of_search(*place, found))
        return [_Source(path, address if path == copy else None) for path in found]

    def _download(
        self, address: str, named_by: _Source, accept: str, read: Callable[[bytes, _Source], _Read]
    ) -> tuple[_Read, _Source]:
        if not self.may_download or _shown(address) != address:
            raise DownloadError("there is no local copy")
        source = _Source(locations.saved_copy(address, self.path.parent), address)
        # Only a host that the curator named may be private: a remote file must not steer requests into their network.
        host = _host(named_by.url or address)
        data = _get(address, accept, self.proxy, host if host in self._named_hosts else None)
        try:
            result = read(data, source)
        except (InputError, ValueError):
            raise DownloadError("the address does not give a readable document") from None
        files.write_whole(source.path, data)
        return result, source


def _host(address: str) -> str | None:
    return (url := urls.normalise(address)) and urls.host_of(url)


def _get(address: str, accept: str, proxy: str, trusted_host: str | None) -> bytes:
    # Most compiles download nothing, and need not load the HTTP libraries.
    from requests.utils import parse_header_links

    from crawler.web.fetch.blocking import BlockingClient, RequestError

    def next_url(response: Response) -> str | None:
        if response.is_redirect:
            return response.location
        wanted = accept.partition(",")[0]
        for link in [] if wanted in response.header("content-type") else parse_header_links(response.header("link")):
            if (link.get("rel"), link.get("type")) == ("alternate", wanted):  # how schema.org serves its context
                return urls.normalise(link["url"], response.url)
        return None

    headers = {"Accept": accept, "User-Agent": "ontocrawl"}
    client = BlockingClient(headers, Proxies(proxy), trusted_host, MAX_SECONDS, files.MAX_FILE_BYTES)
    try:
        response = client.get(address, next_url)
    except RequestError as error:
        raise DownloadError(str(error)) from None
    if response.status != 200:
        raise DownloadError(f"the server answered {response.status}")
    return response.body


def _parse_context(text: str | bytes, source: _Source) -> Any:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or "@context" not in document:
        raise InputError(f"{source.path}: this is not JSON with a @context. Correct or delete it.")
    return document


def _shown(address: str) -> str:
    """A relative name as it was written."""
    folder = BASE_FOLDER
    for ups in range(BASE_FOLDER.count("/") - 2):
        if address.startswith(folder):
            return "../" * ups + address.removeprefix(folder)
        folder = folder[: folder.rindex("/", 0, -1) + 1]
    return address
