"""Vital signs and ECGs as FHIR, for the samples, the tests and the benchmark; and a reader of MIT-BIH's files."""

from tools.synthetic import LOINC, coded, quantity

VITALS = {
    "heart_rate": (coded(LOINC, "8867-4"), "/min"),
    "respiratory_rate": (coded(LOINC, "9279-1"), "/min"),
    "spo2": (coded(LOINC, "59408-5"), "%"),
    "systolic_bp": (coded(LOINC, "8480-6"), "mm[Hg]"),
    "diastolic_bp": (coded(LOINC, "8462-4"), "mm[Hg]"),
    "temperature": (coded(LOINC, "8310-5"), "Cel"),
}
LEAD_II = coded("urn:oid:2.16.840.1.113883.6.24", "131330")
_BEATS, _NORMAL = {*range(1, 14), 25, 34, 35, 38}, 1


def singly(case, signal, values, every=1.0, ended=0.0, unit=None):
    """One Observation for each value, `every` so many minutes, the last one `ended` minutes ago."""
    code, usual = VITALS[signal]
    for index, value in enumerate(values):
        case.observe(code, quantity(value, unit or usual), (ended + (len(values) - 1 - index) * every) / 1440)
    return case


def pressures(case, systolic, diastolic):
    """One panel a minute, up to now."""
    for ago, pair in enumerate(list(zip(systolic, diastolic, strict=True))[::-1]):
        parts = [
            {"code": VITALS[signal][0], "valueQuantity": quantity(value, "mm[Hg]")}
            for signal, value in zip(("systolic_bp", "diastolic_bp"), pair, strict=True)
        ]
        case.observe(coded(LOINC, "85354-9"), None, ago / 1440, component=parts)
    return case


def sampled(case, signal, values, seconds=60.0, ended=0.0, **more):
    """One Observation of SampledData, whose last sample was `ended` minutes ago."""
    code, unit = VITALS.get(signal, (LEAD_II, "mV"))
    data = {"origin": quantity(0, unit), "period": 1000 * seconds, "dimensions": 1, "data": " ".join(map(str, values))}
    period = {"start": case.ago(minutes=ended + (len(values) - 1) * seconds / 60), "end": case.ago(minutes=ended)}
    elements = {"status": "final", "code": code, "effectivePeriod": period, "valueSampledData": data | more}
    return case.add("Observation", elements)


def read_mit(folder, record, seconds=1800, hertz=360):
    """The first lead in the device's units, the annotated beats' positions, and which of them are normal."""
    import numpy as np

    packed = np.fromfile(folder / f"{record}.dat", np.uint8).reshape(-1, 3).astype(int)
    lead = (((packed[:, 0] + 256 * (packed[:, 1] & 15)) ^ 2048) - 2048)[: seconds * hertz]
    words, at, beats = iter(np.fromfile(folder / f"{record}.atr", "<u2").tolist()), 0, []
    for word in words:
        kind, amount = word >> 10, word & 1023
        if kind == 59:  # a long wait
            at += (next(words) << 16) + next(words)
        elif kind == 63:  # a comment
            for _ in range((amount + 1) // 2):
                next(words)
        elif kind < 59:
            at += amount
            if kind in _BEATS and at < len(lead):
                beats.append((at, kind == _NORMAL))
    return lead, *map(np.array, zip(*beats, strict=True))


def agreement(found, annotated, hertz=360):
    """Sensitivity and precision. A beat is found if a mark lies within 150 ms, and each counts once."""
    apart = abs(found[:, None] - annotated)
    hits = len(set(apart.argmin(axis=1)[apart.min(axis=1) <= 0.15 * hertz]))
    return hits / len(annotated), hits / len(found)


def annotated_variability(beats, normal, hertz=360):
    """SDNN and RMSSD in ms, from the intervals between two normal beats."""
    intervals, kept = (beats[1:] - beats[:-1]) * 1000 / hertz, normal[1:] & normal[:-1]
    changes = (intervals[1:] - intervals[:-1])[kept[1:] & kept[:-1]]
    return intervals[kept].std(ddof=1), (changes**2).mean() ** 0.5
