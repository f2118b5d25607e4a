"""
The statistics of a series. Each gives None where it is undefined.

They are plain Python: a window holds some 120 numbers, too few to repay loading NumPy in a web worker.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from math import dist, floor, fsum, log, sqrt
from operator import mul, or_
from statistics import linear_regression
from typing import Literal

from delirium_fhir.signals.series import Series

_ROUNDING = 1e-9


def mean(values: Sequence[float]) -> float:
    return fsum(values) / len(values)


def sd(values: Sequence[float]) -> float | None:
    """With n - 1."""
    if len(values) < 2:
        return None
    return dist(values, [mean(values)] * len(values)) / sqrt(len(values) - 1)


def poincare(series: Series, sign: Literal[-1, 1]) -> float | None:
    """The spread of successive pairs across the line of identity (-1, SD1) or along it (1, SD2)."""
    spread = sd([first + sign * second for first, second in series.pairs])
    return spread and spread / sqrt(2)


def rmssd(series: Series) -> float | None:
    return sqrt(mean([(first - second) ** 2 for first, second in series.pairs])) if series.pairs else None


def percent_over(series: Series, change: float) -> float | None:
    return 100 * mean([abs(first - second) > change for first, second in series.pairs]) if series.pairs else None


def sample_entropy(series: Series, length: int, tolerance_sd: float) -> float | None:
    """
    Each reading's near neighbours are the bits of one integer, so a shift and an `and` compare a template with all
    others at once. No template spans a gap.
    """
    values = series.values
    tolerance = tolerance_sd * (sd(values) or 0)
    order = sorted(range(len(values)), key=values.__getitem__)
    ranked = [values[index] for index in order]
    lowest = [0, *accumulate((1 << index for index in order), or_)]
    near = [lowest[bisect_right(ranked, v + tolerance)] ^ lowest[bisect_left(ranked, v - tolerance)] for v in values]
    starts = [index for run in series.runs for index in run[:-length]]
    templates = sum(1 << index for index in starts)
    alike = still_alike = -len(starts)  # each template will match itself
    for start in starts:
        matches = templates
        for offset in range(length):
            matches &= near[start + offset] >> offset
        alike += matches.bit_count()
        still_alike += (matches & near[start + length] >> length).bit_count()
    return log(alike / still_alike) if still_alike else None


def usual_boxes(count: int) -> list[int]:
    """From 4 to a tenth of the readings, each a fifth larger than the last, as nolds and AntroPy have them."""
    return sorted({int(4 * 1.2**step) for step in range(floor(log(count / 40) / log(1.2)) + 1)})


def dfa(values: Sequence[float], sizes: Iterable[int]) -> float | None:
    """The slope of detrended fluctuation against box size, with straight trends in boxes that do not overlap."""
    centre = mean(values)
    walk = list(accumulate(value - centre for value in values))
    fluctuations = {size: _fluctuation(walk, size) for size in sizes if size <= len(walk)}
    if len(fluctuations) < 2 or min(fluctuations.values()) < _ROUNDING:
        return None
    return linear_regression([log(size) for size in fluctuations], [log(f) for f in fluctuations.values()]).slope


def _fluctuation(walk: Sequence[float], size: int) -> float:
    """What is left of the sum of squares once each box's level and slope have taken theirs."""
    ramp = [position - (size - 1) / 2 for position in range(size)]
    whole, spread = walk[: len(walk) - len(walk) % size], sum(map(mul, ramp, ramp))
    boxes = (whole[start : start + size] for start in range(0, len(whole), size))
    trends = sum([sum(box) ** 2 / size + sum(map(mul, box, ramp)) ** 2 / spread for box in boxes])
    total = sum(map(mul, whole, whole))
    return sqrt((total - trends) / len(whole)) if total - trends > _ROUNDING * total else 0
