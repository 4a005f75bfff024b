"""A domain's settings and files, read into the tables and limit that score pages."""

import contextlib
from pathlib import Path

from crawler.core.collector import collector_paused
from crawler.core.errors import InputError
from crawler.core.messages import Warn, some
from crawler.core.records import Domain, Meaning, Synonym, Tables, Term
from crawler.core.steps import step
from crawler.inputs import tables
from crawler.inputs.files import project_path
from crawler.inputs.settings import DomainSettings, Settings, check_has_domain
from crawler.inputs.tables import TermFinder
from crawler.ontology.dependencies import of_file
from crawler.ontology.hierarchy import OutlineCache
from crawler.ontology.merge import Compiled, bases_of
from crawler.scoring import balanced
from crawler.scoring.table_cache import Reading, TableCache
from crawler.text.inflection import is_known
from crawler.text.languages import VECTOR_LANGUAGES, codes_of, tags_in

_CLASSIC_FORMULA = 1
_ROWS_WORTH_CACHING = 2000


def read_domains(folder: Path, settings: Settings, warn: Warn) -> list[Domain]:
    check_has_domain(settings)
    return [read_domain(folder, name, wanted, warn) for name, wanted in sorted(settings.domains.items())]


def read_domain(folder: Path, name: str, wanted: DomainSettings, warn: Warn) -> Domain:
    cache = TableCache(folder, wanted)
    active, profile, warnings = cache.read() or _read_anew(folder, wanted, cache, warn)
    for message in warnings:
        warn(message)
    if all(term.weight <= 0 for term in active.terms):
        warn(f"The domain {name} has no term with a weight above 0.")
    for code in active.languages:
        if not is_known(code):
            warn(f"There are no rules for {name}'s language '{code}', so its terms are matched as English ones are.")
    return _domain(name, active, wanted, profile)


def default_domain(name: str, active: Tables, *, meaning: bool = True) -> Domain:
    """As these tables would score with no further setting."""
    wanted = DomainSettings.model_validate({"weights": "table", "meaning": meaning})
    return _domain(name, active, wanted, balanced.profile_of(active))


def _domain(name: str, active: Tables, wanted: DomainSettings, profile: balanced.Profile | None) -> Domain:
    extensions = tuple(sorted(set(wanted.extensions)))
    if profile is None:
        return Domain(name, active, wanted.scoring, _CLASSIC_FORMULA, wanted.limit or 0.0, extensions)
    has_meaning = wanted.meaning and len(profile.languages) == 1 and profile.languages[0] in VECTOR_LANGUAGES
    default_limit = float(f"{profile.default_limit(has_meaning=has_meaning):.3g}")
    meaning = Meaning(profile.languages[0], default_limit, round(profile.exponent(), 3)) if has_meaning else None
    limit = default_limit if wanted.limit is None else wanted.limit
    return Domain(name, active, wanted.scoring, balanced.FORMULA, limit, extensions, meaning)


def cache_if_large(folder: Path, wanted: DomainSettings, compiled: Tables, written: Compiled) -> None:
    """For tables that `compile` just wrote, so that the next command need not wait. That will report any fault."""
    if written.terms + written.synonyms < _ROWS_WORTH_CACHING:
        return
    paths = (written.weights, written.syntable)
    files = [of_file(path) for path in paths]
    is_unedited = (written.terms, written.synonyms) == (len(compiled.terms), len(compiled.synonyms)) and all(
        file.state == of_file(base).state for file, base in zip(files, bases_of(*paths), strict=True)
    )
    if is_unedited and tables.reads_back(compiled):
        languages = codes_of(tags_in(wanted.language))
        active = Tables(tuple(sorted(compiled.terms)), tuple(sorted(compiled.synonyms)), languages=languages)
        TableCache(folder, wanted).write(_with_profile(folder, wanted, active, []), files)
    else:
        with contextlib.suppress(InputError):
            read_domain(folder, "", wanted, lambda _: None)


def _with_profile(folder: Path, wanted: DomainSettings, active: Tables, warnings: list[str]) -> Reading:
    with step(f"{project_path(folder, wanted.weights or wanted.ontology)}: finding the default limit"):
        return Reading(active, balanced.profile_of(active) if wanted.scoring == "balanced" else None, warnings)


@collector_paused()
def _read_anew(folder: Path, wanted: DomainSettings, cache: TableCache, warn_once: Warn) -> Reading:
    files = [of_file(project_path(folder, name)) for name in (wanted.weights, wanted.syntable) if name]
    outline, warnings = OutlineCache(folder, wanted), list[str]()
    try:
        active = _read_tables(folder, wanted, outline, warnings.append, warn_once)
    except InputError:
        for message in warnings:  # a missing import may be the cause
            warn_once(message)
        raise
    reading = _with_profile(folder, wanted, active, warnings)
    if not wanted.weights or len(active.terms) + len(active.synonyms) >= _ROWS_WORTH_CACHING:
        cache.write(reading, [*files, *outline.dependencies])
    return reading


def _read_tables(folder: Path, wanted: DomainSettings, outline: OutlineCache, warn: Warn, warn_once: Warn) -> Tables:
    """In a fixed order, so that sorting a file in a spreadsheet is no change."""
    weights, syntable = project_path(folder, wanted.weights), project_path(folder, wanted.syntable)
    for name, path in [(wanted.weights, weights), (wanted.syntable, syntable)]:
        if name and wanted.ontology and not path.exists():
            raise InputError(f"{path}: no such table. Run 'ontocrawl compile' to write it, or correct the path.")
    languages = codes_of(tags_in(wanted.language))
    if wanted.weights:
        with step(f"{weights}: reading the table"):
            found = tables.read_weight_table(weights, warn, is_english=not languages)
    else:
        from crawler.ontology.compiler import Options, compile_with_dropped, warn_of_dropped  # slow to load

        options = Options(tuple(wanted.subtree), wanted.language, wanted.reasoning)
        ontology = project_path(folder, wanted.ontology)
        found, dropped = compile_with_dropped(ontology, warn, options, outline)
        warn_of_dropped(ontology, dropped, warn_once)
        languages = languages or found.languages
    listed = found
    if wanted.syntable:
        with step(f"{syntable}: reading the table"):
            listed = _read_syntable(syntable, found.terms, warn, is_english=not languages)
    terms, synonyms, exact = sorted(found.terms), sorted(set(listed.synonyms)), sorted({*found.exact, *listed.exact})
    return Tables(tuple(terms), tuple(synonyms), languages=languages, exact=tuple(exact))


def _read_syntable(path: Path, terms: tuple[Term, ...], warn: Warn, *, is_english: bool) -> Tables:
    find, table = TermFinder(terms, is_english=is_english), tables.read_syntable(path)
    places = [(row, find(row.term)) for row in table.synonyms]
    if unknown := list(dict.fromkeys(row.term for row, place in places if place is None)):
        warn(f"{path}: the weight table lacks {some(unknown)}, so those synonyms do not count.")
    synonyms = tuple(Synonym(terms[place].term, row.synonym) for row, place in places if place is not None)
    return Tables((), synonyms, exact=table.exact)
