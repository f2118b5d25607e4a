"""Synthetic stroke-unit stays. What links them to delirium is planted here, and is no claim about patients."""

import random
from datetime import timedelta
from math import exp, inf

from tools.signals import sampled, singly
from tools.synthetic import FOUR_AT, LOINC, NOW, Case, coded, quantity

LEVELS = {  # a usual level, its spread between patients, and its spread from minute to minute
    "heart_rate": (76, 8, 2.2),
    "respiratory_rate": (17, 2, 1.2),
    "spo2": (96, 1, 0.6),
    "systolic_bp": (142, 12, 3.5),
    "diastolic_bp": (78, 7, 2.5),
}
_UNSETTLED = ("heart_rate", "respiratory_rate")
_BUILD_UP_MINUTES = 480


def admission(case, rng, days, nihss):
    case.observe(coded(LOINC, "72089-6"), nihss, days)
    for code, value, unit in (
        ("74013-4", rng.choice([0, 0, 1, 3]), "/d"),
        ("4548-4", round(rng.uniform(5, 8), 1), "%"),
        ("5902-2", round(rng.uniform(10.5, 14), 1), "s"),
        ("48065-7", round(rng.lognormvariate(6.4, 0.6)), "ng/mL"),
        ("718-7", round(rng.gauss(13.4, 1.4), 1), "g/dL"),
    ):
        case.observe(coded(LOINC, code), quantity(value, unit), days)
    return case


def monitored(case, rng, hours, unsettled_at=None, signals=LEVELS, ended=0):
    """Readings each minute. Over the 8 hours up to `unsettled_at` hours in, pulse and breathing grow more variable."""
    minutes = round(hours * 60) - ended
    for signal in signals:
        usual, between, within = LEVELS[signal]
        level, within, drift, values = rng.gauss(usual, between), within * rng.lognormvariate(0, 0.2), 0.0, []
        peak = unsettled_at * 60 if unsettled_at and signal in _UNSETTLED else inf
        for minute in range(minutes + 1):
            unrest = min(1, max(0, 1 + (minute - peak) / _BUILD_UP_MINUTES))
            drift = 0.95 * drift + rng.gauss(0, within / 3)
            value = level + drift + unrest * within * 2 + rng.gauss(0, within * (1 + 0.8 * unrest))
            values.append(0 if rng.random() < 0.005 else min(round(value), 100 if signal == "spo2" else 250))
        sampled(case, signal, values, ended=ended)
    warmth = rng.gauss(36.9, 0.25)
    return singly(case, "temperature", [round(rng.gauss(warmth, 0.12), 1) for _ in range(minutes // 60 + 1)], 60, ended)


def finished_stays(count, seed, planted=True, signals=LEVELS):
    """Delirium is likelier with age and severity. If `planted`, variability also rises before it."""
    rng = random.Random(seed)
    for number in range(count):
        age, nihss, hours = rng.randint(50, 92), rng.randint(1, 22), rng.randint(14, 30)
        ill = rng.random() < 1 / (1 + exp(1.6 - 0.05 * (age - 71) - 0.08 * (nihss - 11)))
        onset = rng.uniform(5, hours - 1) if ill else None
        ended = NOW - timedelta(days=count - number)
        case = Case(age, f"synthetic-{number}", ended, gender=rng.choice(["female", "male"]))
        case.stay(status="finished", period={"start": case.ago(hours=hours), "end": case.ago()})
        admission(case, rng, hours / 24, nihss).observe(FOUR_AT, 0, (hours - 1) / 24)
        if onset:
            case.observe(FOUR_AT, 6, (hours - onset) / 24)
        yield monitored(case, rng, hours, onset if planted else None, signals)
