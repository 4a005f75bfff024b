"""What a page and a link's own words say about each domain, on a scale that all domains share."""

import functools
import operator
import re
from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import unquote

from crawler.core import urls
from crawler.core.records import Document, Link
from crawler.scoring.matcher import Hit, with_lines
from crawler.scoring.scorer import Scorer, Scores
from crawler.text.words import Folded

Evidence = dict[int, float]  # by domain, from 0 to 1; a domain with none is left out

_NONE: Evidence = {}  # shared, so never changed
_MOST_KNOWN = 20_000
_MAX_ANCHOR_LENGTH = 300
_OTHER_EXTENSION = 0.25  # a page that a domain cannot keep is worth only the tunnel through it
_VALUE = operator.itemgetter(1)
_FILE_ENDING = re.compile(r"\.[a-z]{2,5}$")
_SERIAL_NUMBER = re.compile(r"\d{5,}")  # says nothing, and would make each URL new to every cache
_URL_PUNCTUATION = re.compile(r"[\W_]+")


@functools.lru_cache(maxsize=15_000)
def path_words(url: str) -> str:
    path = unquote(_FILE_ENDING.sub("", url.split("/", 3)[3])[:_MAX_ANCHOR_LENGTH])
    return _SERIAL_NUMBER.sub("0", _URL_PUNCTUATION.sub(" ", path))


def url_words(url: str) -> str:
    return f"{urls.host_of(url).replace('.', ' ')} {path_words(url)}"


def anchor_of(document: Document, link: Link) -> str:
    return document.text[link.start : min(link.end, link.start + _MAX_ANCHOR_LENGTH)]


class LinkScorer:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._heaviest = [max(max(weights), 1e-9) for weights in scorer.weights]
        self._choosy = {place: each.extensions for place, each in enumerate(scorer.domains) if each.extensions}
        self._known: dict[str, Evidence] = {}

    def of_page(self, scores: Scores, fetched_for: int) -> Evidence:
        """For the domains that the page is relevant to or, inside a tunnel, for the one that dug it. 0.5 at the limit.

        A stray word must not hand a tunnel's links to another domain, where they would use up its share.
        """
        evidence = {}
        for domain in [place for place, is_relevant in enumerate(scores.relevant) if is_relevant] or [fetched_for]:
            rel_val, rel_lmt = max(scores.rel_vals[domain], 0.0), self._scorer.domains[domain].rel_lmt
            evidence[domain] = rel_val / (rel_val + (rel_lmt if rel_lmt > 0 else self._heaviest[domain]))
        return evidence

    def of_hits(self, hits: Sequence[Hit], half_at: float = 0.5) -> Evidence:
        sums: Evidence = {}
        if not hits:
            return sums
        for domain, term in {hit[1:] for hit in hits}:
            sums[domain] = sums.get(domain, 0.0) + self._scorer.weights[domain][term] / self._heaviest[domain]
        return {domain: total / (total + half_at) for domain, total in sums.items() if total > 0}

    def of_text(self, text: str) -> Evidence:
        return self.of_texts([text])[0]

    def of_texts(self, texts: Sequence[str]) -> list[Evidence]:
        """Those that are new are matched in one pass, which costs half as much as one by one."""
        known = self._known
        if len(known) > _MOST_KNOWN:
            known.clear()
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known |= dict.fromkeys(new, _NONE)
            owners = [text for text in new for _ in range(text.count("\n") + 1)]  # of each line
            folded, hits = Folded("\n".join(new).replace("\0", " ")), defaultdict[str, list[Hit]](list)
            for line, hit in with_lines(folded, self._scorer.matcher.find(folded)):
                hits[owners[line]].append(hit)
            known |= {text: self.of_hits(own) for text, own in hits.items()}
        return list(map(known.__getitem__, texts))

    def best(self, promise: Evidence, url: str) -> tuple[int, float]:
        """The domain to which a link promises most, and how much."""
        if self._choosy:
            host = urls.classify_host(urls.host_of(url))
            promise = {
                domain: value * (1 if host.is_among(self._choosy.get(domain, ())) else _OTHER_EXTENSION)
                for domain, value in promise.items()
            }
        return max(promise.items(), key=_VALUE)


def blend(*parts: tuple[float, Evidence]) -> Evidence:
    total: Evidence = {}
    for factor, evidence in parts:
        for domain, value in evidence.items():
            total[domain] = total.get(domain, 0.0) + factor * value
    return total
