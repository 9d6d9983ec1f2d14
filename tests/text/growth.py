"""Finds every regular expression in `core`, makes long inputs for it, and measures its growth."""

import ast
import builtins
import random
import re
import signal
import time
from collections import defaultdict
from functools import cache
from importlib import import_module
from re import _compiler, _parser
from typing import NamedTuple

from core.config import ROOT

ORDINARY = (
    "भारत की अर्थव्यवस्था पिछले वर्ष तेज़ी से बढ़ी। ",
    "เศรษฐกิจไทยเติบโตอย่างรวดเร็วในปีที่ผ่านมา ",
    "去年公司的收入增长很快，",
    "and the harbour at Skerrow stayed open ",
    "Sales rose 4.5% to $1,200 in March 2024, ",
    *("a", "A", " ", "7 ", ",", "(", "|"),
)
# What only the steps before the checker give a meaning to.
MARKUP = ("It is open [1]. ", "\n", "7", ".", "-", "[", "*", "| 7 ", "> ")
# Linear work takes 16 times as long at the larger size, and quadratic work 256 times.
_LARGER, _MARGIN = 16, 4
# In seconds of this thread's CPU time, which other processes hardly change.
_FLOOR, _HOPELESS = 0.03, 1.0
_FLAGS_AT = {"sub": 4, "subn": 4, "split": 3, "compile": 1}
_METHODS = ("match", "fullmatch", "search", "sub", "subn", "split", "findall", "finditer")
_LETTERS = "a A7.,-(\n|_\t#\0é去"
_UNBOUNDED = 1000


class Pump(NamedTuple):
    """A text of any length: `unit` over and over, between a start and an end."""

    unit: str
    start: str = ""
    end: str = ""

    def text(self, size):
        return self.start + self.unit * (size // len(self.unit) + 1) + self.end


class _TooSlow(BaseException):
    pass


def seconds(work, text, limit=_HOPELESS):
    """Infinite past `limit`. Matching heeds signals, so even an exponential pattern is stopped."""

    def interrupt(*_):
        if time.thread_time() - began > limit:
            raise _TooSlow

    previous, began = signal.signal(signal.SIGVTALRM, interrupt), time.thread_time()
    try:
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, limit, 0.05)
            work(text)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except _TooSlow:
        return float("inf")
    finally:
        signal.signal(signal.SIGVTALRM, previous)
    return time.thread_time() - began


def outgrows(work, pump, size):
    """Whether the work grows much faster than its input, twice running. `size` is the smaller."""
    for attempt in range(2):
        # Another length, so that no cache answers.
        size += attempt * len(pump.unit)
        if (small := seconds(work, pump.text(size))) > _HOPELESS:
            return True
        limit = max(small * _LARGER * _MARGIN, _FLOOR)
        if seconds(work, pump.text(size * _LARGER), limit) <= limit:
            return False
    return True


def worst_input(pattern, method="search", size=2000):
    """A pump on which the pattern is slower than linear, if there is one."""

    def work(text):
        text = text.encode() if isinstance(pattern.pattern, bytes) else text
        return pattern.sub(text[:0], text) if method == "search" else getattr(pattern, method)(text)

    timed = []
    for pump in _pumps(pattern):
        timed.append((seconds(work, pump.text(size), _FLOOR), pump))
        if timed[-1][0] > _FLOOR and outgrows(work, pump, size // 4):
            return pump
    # Under this, even quadratic work would stay below the floor.
    slowest = [pump for took, pump in sorted(timed)[::-1][:3] if took > _FLOOR / 64]
    return next((pump for pump in slowest if outgrows(work, pump, size // 2)), None)


def _pumps(pattern):
    """For each unbounded repeat: its own body, and the way to it, over and over."""
    chance = random.Random(0)
    tree, pumps = _parser.parse(pattern.pattern, pattern.flags), []
    for _ in range(4):
        found = []
        _example(tree, "", chance, found)
        for start, unit in found:
            pumps += [Pump(unit, start, end) for end in ("\1", "\n|a")]
            pumps += [Pump(again, "", "\1") for again in (start, start + unit) if again]
    if not pumps:
        return []
    own = list(dict.fromkeys(pumps))
    return chance.sample(own, min(len(own), 80)) + [
        Pump(unit, "a", "a\1") for unit in ORDINARY + MARKUP
    ]


def _example(tree, text, chance, found):
    """`text` and then something that `tree` matches. `found` gains each repeat's start and body."""
    for code, value in tree:
        match code.name:
            case "LITERAL":
                text += chr(value)
            case "IN" | "ANY" | "NOT_LITERAL":
                text += chance.choice(_letters(tree.state, code, value, text[-1:] + text[:1]))
            case "BRANCH":
                text = chance.choice([_example(each, text, chance, found) for each in value[1]])
            case "SUBPATTERN":
                text = _example(value[3], text, chance, found)
            case "ATOMIC_GROUP":
                text = _example(value, text, chance, found)
            case "GROUPREF_EXISTS":
                text = _example(value[2] or value[1], text, chance, found)
            case "ASSERT" | "ASSERT_NOT":
                inside = _example(value[1], text, chance, found)
                text = inside if (code.name, value[0]) == ("ASSERT", -1) else text
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                least, most, body = value
                unit = _example(body, text, chance, found)[len(text) :]
                if unit and most > _UNBOUNDED:
                    others = (_example(body, text, chance, [])[len(text) :] for _ in range(3))
                    found += [(text, each) for each in (unit, *others) if each]
                text += unit * max(least, chance.randrange(2))
    return text


def _letters(state, code, value, before):
    """A few that a class holds: its own, those of `before`, and common ones."""
    items = tuple(value) if code.name == "IN" else ()
    own = [
        chr(v if c.name == "LITERAL" else v[0]) for c, v in items if c.name in ("LITERAL", "RANGE")
    ]
    matches = _matcher(state.flags, code, items or value)
    return list(filter(matches, [*before, *own[:4], *_LETTERS]))[:6] or ["a"]


@cache
def _matcher(flags, code, value):
    state = _parser.State()
    state.flags = flags
    return _compiler.compile(_parser.SubPattern(state, [(code, value)])).match


class _Scope(dict):
    """A module's names. What only a running function knows is stood in for by a digit."""

    def __missing__(self, name):
        return getattr(builtins, name, "3")


def patterns():
    """Each pattern with its place, and whether it is used to `match`, `fullmatch` or `search`.

    One is left out if the line above it states a bound on its input: "# Bounded: 200 characters".
    """
    places, uses, bounded = {}, defaultdict(set), set()
    for path in sorted((ROOT / "core").rglob("*.py")):
        source, place = path.read_text("utf-8"), path.relative_to(ROOT / "core").as_posix()
        if not re.search(rf"\bre\.|\.(?:{'|'.join(_METHODS)})\b(?<!split)", source):
            continue
        parts = path.relative_to(ROOT).with_suffix("").parts
        names = vars(import_module(".".join(parts).removesuffix(".__init__")))
        tree = ast.parse(source)
        for name, value in names.items():
            for pattern in _held_by(value):
                if re.search(rf"(?m)^# Bounded: .*\d.*\n{name} ", source):
                    bounded.add(pattern)
                elif re.search(rf"(?m)^(?:class |\w+, )?{name}\b", source):
                    places[pattern] = f"{place} {name}"
        for statement in tree.body:
            for pattern, method in _uses(statement, names):
                places.setdefault(pattern, f"{place} {getattr(statement, 'name', '')}")
                uses[pattern].add(method if method in ("match", "fullmatch") else "search")
    return [
        (place, pattern, method)
        for pattern, place in places.items()
        if pattern not in bounded
        for method in sorted(uses[pattern] or ["search"])
    ]


def _held_by(value, depth=3):
    if isinstance(value, re.Pattern):
        yield value
    elif depth and isinstance(value, dict | type | list | tuple | set):
        if isinstance(value, type) and not value.__module__.startswith("core."):
            return
        inner = vars(value) if isinstance(value, type) else value
        for each in [*inner, *inner.values()] if hasattr(inner, "values") else inner:
            yield from _held_by(each, depth - 1)


def _uses(statement, names):
    def value(node):
        return eval(compile(ast.Expression(node), "", "eval"), {}, _Scope(names))

    owners = {}
    for node in ast.walk(statement):
        match node:
            case ast.Call(ast.Attribute(ast.Name("re"), method), [written, *_]) if (
                method in _METHODS or (method == "compile" and hasattr(statement, "name"))
            ):
                flags = [each.value for each in node.keywords if each.arg == "flags"]
                flags += node.args[_FLAGS_AT.get(method, 2) :]
                if isinstance(written, ast.JoinedStr):
                    written = _with_stand_ins(written, value)
                try:
                    yield re.compile(value(written), *map(value, flags)), method
                except (TypeError, AttributeError, LookupError):
                    # Joined at run time from escaped words.
                    continue
            case ast.Attribute(ast.Name() as owner, method):
                owners[owner] = method
            case ast.Name(name, ast.Load()) if isinstance(names.get(name), re.Pattern):
                # One that is handed on may be used in any way.
                if owners.get(node) != "pattern":
                    yield names[name], owners.get(node, "search")


def _with_stand_ins(written, value):
    def part(node):
        try:
            return value(ast.copy_location(ast.JoinedStr([node]), written))
        except (TypeError, AttributeError, LookupError):
            return "3"

    return ast.copy_location(ast.Constant("".join(map(part, written.values))), written)
