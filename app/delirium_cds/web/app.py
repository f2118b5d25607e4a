"""The Flask application: the hooks, the health checks, and one way of failing."""

import logging
import time

from flask import Flask, Response, g, request
from sqlalchemy import select
from werkzeug.exceptions import HTTPException

from delirium_cds.store.database import StoreUnavailable
from delirium_cds.store.schema import configurations
from delirium_cds.web.live import LiveSite
from delirium_cds.web.metrics import Metrics
from delirium_hooks.blueprint import hooks_blueprint, respond
from delirium_hooks.messages import Refusal
from delirium_hooks.service import HOOKS

MAX_BODY = 32 * 2**20
_ISSUE_CODES = {404: "not-found", 405: "not-supported", 413: "too-long"}

log = logging.getLogger(__name__)


def _route() -> str:
    """The route without anything that the caller chose, bar a known service id."""
    rule, service_id = request.url_rule, (request.view_args or {}).get("service_id")
    return rule.rule.replace("<service_id>", service_id if service_id in HOOKS else "unknown") if rule else "unknown"


def _refuse(error: Exception) -> Response:
    if isinstance(error, Refusal):
        refusal = error
    elif isinstance(error, HTTPException):
        refusal = Refusal(error.code or 400, _ISSUE_CODES.get(error.code or 0, "invalid"), f"{error.name}.")
    elif isinstance(error, StoreUnavailable):
        log.error("store unavailable", exc_info=error.__cause__)
        refusal = Refusal(503, "no-store", "The audit store is unavailable, so nothing was assessed.")
    else:
        log.error("request failed", exc_info=error)
        refusal = Refusal(500, "exception", "The service failed, so nothing was assessed.")
    response = respond(refusal.to_json(), refusal.status)
    if refusal.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def create_app(live: LiveSite) -> Flask:
    app, metrics = Flask("delirium_cds.web"), Metrics()
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY
    app.register_blueprint(hooks_blueprint(lambda: live.current().service, live.journal))
    app.register_error_handler(Exception, _refuse)

    @app.get("/healthz")
    def healthz() -> Response:
        return respond({"status": "alive"})

    @app.get("/readyz")
    def readyz() -> Response:
        fingerprint = live.current().site.fingerprint
        with live.journal.database.reading() as connection:
            connection.execute(select(configurations.c.fingerprint).limit(1))
        return respond({"status": "ready", "configuration": fingerprint, "changeRefused": live.refused})

    @app.get("/metrics")
    def prometheus() -> Response:
        live.current()
        metrics.refused.set(live.refused)
        return Response(metrics.text(), content_type="text/plain; version=0.0.4; charset=utf-8")

    @app.before_request
    def start_clock() -> None:
        g.started = time.perf_counter()

    @app.after_request
    def account(response: Response) -> Response:
        route, seconds = _route(), time.perf_counter() - g.started
        metrics.calls.labels(route, response.status_code).inc()
        metrics.seconds.labels(route).observe(seconds)
        if (answer := g.get("answer")) and answer.assessment:
            metrics.count_answer(answer.assessment, g.shown)
        for topic, outcome in g.get("feedback", ()):
            metrics.feedback.labels(topic, outcome).inc()
        if route not in ("/healthz", "/readyz", "/metrics") or response.status_code != 200:
            fields = {"route": route, "code": response.status_code, "ms": round(seconds * 1000, 1)}
            log.info("request", extra={"fields": fields})
        return response

    return app
