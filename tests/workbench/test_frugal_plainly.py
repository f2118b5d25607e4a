"""The fast search against the algorithm written out plainly, on tables full of ties and gaps."""

import numpy as np
import pytest

from delirium_workbench.frugal.fan import Growth, grow_fan
from delirium_workbench.frugal.search import Question


def accuracy(said, truth):
    return (np.sum(said & truth) / truth.sum() + np.sum(~said & ~truth) / np.sum(~truth)) / 2


def best_question(cue, values, truth, categorical):
    known = ~np.isnan(values[:, cue])
    values, truth = values[known], truth[known]
    if len(set(truth)) < 2:
        return -1, None

    def score(question):
        return accuracy(question.holds(values), truth)

    seen = np.unique(values[:, cue]).tolist()
    if categorical:
        order = sorted(map(int, seen), key=lambda level: -score(Question(cue, "=", (level,))))
        questions = [Question(cue, "=", tuple(order[: size + 1])) for size in range(len(order))]
    else:
        grid = seen if len(seen) <= 10 else [seen[round(1 + j * (len(seen) - 1) / 9) - 1] for j in range(10)]
        questions = [Question(cue, direction, cut) for direction in (">", "<=") for cut in grid]
    return score(best := max(questions, key=score)), best


def one_tree(values, truth, categorical, algorithm, pattern):
    undecided, said = np.ones(len(truth), dtype=bool), np.full(len(truth), round(truth.mean(), 3) > 0.5)
    questions = []
    for exit in pattern:
        rows = undecided if algorithm == "dfan" else np.ones_like(undecided)
        cues = [c for c in range(len(categorical)) if algorithm == "dfan" or c not in [q.cue for q in questions]]
        found = [best_question(cue, values[rows], truth[rows], categorical[cue]) for cue in cues]
        questions.append(next(question for score, question in found if score >= max(s for s, _ in found) - 2**-26))
        holds, known = questions[-1].holds(values), ~np.isnan(values[:, questions[-1].cue])
        as_last = np.where(undecided & known, holds, said)
        counted = ~undecided | known
        leaving = undecided & known & (holds == exit)
        said, undecided = np.where(leaving, holds, said), undecided & ~leaving
        pure = algorithm == "dfan" and len(set(truth[undecided])) < 2
        if pure or undecided.sum() < 0.1 * len(truth) or (as_last == truth)[counted].all():
            break
    return (tuple(questions), (*pattern[: len(questions) - 1], 0.5)), accuracy(as_last, truth)


@pytest.mark.parametrize("algorithm", ["ifan", "dfan"])
def test_the_whole_fan_is_the_same(algorithm):
    for seed in range(40):
        random = np.random.default_rng(seed)
        size, categorical = random.integers(20, 90), np.array([True, *(random.random(4) < 0.4)])
        values = np.column_stack([random.integers(random.integers(1, 6 if c else 40), size=size) for c in categorical])
        risk = values[:, 1] / (values[:, 1].max() + 1) + random.random(size)
        truth = risk > np.quantile(risk, random.uniform(0.3, 0.75))
        values = np.where((random.random(values.shape) < 0.15 * (seed % 2)) & ~categorical, np.nan, values)
        patterns = [[number >> level & 1 for level in range(4)] for number in range(8)]
        trees = dict(one_tree(values, truth, categorical, algorithm, pattern) for pattern in patterns)
        fan = grow_fan(values, categorical, truth, Growth(algorithm))
        assert [(tree.questions, tree.exits) for tree in fan] == sorted(trees, key=lambda tree: -trees[tree]), seed
