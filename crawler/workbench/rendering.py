"""The templates, and how they write numbers, addresses and messages. Everything in them is escaped."""

import re
from datetime import datetime
from urllib.parse import urlencode

import jinja2

from crawler.core.messages import count
from crawler.workbench.security import MAX_UPLOAD_MIB

COLOURS = 8  # the stylesheet's classes c0 to c7

# Messages are written for the command line. This is the same advice for the browser.
_IN_THE_BROWSER = {
    r"Run 'ontocrawl rescore' first, or crawl with --rescore\.": "Review and apply them under Tune, then try again.",
    r"^ontocrawl\.toml: there are no seeds\..*": "There are no seeds to start from. Add some under Set up.",
    r"Run 'ontocrawl crawl', or name a source: .*": "Crawl first, or name a source.",
    r"Run 'ontocrawl rescore', or name a source: .*": "Apply the edits under Tune, or name a source.",
    r"(?<=or name a source): --searxng.*": ".",
    r"Run 'ontocrawl crawl' or 'ontocrawl rescore'( first)?\.": "Crawl, or apply the edits under Tune.",
    r"Add some with 'ontocrawl label URL --\w+'.*": "Label some under Inspect.",
    r"The method pebl also needs .*": "Label five irrelevant ones under Inspect, or crawl further.",
    r"crawl --retry-failed tries it again\.": "The Monitor can try failed URLs again.",
    r"; 'ontocrawl status' shows a crawl's progress\.": ".",
    r"(?<=can suggest terms\. )Run 'ontocrawl crawl' first\.": "Crawl for more.",
    r" ?Install Debian's package wordnet-base, .*": "",
    r"'rescore --restore \d+' takes that back\.|, which --top 0 lists| 'ontocrawl crawl' fetches them\.": "",
    r" 'ontocrawl compile --dropped' lists them\.": "",
    r"Put it beside the ontology or in catalog-v001\.xml.*": "To include it, upload both in one zip file.",
    r" To be exact, name a copy in catalog-v001\.xml.*": "",
    r"Set \[crawl\] keep_responses = true, and then 'onto.*": (
        "To fetch them, tick “Keep the original responses” under Settings, "
        "and revisit the pages that are due under Monitor."
    ),
    r"'ontocrawl crawl --refresh' fetches them\.": "To fetch them, revisit the pages that are due under Monitor.",
    r"The view labels lists the tags\.": "",
    r"Give it with --example\.": "Give it as an example page.",
    r"or add --keyword WORDS\.": "or add keywords.",
    r"^--(?:keyword|searxng|mediawiki|forward) ": "",
    r"^--keyword: ": "",
    r"Give --query WORDS\.|Give another with --query\.": "Give other words to search for.",
    r"correct \[fetch\] proxy or the proxy variables": "correct the proxy under Settings",
    r"Set \[fetch\] contact:": "Give a contact address under Settings:",
    r"raise \[fetch\] delay": "raise the delay under Settings",
    r", or raise \[fetch\] timeout": "",
    r"Preview the new ones with 'ontocrawl rescore --dry-run'.*": "Review and apply the new ones under Tune.",
    r"(?<=an earlier version\. )Run 'ontocrawl rescore'\.": "Review and apply the new ones under Tune.",
    r"until 'ontocrawl rescore'\.": "until you apply the new ones under Tune.",
    r"Or, to use only this copy's seeds, run .*": "Or, to use only this copy's seeds, apply an edit under Tune.",
    r"Run 'ontocrawl crawl' first\.": "Start a crawl under Monitor first.",
    r"Run 'ontocrawl compile' to write it, or correct the path\.": "Under Tune you can write it from the ontology.",
    r"Create it or correct the path\.": "It may have been moved or deleted.",
    r"'ontocrawl classify' trains one\.": "To train one, retrain the link ranker under Monitor.",
    r"Raise tolerance or max_depth in ontocrawl\.toml\.": "Raise the tolerance or the depth under Settings.",
    r"Add --mediawiki URL to ask a wiki": "You can ask a wiki",
    r" ?Add --weight or --synonym-of\.| To change its weight, add --weight\.": "",
    r"Edit the file to agree, or run 'ontocrawl label' to mark it again\.": "You can mark it again under Inspect.",
    r"use 'ontocrawl label' with --include, .*": "change it under Inspect.",
    r" Give --include without --domain to lift that\.| 'ontocrawl explain' with that URL says why\.": "",
    r"Run 'ontocrawl worker' on any machine": "Ask whoever set up this project to start one",
    r"Run 'pip install py-horned-owl'\.": "Ask whoever installed Ontocrawl to add it.",
    r"\[render\] needs Playwright\..*|\[render\] .*, or set \[render\] browser\.": (
        "Rendering needs Playwright and Chromium, and this machine lacks one of them. Turn it off under Settings."
    ),
    r"\. Correct \[render\] browser|; if you trust the sites, set \[render\] sandbox = false": (
        ". You can turn rendering off under Settings"
    ),
}


def link(path: str, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value not in (None, "")}, doseq=True)
    return f"{path}{'&' if '?' in path else '?'}{query}" if query else path


def exact(number: float) -> str:
    """For a field, which must read back the same."""
    return repr(number).removesuffix(".0")


def _number(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 1_000 else f"{value:.3g}".replace("-", "−")


def _score(value: float | None) -> str:
    return _number(value) if value is None or abs(value) >= 100 else f"{value:.3f}".replace("-", "−")


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.095 else f"{share:.0%}"


def moment(time: datetime) -> str:
    local = time.astimezone()
    return f"{local:%H:%M:%S}" if local.date() == datetime.now().date() else f"{local.day} {local:%b %Y, %H:%M}"


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"


def short(text: str, length: int) -> str:
    text = "".join(filter(str.isprintable, text[: length + 1]))
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


@jinja2.pass_context
def _message(context: jinja2.runtime.Context, message: object) -> str:
    text = str(context["without_paths"](str(message)))
    for pattern, advice in _IN_THE_BROWSER.items():
        text = re.sub(pattern, advice, text)
    return text


@jinja2.pass_context
def _colour(context: jinja2.runtime.Context, domain: str) -> str:
    names = list(context["context"].settings.domains)  # in the file's order, so that a new domain recolours no other
    return f"c{names.index(domain) % COLOURS}" if domain in names else ""


templates = jinja2.Environment(
    loader=jinja2.PackageLoader("crawler.workbench"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters |= {
    "count": count,
    "exact": exact,
    "number": _number,
    "score": _score,
    "percent": _percent,
    "moment": moment,
    "duration": _duration,
    "short": short,
    "message": _message,
    "colour": _colour,
    "bare": lambda url: url.partition("://")[2].removesuffix("/"),
}
templates.globals.update(link=link, max_upload_mib=MAX_UPLOAD_MIB, colours=COLOURS)
