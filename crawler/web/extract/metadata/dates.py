"""Dates as pages write them. A date is the day as written, in the publisher's time zone, and needs all three parts."""

import functools
import re
from datetime import UTC, date, datetime
from typing import NamedTuple

_MONTH_NAMES = """
january february march april may june july august september october november december
januar/jänner februar märz/maerz/mrz april mai juni juli august september oktober november dezember
janvier février/fevrier mars avril mai juin juillet août/aout septembre octobre novembre décembre/decembre
enero febrero marzo abril mayo junio julio agosto septiembre/setiembre octubre noviembre diciembre
janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro
gener febrer març abril maig juny juliol agost setembre octubre novembre desembre
gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre
ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie decembrie
januari februari maart/mrt/maret april mei juni juli augustus/agustus september oktober november desember
januari februari marts april maj juni juli augusti september oktober november december
tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesäkuuta heinäkuuta elokuuta syyskuuta lokakuuta marraskuuta
    joulukuuta
január február március április május június július augusztus szeptember október november december
stycznia/styczeń lutego/luty marca/marzec kwietnia/kwiecień maja czerwca/czerwiec lipca/lipiec sierpnia/sierpień
    września/wrzesień października/październik listopada grudnia/grudzień
ledna února března dubna května června července srpna září října listopadu prosince
siječnja veljače ožujka travnja svibnja lipnja srpnja kolovoza rujna oktobra studenoga prosinca
января/январь февраля/февраль марта апреля/апрель мая/май июня/июнь июля/июль августа сентября/сентябрь
    октября/октябрь ноября/ноябрь декабря/декабрь
січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня
ιανουαρίου φεβρουαρίου μαρτίου απριλίου μαΐου ιουνίου ιουλίου αυγούστου σεπτεμβρίου οκτωβρίου νοεμβρίου δεκεμβρίου
ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık
يناير فبراير مارس أبريل/ابريل مايو يونيو يوليو أغسطس سبتمبر أكتوبر نوفمبر ديسمبر
"""
_NUMBERS = re.compile(
    r"(?<![\d./-])(\d{1,4})(?:([-/.]) ?(\d\d?)\2 ?| ?[年년] ?(\d\d?) ?[月월] ?)(\d{1,4})(?![\d]|[./]\d)"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º|°)?"
_MONTH = r"(?P<month>[^\W\d_]{3,12})"
_YEAR = r"(?P<year>[12]\d\d\d)"
_WITH_NAMES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<![\d:]){_DAY}[-./ ]{{0,2}}(?:de |of |d['’])?{_MONTH}[-.,/ ]{{1,3}}(?:del? )?{_YEAR}(?!\d)",
        rf"\b{_MONTH}[-.,/ ]{{1,3}}{_DAY}[-.,/ ]{{1,3}}(?:[\d:]{{8}} (?:[A-Z]{{3,4}} )?)?{_YEAR}(?!\d)",
        rf"(?<!\d){_YEAR}[-. ]{{1,2}}{_MONTH}[-. ]{{1,2}}{_DAY}(?![\d:])",
    )
]
has_year = re.compile(r"[12][0-9]{3}").search
_STAMP = re.compile(r"(?:D:)?(\d{4})-?(\d\d)-?(\d\d)(?:\d{4}(?:\d\d)?)?(?!\d)")
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3})?")
_UNSET = {date(1970, 1, 1), date(1969, 12, 31), date(1900, 1, 1), date(1899, 12, 30), date(1601, 1, 1)}
_FIRST_YEAR = 1450
_MAX_LENGTH = 300


class FoundDate(NamedTuple):
    day: date
    start: int
    end: int


def parse_date(value: str, language: str | None = None) -> date | None:
    """The date in a field that is meant to hold one, such as an attribute or a PDF's `D:20240131`."""
    value = " ".join(value[:_MAX_LENGTH].split())
    if match := _UNIX_TIME.fullmatch(value):
        return _date(*datetime.fromtimestamp(int(match[1]), UTC).timetuple()[:3])
    if match := _STAMP.match(value):
        return _date(*map(int, match.groups()))
    return found[0].day if (found := find_dates(value, language)) else None


def find_dates(text: str, language: str | None = None) -> list[FoundDate]:
    """The dates at the start of a text with single spaces, in order. The language tag says how to read 3/4/2024."""
    if not has_year(text := text[:_MAX_LENGTH]):
        return []
    found = [
        FoundDate(day, *match.span()) for match in _NUMBERS.finditer(text) if (day := _of_numbers(match, language))
    ]
    for pattern in _WITH_NAMES:
        for match in pattern.finditer(text):
            month = _month(match["month"].lower(), language)
            is_new = all(match.start() >= other.end or match.end() <= other.start for other in found)
            if month and is_new and (day := _date(int(match["year"]), month, int(match["day"]))):
                found.append(FoundDate(day, *match.span()))
    return sorted(found, key=lambda each: each.start)


def _of_numbers(match: re.Match[str], language: str | None) -> date | None:
    first, second, third = int(match[1]), int(match[3] or match[4]), int(match[5])
    if len(match[1]) == 4:
        return _date(first, second, third)
    day_first, month_first = _date(third, second, first), _date(third, first, second)
    if not (day_first and month_first) or first == second:
        return day_first or month_first
    if language == "en-us":
        return month_first
    return day_first if match[2] != "/" or language not in (None, "en") else None


def _month(word: str, language: str | None) -> int | None:
    is_croatian_october = word.startswith("lis") and (language or "").startswith("hr")
    return 10 if is_croatian_october else _months().get(word)


@functools.cache
def _months() -> dict[str, int | None]:
    """By name, and by each abbreviation that only one month has."""
    names = {name: index % 12 + 1 for index, forms in enumerate(_MONTH_NAMES.split()) for name in forms.split("/")}
    months: dict[str, int | None] = {}
    for name, month in names.items():
        for short in (name[:3], name[:4], name[:5]):
            months[short] = month if months.get(short, month) == month else None
    return months | names | {"mar": 3, "lip": 7}


def _date(year: int, month: int, day: int) -> date | None:
    try:
        found = date(year, month, day)
    except ValueError:
        return None
    return found if _FIRST_YEAR <= year <= datetime.now(UTC).year + 1 and found not in _UNSET else None
