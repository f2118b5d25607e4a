"""The power of a series of heartbeat intervals in a band of frequencies."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.signal import periodogram

from delirium_fhir.signals.series import Series
from delirium_rules.values import Span

_HERTZ = 4
_SEGMENT_SECONDS = 128
_LEAST_COVERED = 0.8
"""Of a segment, by normal intervals. What is drawn across a gap has less power than the heart had."""


def band_power(series: Series, band: Span) -> float | None:
    """In ms², by Welch's method over the segments that have few gaps."""
    times, values = np.array(series.times) - series.times[0], np.array(series.values)
    starts = np.arange(0, times[-1] - _SEGMENT_SECONDS, _SEGMENT_SECONDS / 2)
    elapsed = np.cumsum(values) / 1000
    covered = np.interp(starts + _SEGMENT_SECONDS, times, elapsed) - np.interp(starts, times, elapsed)
    if not len(starts := starts[covered >= _LEAST_COVERED * _SEGMENT_SECONDS]):
        return None
    # A spline keeps fast swings, which straight lines would damp, but it runs wild across a gap.
    bridges = [np.arange(times[after - 1], times[after] - 0.5)[1:] for after in series.breaks]
    knots = np.unique(np.concatenate([times, *bridges]))
    curve = CubicSpline(knots, np.interp(knots, times, values))
    segments = curve(starts[:, None] + np.arange(_SEGMENT_SECONDS * _HERTZ) / _HERTZ)
    frequencies, density = periodogram(segments, _HERTZ, "hann")
    return float(density.mean(axis=0)[(band.low <= frequencies) & (frequencies < band.high)].sum() / _SEGMENT_SECONDS)
