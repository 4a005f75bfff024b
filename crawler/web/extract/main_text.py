"""Which lines of a page are its main text.

Furniture goes by rule. A small page needs little more. On a larger one a model judges each remaining line twice: by
its looks, and then also by what it made of the lines around it. `python -m benchmarks.fit_main_text` fits that model.
"""

from crawler.web.extract.element_kinds import Kind
from crawler.web.extract.furniture import is_notice, prose_lengths, sections_of
from crawler.web.extract.layout import Layout

SMALL_PAGE = 30  # lines outside furniture

_MENU_ITEM_WORDS = 4  # a line of nothing but longer links is a list of headlines, which is content
_EXTRAS = (Kind.MENU | Kind.SIDE | Kind.FOOTER | Kind.RELATED | Kind.SHARING | Kind.PROMOTION | Kind.OVERLAY).value
_LANDMARKS = (Kind.MAIN | Kind.ARTICLE | Kind.BODY).value


def boilerplate(layout: Layout, apart: bytearray, title: str) -> frozenset[int]:
    """The numbers of the lines that are not main text. `apart` marks the furniture."""
    numbers = [number for number, is_apart in enumerate(apart) if not is_apart]
    if len(numbers) <= SMALL_PAGE:
        return frozenset(range(len(apart))) - _by_rules(layout, numbers)
    from crawler.web.extract.line_model import choose  # numpy is slow to load, and most commands never get here

    return frozenset(range(len(apart))).difference(choose(layout, numbers, title))


def _by_rules(layout: Layout, numbers: list[int]) -> set[int]:
    prose = prose_lengths(layout)
    kept = {number for number in numbers if not _is_menu(layout, number)}
    total = sum(prose[number] for number in kept)

    def within(kinds: int) -> list[set[int]]:
        return [{number for number in numbers if start <= number < end} for start, end, _ in sections_of(layout, kinds)]

    def share(lines: set[int]) -> float:
        return sum(prose[number] for number in lines) / total if total else 0

    titles: set[int] = set().union(*within(Kind.TITLE.value))
    content: set[int] = set().union(*within(_LANDMARKS))
    if share(content) > 0.5:
        kept &= content | titles
    if total:
        kept.difference_update(*(lines for lines in within(_EXTRAS) if share(lines) < 0.3 and not lines & titles))
    notices = {number for number in kept - content - titles if is_notice(layout.lines[number])}
    return kept - notices if share(notices) < 0.5 else kept


def _is_menu(layout: Layout, number: int) -> bool:
    line, linked, links = layout.lines[number], layout.linked[number], max(layout.link_counts[number], 1)
    if not linked or layout.kinds[number] & Kind.TITLE.value or line.count(" ") >= _MENU_ITEM_WORDS * links:
        return False
    separators = sum(not character.isalnum() and character != " " for character in line[:1_000])
    return len(line) - linked <= 2 * separators
