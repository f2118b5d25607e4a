"""`demo`: the real application, open to anyone on this machine, with a store that is thrown away."""

import json
import signal
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Flask
from werkzeug.serving import make_server

from delirium_cds.commands.opening import listen
from delirium_cds.demo.ehr import ehr_blueprint
from delirium_cds.demo.samples import read_samples, read_ward
from delirium_cds.logs import start_logging
from delirium_cds.settings import FhirSettings, ScreeningSettings, Ward
from delirium_cds.site import load_site
from delirium_cds.store import boards
from delirium_cds.store.database import Database
from delirium_cds.store.journal import Journal
from delirium_cds.wards.screening import Screener
from delirium_cds.web.access import Demo
from delirium_cds.web.app import create_app
from delirium_cds.web.live import LiveSite, Loaded, build_service
from delirium_fhir.decoding import decode
from delirium_fhir.sources.folder import FolderSource

_SETTINGS = {
    "wards": (Ward(id="4-west", name="4 West", location="Location/4w"),),
    "fhir": FhirSettings(folder="samples"),
    "identifier_system": "https://ehr.example.org/mrn",
    "screening": ScreeningSettings(instrument="4at"),
    **dict.fromkeys(["public_url", "login", "smart", "silent"]),
}
_LAST_SHIFT = timedelta(hours=8)
_SCREEN_EVERY = timedelta(hours=1)


def create_demo(folder: Path | None, scratch: Path) -> Flask:
    """A site lends its rules and mappings, never its store, its logins or its servers."""
    site, ward = load_site(folder, _SETTINGS), read_ward()
    database = Database("sqlite:///demo.db", scratch)
    database.migrate()
    journal = Journal(database)

    def source() -> FolderSource:
        now = datetime.now(UTC)
        bundle = {"resourceType": "Bundle", "entry": [{"resource": resource} for resource in ward.resources(now)]}
        return FolderSource([decode(json.dumps(bundle).encode())], now)

    def screen(ago: timedelta = timedelta()) -> None:
        list(
            Screener(site, journal, lambda: datetime.now(UTC) - ago).screen_wards(site.settings.wards, source=source())
        )

    def keep_fresh() -> None:
        if datetime.now(UTC) - boards.board(database, ward.id).run.started > _SCREEN_EVERY:
            screen()

    screen(_LAST_SHIFT)  # so that the board has changes to show
    screen()
    app = create_app(LiveSite(Loaded(site, build_service(site, open_to_all=True), None), journal), Demo(source))
    app.register_blueprint(ehr_blueprint(read_samples(), ward))
    app.before_request_funcs["board"] = [keep_fresh]
    return app


def run_demo(folder: Path | None, port: int) -> None:
    with listen("127.0.0.1", port) as listener, TemporaryDirectory(prefix="delirium-cds-demo-") as scratch:
        start_logging(requests=False)
        server = make_server("127.0.0.1", port, create_demo(folder, Path(scratch)), threaded=True, fd=listener.fileno())
        print(f"The demo is at http://127.0.0.1:{listener.getsockname()[1]}/  (Ctrl+C stops it)", flush=True)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        server.serve_forever()
