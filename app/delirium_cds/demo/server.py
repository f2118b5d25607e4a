"""`demo`: the real application, open to anyone on this machine, with a store that is thrown away."""

import signal
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Flask, redirect
from werkzeug.serving import make_server

from delirium_cds.commands.opening import listen
from delirium_cds.demo.ehr import ehr_blueprint
from delirium_cds.demo.samples import read_samples
from delirium_cds.logs import start_logging
from delirium_cds.site import Site, load_site
from delirium_cds.store.database import Database
from delirium_cds.store.journal import Journal
from delirium_cds.web.app import create_app
from delirium_cds.web.live import LiveSite, Loaded, build_service


def create_demo(site: Site, scratch: Path) -> Flask:
    """A site lends its rules and mappings, never its store, its clients or its servers."""
    database = Database("sqlite:///demo.db", scratch)
    database.migrate()
    journal = Journal(database)
    journal.add_configuration(site)
    app = create_app(LiveSite(Loaded(site, build_service(site, open_to_all=True), None), journal))
    app.register_blueprint(ehr_blueprint(read_samples()))
    app.add_url_rule("/", "home", lambda: redirect("/ehr"))
    return app


def run_demo(folder: Path | None, port: int) -> None:
    site = load_site(folder)
    with listen("127.0.0.1", port) as listener, TemporaryDirectory(prefix="delirium-cds-demo-") as scratch:
        start_logging(requests=False)
        server = make_server("127.0.0.1", port, create_demo(site, Path(scratch)), threaded=True, fd=listener.fileno())
        print(f"The demo is at http://127.0.0.1:{listener.getsockname()[1]}/  (Ctrl+C stops it)", flush=True)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        server.serve_forever()
