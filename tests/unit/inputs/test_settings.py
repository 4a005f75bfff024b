"""ontocrawl.toml, through `check`."""

import shutil

import pytest

from crawler import InputError, Project
from crawler.inputs.settings import read_settings
from tests.support.projects import SAMPLES

DOMAIN = '[domains.cricket]\nweights = "w.csv"\n'
SEEDS = '[crawl]\nseeds = ["https://example.org/"]\n'
MINIMAL = SEEDS + DOMAIN


@pytest.fixture
def check(tmp_path):
    (tmp_path / "w.csv").write_text("term,weight\ncricket,0.9\numpire,0.4\n")
    shutil.copy(SAMPLES / "cricket.ttl", tmp_path)

    def run(content):
        (tmp_path / "ontocrawl.toml").write_bytes(content.encode() if isinstance(content, str) else content)
        return Project(tmp_path).check()

    return run


def test_one_domain_and_a_seed_are_enough(check, tmp_path):
    (row,) = check(MINIMAL)
    assert (row["domain"], row["terms"], row["scoring"]) == ("cricket", 2, "balanced")
    settings = read_settings(tmp_path)
    assert (settings.crawl.tolerance, settings.crawl.max_depth, settings.crawl.max_pages) == (2, 10, 10_000)
    assert (settings.fetch.delay, settings.fetch.per_host, settings.fetch.allow_private) == (1, 1, False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_settings_saved_on_windows(check, encoding):
    content = MINIMAL.replace("cricket", '"café"').replace('"w.csv"', r"'.\w.csv'").replace("\n", "\r\n")
    assert check(content.encode(encoding))[0]["domain"] == "café"


@pytest.mark.parametrize("value", ['".AC.in"', '["ac.in", ".ac.in"]'])
def test_spellings_of_an_extension(check, value):
    assert check(f"{MINIMAL}extensions = {value}")[0]["extensions"] == ["ac.in"]


def test_a_limit_of_zero_is_a_limit(check):
    assert check(MINIMAL + "limit = 0")[0]["rel_lmt"] == 0


def test_an_ontology_is_compiled_on_the_fly_unless_tables_are_named(check, tmp_path):
    line = 'ontology = "cricket.ttl"\n'
    assert [(row["terms"], row["synonyms"]) for row in check(f"{SEEDS}[domains.a]\n{line}{DOMAIN}{line}")] == [
        (5, 2),
        (2, 0),
    ]
    assert not list(tmp_path.rglob("cricket*.csv"))


def test_a_synonym_of_an_unknown_term_is_warned_of(check, tmp_path, caplog):
    (tmp_path / "s.csv").write_text("term,synonym\nUmpires,referee\nbat,blade\n")
    assert check(MINIMAL + 'syntable = "s.csv"')[0]["synonyms"] == 1
    assert "s.csv: the weight table lacks 'bat'" in caplog.text


@pytest.mark.parametrize(
    ("content", "parts"),
    [
        (DOMAIN, ["no seeds", "Add some under [crawl]"]),
        (SEEDS + "[domains.cricket]", ["[domains.cricket]", 'Add ontology = "..."']),
        (MINIMAL + "limit = 1,5", ["not valid TOML", "line 5"]),
        (MINIMAL + r'syntable = "C:\Users\s.csv"', ["line 5", "write / for \\"]),
        (MINIMAL + "limt = 1", ["'limt' under [domains.cricket]", "Did you mean 'limit'?"]),
        (MINIMAL.replace("domains", "domain"), ["'domain'", "Did you mean 'domains'?"]),
        (MINIMAL + "delay = 1", ["'delay'", "belongs under [fetch]"]),
        (MINIMAL + 'limit = "1"', ["[domains.cricket] limit", "number"]),
        (MINIMAL + "limit = nan", ["[domains.cricket] limit", "finite"]),
        (MINIMAL + 'scoring = "classic"', ["[domains.cricket]", "limit = 12.5"]),
        (MINIMAL + 'scoring = "best"', ["scoring", "'balanced' or 'classic'"]),
        (MINIMAL + 'extensions = ["in, uk"]', ["extensions", "Write one like 'in'"]),
        (MINIMAL + 'seeds = ["htp://example.org"]', ["[domains.cricket] seeds", "Write one like"]),
        (MINIMAL.replace("cricket", '"a/b"'), ["'a/b'", "without '/'"]),
        (SEEDS + "tolerance = -1\n" + DOMAIN, ["[crawl] tolerance", "greater than or equal to 0"]),
        (SEEDS + "workers = true\n" + DOMAIN, ["[crawl] workers", "integer"]),
        (SEEDS + 'strategy = "adaptiv"\n' + DOMAIN, ["[crawl] strategy", "Did you mean 'adaptive'?"]),
        (SEEDS + 'deny_patterns = ["("]\n' + DOMAIN, ["[crawl] deny_patterns", "not a regular expression"]),
        (SEEDS + 'allow_hosts = ["example.org/a"]\n' + DOMAIN, ["[crawl] allow_hosts", "like 'example.org'"]),
        (SEEDS + 'shares = { "criket/in" = 3 }\n' + DOMAIN, ["[crawl] shares", "Did you mean 'cricket'?"]),
        (MINIMAL + '[fetch]\nproxy = "socks5://me:secret@127.0.0.1"', ["[fetch] proxy", "Write one like"]),
    ],
)
def test_bad_settings_name_the_file_the_place_and_the_cure(check, tmp_path, content, parts):
    with pytest.raises(InputError) as caught:
        check(content)
    message = str(caught.value)
    assert message.startswith(f"{tmp_path / 'ontocrawl.toml'}: ")
    assert [part for part in parts if part not in message] == [], message
    assert "\n" not in message
    assert "secret" not in message


def test_missing_files(check, tmp_path):
    with pytest.raises(InputError, match=r"ontocrawl\.toml: no such file. Run 'ontocrawl init'"):
        Project(tmp_path).check()
    with pytest.raises(InputError, match=r"s\.csv: no such table. Run 'ontocrawl compile'"):
        check(MINIMAL + 'ontology = "cricket.ttl"\nsyntable = "s.csv"')
