"""ontocrawl.toml: its keys, their defaults and their checks."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from crawler.core import urls
from crawler.core.errors import InputError, suggestion
from crawler.core.records import Scoring
from crawler.inputs.files import read_text
from crawler.text.languages import tags_in
from crawler.text.printable import is_printable

FILE_NAME = "ontocrawl.toml"
MOST_PAGES = 10**15
MOST_RESULT_PAGES = 100_000
MOST_WORKERS = 64  # on one machine


def _extension(text: str) -> str:
    if not text:  # numeric and one-word hosts
        return ""
    if name := urls.ascii_name(text):
        return name
    raise ValueError(f"'{text}' is not an extension. Write one like 'in' or 'ac.in'")


def _host(text: str) -> str:
    url = urls.normalise(text)
    if name := urls.host_of(url) if url and url == urls.origin_of(url) + "/" else urls.ascii_name(text):
        return name
    raise ValueError(f"'{text}' is not a host name. Write one like 'example.org'")


def _search_host(text: str) -> str:
    """A host with any port, or else the URL of the page that has the search box."""
    text = text.strip()
    if re.fullmatch(r"[^/]+:[0-9]+/?", text) and (url := urls.normalise(f"http://{text}")):
        return f"{urls.host_of(url)}:{int(text.rstrip('/').rpartition(':')[2])}"
    if name := urls.ascii_name(text.removesuffix("/")):
        return name
    if "/" in text and (url := urls.from_typed(text)):
        return url
    raise ValueError(f"'{without_login(text)}' is not a host. Write one like 'example.org' or 'example.org:8080'")


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"'{text}' is not a regular expression: {error}") from None
    return text


def _one_line(text: str) -> str:
    if not is_printable(text):
        raise ValueError("it must be one line of printable text. In a path, write / for \\")
    return text


def _languages(value: object) -> str:
    tags = value if isinstance(value, list) else [value]
    if not all(isinstance(tag, str) for tag in tags):
        raise ValueError('it must be a tag such as "de", or a list such as ["de", "fr"]')
    setting = ", ".join(map(str, tags))
    try:
        tags_in(setting)
    except InputError as error:
        raise ValueError(str(error)) from None
    return setting


def _schema_name(name: str) -> str:
    if not 0 < len(name.encode()) < 64 or name.startswith("pg_") or not name.isprintable():
        raise ValueError("it must have 1 to 63 characters and not start with pg_")
    return name


def _oai_namespace(name: str) -> str:
    if name and not re.fullmatch(r"[A-Za-z][A-Za-z0-9-]*(?:\.[A-Za-z][A-Za-z0-9-]*)+", name):
        raise ValueError("it must be a domain name whose words each start with a letter, such as 'crawl.example.org'")
    return name


def proxy_url(text: str) -> str:
    """The URL of an HTTP proxy, which may be given without its scheme."""
    url = text if "://" in text or not text else f"http://{text}"
    try:
        parts = urlsplit(url)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if url and not is_usable:
        raise ValueError("it is not the address of an HTTP proxy. Write one like 'http://127.0.0.1:3128'")
    return url


def without_login(url: str) -> str:
    return re.sub(r"(?<=://).*@", "", url)


_AsList = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_Extensions = Annotated[list[Annotated[str, AfterValidator(_extension)]], _AsList]
_Hosts = Annotated[list[Annotated[str, AfterValidator(_host)]], _AsList]
_Seeds = Annotated[list[str], _AsList]
_FilePath = Annotated[str, AfterValidator(_one_line)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class CrawlSettings(_Section):
    seeds: _Seeds = []
    tolerance: int = Field(2, ge=0, le=10**9)
    adaptive_tunnelling: bool = False
    max_depth: int = Field(10, ge=0, le=10**9)
    max_pages: int = Field(10_000, ge=1, le=MOST_PAGES)
    max_time: float = Field(0, ge=0)
    workers: int = Field(default_factory=lambda: min(os.cpu_count() or 1, 8), ge=0, le=MOST_WORKERS)
    strategy: str = "adaptive"
    strategy_options: dict[str, bool | int | float | str] = {}
    extensions: _Extensions = []
    allow_hosts: _Hosts = []
    deny_hosts: _Hosts = []
    deny_patterns: Annotated[list[Annotated[str, AfterValidator(_pattern)]], _AsList] = []
    sitemaps: bool = False
    search_hosts: Annotated[list[Annotated[str, AfterValidator(_search_host)]], _AsList] = []
    max_result_pages: int = Field(300, ge=1, le=MOST_RESULT_PAGES)  # for each of those hosts and each domain
    keep_responses: bool = True
    max_repeats: int = Field(1_000, ge=0, le=10**9)
    shares: dict[str, Annotated[float, Field(ge=0, le=10**9)]] = {}


class FetchSettings(_Section):
    delay: float = Field(1.0, ge=0, le=86_400)
    per_host: int = Field(1, ge=1, le=10_000)
    concurrency: int = Field(64, ge=1, le=10_000)
    timeout: float = Field(30, gt=0, le=86_400)
    proxy: Annotated[str, AfterValidator(proxy_url)] = ""
    contact: Annotated[str, AfterValidator(_one_line)] = ""
    allow_private: bool = False


class RenderSettings(_Section):
    hosts: _Hosts = []
    empty_pages: bool = False
    browser: _FilePath = ""
    sandbox: bool = True
    timeout: float = Field(60, gt=0, le=3_600)

    @property
    def is_wanted(self) -> bool:
        return bool(self.hosts or self.empty_pages)


def stop_grace(fetch: FetchSettings, render: RenderSettings) -> float:
    """The seconds that a stop allows for the pages in flight."""
    return fetch.timeout + (render.timeout if render.is_wanted else 0) + 1


class RefreshSettings(_Section):
    interval: float = Field(86_400, ge=0, le=10**9)
    min_interval: float = Field(3_600, ge=0, le=10**9)
    max_interval: float = Field(30 * 86_400, ge=0, le=10**9)
    max_outage: float = Field(30 * 86_400, ge=0, le=10**9)
    max_new_pages: int | None = Field(None, ge=0, le=MOST_PAGES)  # None: it follows max_pages
    keep_versions: bool | None = None  # None: of repository pages


class OaiSettings(_Section):
    namespace: Annotated[str, AfterValidator(_oai_namespace)] = ""


class DatabaseSettings(_Section):
    url: str = ""
    schema_name: Annotated[str, AfterValidator(_schema_name)] = Field("ontocrawl", alias="schema")


class DomainSettings(_Section):
    ontology: _FilePath = ""
    subtree: Annotated[list[str], _AsList] = []
    language: Annotated[str, BeforeValidator(_languages)] = ""  # a list is joined by commas, as --language takes it
    reasoning: bool = False
    weights: _FilePath = ""
    syntable: _FilePath = ""
    scoring: Scoring = "balanced"
    limit: float | None = None
    meaning: bool = True
    classifier_weight: float = Field(0, ge=0, le=1)
    seeds: _Seeds = []
    extensions: _Extensions = []

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.ontology and not self.weights:
            raise ValueError('it names neither an ontology nor a weight table. Add ontology = "..." or weights = "..."')
        if self.scoring == "classic" and self.limit is None:
            raise ValueError("classic scoring has no default limit. Add one, such as limit = 12.5")
        return self


class Settings(_Section):
    crawl: CrawlSettings = Field(default_factory=lambda: CrawlSettings.model_validate({}))
    fetch: FetchSettings = FetchSettings.model_validate({})
    render: RenderSettings = RenderSettings.model_validate({})
    refresh: RefreshSettings = RefreshSettings.model_validate({})
    oai: OaiSettings = OaiSettings.model_validate({})
    database: DatabaseSettings = DatabaseSettings.model_validate({})
    domains: dict[str, DomainSettings] = {}

    @model_validator(mode="after")
    def _names_fit(self) -> Self:
        for name in self.domains:
            if not name.strip() or "/" in name or not is_printable(name):
                raise ValueError(f"{name!r} cannot name a domain. Use printable text without '/'")
        for key in self.crawl.shares:
            try:
                domain, _ = split_share(key)
            except ValueError as error:
                raise ValueError(f"[crawl] shares: {error}") from None
            if domain not in self.domains:
                raise ValueError(
                    f"[crawl] shares names the unknown domain '{domain}'. {suggestion(domain, self.domains)}"
                )
        return self


def split_share(key: str) -> tuple[str, str | None]:
    """The domain and extension of `cricket/in`; no extension for `cricket`."""
    domain, slash, extension = key.partition("/")
    return domain, _extension(extension) if slash else None


def read_settings(folder: Path, overrides: dict[str, Any] | None = None) -> Settings:
    """`overrides` replace keys of [crawl], as the flags of `crawl` do."""
    path = folder / FILE_NAME
    if not path.exists():
        raise InputError(f"{path}: no such file. Run 'ontocrawl init' to make a project, or name one with --project.")
    text = read_text(path, "settings file")
    try:
        values = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: this is not valid TOML: {error}. {_toml_fix(str(error), text)}") from None
    settings = checked_settings(values, f"{path}: ")
    return checked_settings(values | {"crawl": values.get("crawl", {}) | overrides}, "") if overrides else settings


def _toml_fix(problem: str, text: str) -> str:
    if "\\" in problem or "hex" in problem:
        return "In a path, write / for \\."
    line = re.search(r"line (\d+)", problem)
    if line and re.search("[“”‘’\u00a0]", text.split("\n")[int(line[1]) - 1]):
        return "Replace its curly quotation marks or no-break spaces with plain ones."
    return "Correct that line."


def checked_settings(values: dict[str, Any], source: str) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        message = _describe(first)
        raise InputError(source + message + ("" if message.endswith((".", "?")) else ".")) from None


_SECTIONS: dict[str, type[_Section]] = {
    "crawl": CrawlSettings,
    "fetch": FetchSettings,
    "render": RenderSettings,
    "refresh": RefreshSettings,
    "oai": OaiSettings,
    "database": DatabaseSettings,
    "domains": DomainSettings,
}


def _keys(model: type[_Section]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def _describe(error: ErrorDetails) -> str:
    path = [part for part in error["loc"] if isinstance(part, str)]
    depth = 2 if path[:1] == ["domains"] else 1
    section, key = ".".join(path[:depth]), ".".join(path[depth:])
    if error["type"] == "extra_forbidden":
        name = path[-1]
        homes = [each for each, model in _SECTIONS.items() if name in _keys(model)]
        known = _keys(_SECTIONS[path[0]] if key else Settings)
        fix = f"It belongs under [{homes[0].replace('domains', 'domains.NAME')}]." if homes else suggestion(name, known)
        return f"unknown key '{name}'{f' under [{section}]' if key else ''}. {fix}"
    place = f"[{section}] {key}".strip() if section else ""
    if error["type"] == "value_error":
        return f"{place}: {error['ctx']['error']}".removeprefix(": ")
    if error["type"] in ("model_type", "dict_type"):
        return f"{place} should be a section of keys, not a single value or a list"
    found = "" if key in ("url", "proxy") else f", not {error['input']!r:.60}"
    return f"{place} {error['msg'].removeprefix('Input ').replace('a valid ', 'of type ')}{found}"


def check_has_domain(settings: Settings) -> None:
    """A new project may have none, but nothing can be scored until it does."""
    if not settings.domains:
        raise InputError(
            f'{FILE_NAME}: there is no domain. Add a section such as [domains.cricket] with ontology = "...", '
            "or add one with 'ontocrawl draft' or 'ontocrawl serve'."
        )


def choose_domain(settings: Settings, name: str | None) -> str:
    """The domain that a command was given. It may be left out where there is only one."""
    check_has_domain(settings)
    if name is None and len(settings.domains) == 1:
        return next(iter(settings.domains))
    if name is None:
        raise InputError(f"Name a domain: {', '.join(sorted(settings.domains))}.")
    if name not in settings.domains:
        raise InputError(f"There is no domain '{name}'. {suggestion(name, settings.domains)}")
    return name
