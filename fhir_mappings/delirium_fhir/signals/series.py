"""A signal's readings over a window, without what is not a reading."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

Point = tuple[float, float]
"""A time and a value."""


@dataclass(frozen=True)
class Series:
    times: Sequence[float]
    values: Sequence[float]
    breaks: Sequence[int] = ()
    """The positions of the readings that follow a gap."""

    @cached_property
    def runs(self) -> list[range]:
        """The positions of each stretch without a gap."""
        return [range(start, end) for start, end in pairwise([0, *self.breaks, len(self.values)])]

    @cached_property
    def pairs(self) -> list[tuple[float, float]]:
        """Each reading with the next, but never across a gap."""
        return [pair for run in self.runs for pair in pairwise(self.values[run.start : run.stop])]


def without_spikes(points: Sequence[Point], largest: float) -> list[Point]:
    """A reading far above both its neighbours, or far below both, is an artefact. A step that lasts is not."""
    spikes = {
        index
        for index, ((_, before), (_, value), (_, after)) in enumerate(zip(points, points[1:], points[2:], strict=False))
        if abs(value - before) > largest and abs(value - after) > largest and (value > before) == (value > after)
    }
    return [point for index, point in enumerate(points, -1) if index not in spikes]


def at_pace(points: Sequence[Point], step: float) -> list[Point]:
    """
    The mean of each step, since variability depends on how often a signal is read. Steps are centred on the last
    reading, so that a clock that wavers by some seconds merges nothing.
    """
    steps: dict[int, list[Point]] = defaultdict(list)
    for point in points:
        steps[round((points[-1][0] - point[0]) / step)].append(point)
    return [
        (some[-1][0], sum(value for _, value in some) / len(some)) if some[1:] else some[0] for some in steps.values()
    ]


def series_of(points: Iterable[Point], step: float, longest_gap: float, largest_spike: float | None) -> Series:
    ordered = sorted(set(points))
    paced = at_pace(without_spikes(ordered, largest_spike) if largest_spike else ordered, step)
    times = [time for time, _ in paced]
    breaks = [index for index, (before, time) in enumerate(pairwise(times), 1) if time - before > longest_gap]
    return Series(times, [value for _, value in paced], breaks)
