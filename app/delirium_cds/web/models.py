"""Each rule's model card."""

from flask import Blueprint, abort, render_template
from markdown_it import MarkdownIt
from markupsafe import Markup

from delirium_cds.web.access import Demo, admit
from delirium_cds.web.live import LiveSite
from delirium_rules.model_card import model_card

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


def model_blueprint(live: LiveSite, demo: Demo | None) -> Blueprint:
    routes = Blueprint("models", __name__)
    routes.add_app_template_filter(lambda text: Markup(_MARKDOWN.render(text)), "markdown")

    @routes.get("/rules")
    def index() -> str:
        return render_template("rules.html", rulebook=admit(live, demo).site.setup.rulebook)

    @routes.get("/rules/<rule>")
    def card(rule: str) -> str:
        rulebook = admit(live, demo).site.setup.rulebook
        found = rulebook.rules.get(rule) or abort(404)
        return render_template("rule.html", rule=found, card=model_card(found, rulebook.vocabulary))

    return routes
