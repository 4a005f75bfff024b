"""Finds where a script sends the browser as the page loads, without running it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_MAX_LENGTH = 10_000  # characters; a longer script is an application, which needs a browser
_MAX_MOVES, _MAX_CALLS = 20, 20

_STRING_OR_COMMENT = re.compile(
    r"""(?P<string>"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'|`(?:\\.|[^`\\])*+`)"""
    r"""|(?://|<!--)[^\n]*+|-->|/\*.*?(?:\*/|\Z)|["'][^\n]*+|`.*""",
    re.DOTALL,
)
_CODE_IN_A_STRING = re.compile(r"setTimeout ?\( ?$")
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|(.))", re.DOTALL)
# The patterns below see code in which each string is its number in quotes, and no two spaces adjoin.
_LOCATION = r"(?:(?:window|document|top|self|parent)\.){0,3}location"
_MOVE = re.compile(
    rf"(?<![\w$.])(?<!var )(?<!let )(?<!const ){_LOCATION}(?:(?:\.href)? ?= ?|\.(?:replace|assign) ?\( ?)"
    rf"""(?P<origin>{_LOCATION}\.origin ?\+ ?)?(?P<value>"\d+"|[\w$]+)"""
    rf"(?: ?\+ ?{_LOCATION}\.(?:search|hash)){{0,2}} ?(?=[;,)}}]|$)"
)
_FUNCTION = re.compile(r"\bfunction\b|=>")
_FUNCTION_NAME = re.compile(r"^ ?(?:async )?function ([\w$]+)|^ ?(?:var |let |const |window\.)?([\w$]+) ?= ?")
_RUN_AT_LOAD = re.compile(
    r"setTimeout|setInterval|\bonload ?=|\.ready ?\("
    r"|(?:\$|jQuery) ?\( ?(?:function|\()|^ ?(?:!|\( ?\(|\( ?(?:async )?function)"
)
_EVENT = re.compile(r'(?:addEventListener|\.on) ?\( ?"(\d+)"')
_CONDITION = re.compile(r"\b(?:if|else|case|switch|catch|for|while|setInterval)\b|\?|&&|\|\|")
_DELAY = re.compile(r"[;)} ]*+, ?(\d[\d.e *]{0,20})\)")
_STATEMENT_END = re.compile(r'(?<=[\w$")\]])(?<!\belse) ?\n(?=[\w$])')
_CONDITION_LINE = re.compile(r"(\bif ?\([^\n;]{0,300}\)) ?\n")


class Move(NamedTuple):
    reference: str
    is_certain: bool  # no condition guards it
    seconds: float


def moves_in(scripts: Iterable[str]) -> list[Move]:
    """Only addresses that are written out are found, and none in a function that waits for a click or the like."""
    source = "\n;".join(script for script in scripts if len(script) <= _MAX_LENGTH)
    return _Script(source).moves() if "location" in source and len(source) <= 2 * _MAX_LENGTH else []


class _Script:
    def __init__(self, source: str) -> None:
        self._strings: list[str] = []
        code = re.sub(r"[^\S\n]++", " ", self._without_strings(source))
        code = _CONDITION_LINE.sub(r"\1 ", re.sub(r" ?\n\s*+", "\n", code))
        self._code = _STATEMENT_END.sub(";", code).replace("\n", " ")
        self._calls_left = _MAX_CALLS

    def _without_strings(self, source: str, may_nest: bool = True) -> str:
        def one(match: re.Match[str]) -> str:
            if not match["string"]:
                return " "
            text = _ESCAPE.sub(lambda each: each[3] or chr(int(each[1] or each[2], 16)), match[0][1:-1])
            if may_nest and _CODE_IN_A_STRING.search(source[max(0, match.start() - 20) : match.start()]):
                return f"() => {{{self._without_strings(text, may_nest=False)}}}"
            self._strings.append("" if "${" in text else text)
            return f'"{len(self._strings) - 1}"'

        return _STRING_OR_COMMENT.sub(one, source)

    def moves(self) -> list[Move]:
        found = []
        for match, _ in zip(_MOVE.finditer(self._code), range(_MAX_MOVES), strict=False):
            values = self._values(match["value"])
            if values and (run := self._run_at(match.start(), match.end())):
                found += [Move(value, run[0] and len(values) == 1, run[1]) for value in values if value]
        return found

    def _values(self, expression: str) -> list[str]:
        """Of a string or a variable. One that cannot be known is empty."""
        if expression.startswith('"'):
            return [self._strings[int(expression.strip('"'))]]
        assigned = re.findall(
            rf'(?<![\w$.]){re.escape(expression)} ?(?:= ?"(\d+)" ?(?=[;,}}]|$)|\+?=(?!=))', self._code
        )
        return [self._strings[int(number)] if number else "" for number in assigned[:_MAX_MOVES]]

    def _run_at(self, start: int, end: int) -> tuple[bool, float] | None:
        """Whether this code is sure to run as the page loads, and after how many seconds. None if it does not."""
        is_certain, seconds = not re.search(r"\breturn\b", self._code[:start]), 0.0
        for head, block_end in self._enclosing(start, end):
            is_certain = is_certain and not _CONDITION.search(head)
            if "setTimeout" in head and (delay := _DELAY.match(self._code, block_end)):
                seconds += _seconds(delay[1])
            if not _FUNCTION.search(head) or self._is_run_at_load(head):
                continue
            name = _FUNCTION_NAME.match(head)
            call = name and next(self._calls(name[1] or name[2]), None)
            return (is_certain and call[0], seconds + call[1]) if call else None
        return is_certain, seconds

    def _is_run_at_load(self, head: str) -> bool:
        if event := _EVENT.search(head):
            return self._strings[int(event[1])] in ("load", "DOMContentLoaded", "pageshow")
        return bool(_RUN_AT_LOAD.search(head))

    def _calls(self, name: str) -> Iterator[tuple[bool, float]]:
        for use in re.finditer(rf"(?<![\w$.])(?<!function ){re.escape(name)}(?![\w$]| ?=)( ?\()?", self._code):
            self._calls_left -= 1
            if self._calls_left < 0:
                return
            head, _ = next(self._enclosing(use.start(), use.end()))
            if (use[1] or self._is_run_at_load(head)) and (run := self._run_at(use.start(), use.end())):
                yield run

    def _enclosing(self, start: int, end: int) -> Iterator[tuple[str, int]]:
        """From the inside out: the statement so far, then what precedes each open brace. Also where each ends."""
        heads, begun = [], 0
        for mark in re.finditer(r"[{};]", self._code[:start]):
            if mark[0] == "{":
                heads.append(self._code[begun : mark.start()])
            elif mark[0] == "}" and heads:
                heads.pop()
            begun = mark.end()
        yield self._code[begun:start], end
        depth = 0
        for mark in re.compile(r"[{}]").finditer(self._code, end):
            depth += 1 if mark[0] == "{" else -1
            if depth < 0 and heads:
                depth = 0
                yield heads.pop(), mark.end()


def _seconds(milliseconds: str) -> float:
    """Of a product such as 5 * 1000."""
    seconds = 0.001
    for factor in milliseconds.split("*"):
        try:
            seconds *= float(factor)
        except ValueError:
            return 0.0
    return seconds
