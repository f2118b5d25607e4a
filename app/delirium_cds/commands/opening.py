"""Opening a site's store, and a port."""

import socket

from delirium_cds.failures import Failure, WrongUsage
from delirium_cds.site import Folder
from delirium_cds.store.database import Database


def open_store(site: Folder, *, create: bool = False) -> Database:
    database = Database(site.settings.database_url, site.path(""))
    if database.file and not create and not database.file.exists():
        raise WrongUsage(f"{database.file}: there is no store yet. `serve` or `screen` creates it.")
    database.migrate()
    return database


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise Failure(f"Cannot listen on {host} port {port}: {error.strerror}. Try --port.") from None
