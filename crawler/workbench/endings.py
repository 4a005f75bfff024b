"""Says how the last run ended, and if it fetched little, why and what to do. All of it comes from the database."""

import re
from typing import NamedTuple

from crawler.core.messages import count
from crawler.core.results import Run, Status
from crawler.store.repository.workbench import DeadSeed

SEEDS = ("Seeds", "/setup/seeds")
SETTINGS = ("Settings", "/setup/settings")
TUNE = ("Tune", "/tune")


class Cure(NamedTuple):
    advice: str
    places: list[tuple[str, str]]  # the name and path of each page that it needs


class Ending(NamedTuple):
    word: str
    cause: str
    cure: Cure | None = None


_PLAIN = {
    "max_pages": Ending("Paused", "It has tried as many pages as it was allowed."),
    "max_new_pages": Ending("Paused", "It has tried as many new pages as one run was allowed."),
    "max_time": Ending("Paused", "It has run for as long as it was allowed."),
    "waiting": Ending("Waiting", "The hosts that are left have asked for a rest. Resume later."),
    "interrupted": Ending("Stopped", "Nothing is lost, and it will go on from where it stopped."),
}
_AGAIN = "Then resume, with “Try failed URLs again” ticked."
_GONE = r"HTTP (404|410)"
_CURES = {  # the first whose pattern is in the reason
    r"proxy|HTTP (407|502|504)": Cure(
        f"A proxy or gateway could not pass the requests on. Check the proxy, or wait if you use none. {_AGAIN}",
        [SETTINGS],
    ),
    _GONE: Cure("There is no page at such an address. Correct the seeds, or add others.", [SEEDS]),
    r"disallowed|challenge|login|consent|HTTP (401|403|451)": Cure(
        "Such a site does not let crawlers in. Add seeds at other sites.", [SEEDS]
    ),
    r"deny_|allow_": Cure("The project's settings rule these addresses out. Change either.", [SETTINGS, SEEDS]),
    r"DNS|connection|timeout|TLS": Cure(
        f"Check the addresses, this machine's connection and the proxy. {_AGAIN}", [SEEDS, SETTINGS]
    ),
    r"HTTP (429|5\d\d)": Cure(f"Such a site is down or busy. Wait a while. {_AGAIN}", []),
}
_OTHER_SEEDS = Cure("Check the addresses in your browser, or add other seeds.", [SEEDS])
_LOWER_LIMIT = Cure("Add seeds that are nearer the subject, or lower the limit.", [SEEDS, TUNE])


def describe(run: Run, stored: int, dead_seeds: list[DeadSeed], status: Status | None) -> Ending:
    """`status` is None while it is being counted. The answer then claims less."""
    reason = run.reason or ""
    if run.is_import and run.ending == "complete":
        return Ending("Imported", "The pages of an archive are stored. A crawl goes on from their links.")
    if run.is_import:
        return Ending("Import stopped", "Its pages are kept. Import the same files again to go on.")
    if run.ending == "interrupted":
        if reason in ("killed", "failed") or reason.endswith("."):  # an error's message is a sentence
            cause = reason if reason.endswith(".") else "It ended unexpectedly."
            return Ending("Stopped", f"{cause} {_PLAIN['interrupted'].cause}")
        return _PLAIN["interrupted"]
    if dead_seeds and (reason == "every seed failed" or (not stored and reason not in _PLAIN)):
        commonest = dead_seeds[0].reason
        cause = f"No seed gave a page. The commonest reason: {commonest}."
        return Ending("No seed could be fetched", cause, _cure(commonest) or _OTHER_SEEDS)
    if reason.startswith("no site answers"):
        cure = Cure("Check this machine's connection and the proxy, then resume.", [SETTINGS])
        return Ending("No site answers", f"The requests failed with: {reason.partition(': ')[2]}.", cure)

    errors = status.diagnosis.errors if status else {}
    curable = {why: urls for why, urls in errors.items() if not re.search(_GONE, why)}
    if sum(curable.values()) > run.pages:
        commonest = max(curable, key=curable.__getitem__)
        cause = (
            f"The last run stored {count(run.pages, 'page')}, and {count(sum(curable.values()), 'URL')} could not be "
            f"fetched. The commonest reason: {commonest}."
        )
        return Ending("Incomplete", cause, _cure(commonest))
    if run.ending != "complete":
        return _PLAIN.get(reason) or _PLAIN.get(run.ending or "") or Ending("Partial", f"It was cut short by {reason}.")
    if status is None:
        return Ending("Ended", "Counting what it fetched…")
    if not any(domain.pages for domain in status.domains):
        cause = "No page passed a limit, and no link is left to follow."
        return Ending("Nothing relevant was found", cause, _LOWER_LIMIT)
    failed = f", but {count(status.urls['failed'], 'URL')} failed" if status.urls["failed"] else ""
    return Ending("Complete", f"Every URL within reach has been tried{failed}. New seeds or terms lead further.")


def _cure(reason: str) -> Cure | None:
    return next((cure for pattern, cure in _CURES.items() if re.search(pattern, reason)), None)
