"""A rule's model card, in Markdown, from its file alone."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from delirium_rules.drawing import draw
from delirium_rules.markdown import escape
from delirium_rules.rule import Rule
from delirium_rules.vocabulary import Vocabulary


def model_card(rule: Rule, vocabulary: Vocabulary) -> str:
    text = (files("delirium_rules") / "model_card.md.jinja").read_text(encoding="utf-8")
    environment = Environment(finalize=escape, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    card = environment.from_string(text).render(rule=rule, cues={name: vocabulary[name] for name in rule.cues})
    return card.replace("DRAWING", "\n".join(f"    {line}".rstrip() for line in draw(rule, vocabulary).splitlines()), 1)
