"""A rule as plain text, with the basis of every number."""

from collections.abc import Iterable, Iterator

from delirium_rules.conditions import Condition
from delirium_rules.rule import Rule
from delirium_rules.scores import Logistic, Score
from delirium_rules.tree import Tree
from delirium_rules.values import format_span
from delirium_rules.vocabulary import Vocabulary


def question(conditions: Iterable[Condition], vocabulary: Vocabulary, joint: str = "and") -> str:
    parts = []
    for condition in conditions:
        cue = vocabulary[condition.cue]
        test = condition.describe(cue)
        parts.append(cue.label if test == "yes" else f"{cue.label}{'' if cue.range else ':'} {test}")
    return f" {joint} ".join(parts)


def draw(rule: Rule, vocabulary: Vocabulary) -> str:
    limits = [question([condition], vocabulary) for condition in rule.eligibility]
    lines = [f"Applies if: {'; '.join(limits) or 'always'}", ""]
    if isinstance(rule, Tree):
        lines += _tree(rule, vocabulary)
    elif isinstance(rule, Score):
        lines += _score(rule, vocabulary)
    return "\n".join(lines)


def _tree(tree: Tree, vocabulary: Vocabulary) -> Iterator[str]:
    questions = [f"{question(step.when, vocabulary)}? " for step in tree.steps]
    width = max(map(len, questions)) + 2
    for text, step in zip(questions, tree.steps, strict=True):
        yield f"{text:─<{width}} yes ─> {step.then:<12} [{tree.sources[step.source].basis}]"
        yield "  │ no"
    yield f"  └─> {tree.otherwise}"


def _score(score: Score, vocabulary: Vocabulary) -> Iterator[str]:
    rows = [(score.intercept.value, "intercept", score.intercept.source)] if isinstance(score, Logistic) else []
    for term in score.terms:
        condition = question(term.conditions, vocabulary, "or" if term.if_any else "and")
        factor = f"times {vocabulary[term.cue].label}" if term.cue else f"if {condition}"
        rows.append((term.weight, factor, term.source))
    rows.append((score.at_risk_from.value, "or more is at_risk", score.at_risk_from.source))
    for number, text, source in rows:
        yield f"{format_span(number):>16}  {text} [{score.sources[source].basis}]"
