"""What is known of a cue: a range of numbers, or a set of levels."""

from collections.abc import Callable
from typing import NamedTuple


class Span(NamedTuple):
    """A closed range of numbers."""

    low: float
    high: float


Level = str | bool
Value = Span | frozenset[Level]
Lookup = Callable[[str], Value]
"""Gives a cue's value by name, so that a cue is worked out only if a rule asks for it."""

YES: frozenset[Level] = frozenset({True})
NO: frozenset[Level] = frozenset({False})
MAYBE = YES | NO


def is_exact(value: Value) -> bool:
    return value.low == value.high if isinstance(value, Span) else len(value) == 1


def either(first: Value, second: Value) -> Value:
    """The narrowest value that allows both."""
    if isinstance(first, Span):
        assert isinstance(second, Span)
        return Span(min(first.low, second.low), max(first.high, second.high))
    assert not isinstance(second, Span)
    return first | second


def truth(holds: bool | None) -> frozenset[Level]:
    return MAYBE if holds is None else YES if holds else NO


def as_span(value: Value) -> Span:
    """A number's range, or a yes/no cue as 1 and 0."""
    return value if isinstance(value, Span) else Span(False not in value, True in value)


def format_number(number: float) -> str:
    return f"{number:.4f}".rstrip("0").rstrip(".")


def format_span(span: Span) -> str:
    low, high = format_number(span.low), format_number(span.high)
    return low if low == high else f"{low} to {high}"
