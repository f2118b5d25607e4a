"""Logs as JSON lines on standard error, without patient data or tokens."""

import json
import logging
import traceback
from datetime import UTC, datetime
from pathlib import PurePath

_QUOTE_URLS = ("urllib3", "werkzeug", "authlib")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            # Other libraries' arguments may be request paths or SQL values.
            "event": record.getMessage() if record.levelno < logging.WARNING else str(record.msg),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's message may quote its input, so only its type and its places are kept.
            frames = traceback.extract_tb(error.__traceback__)
            line |= {"error": type(error).__name__, "at": [f"{PurePath(f.filename).name}:{f.lineno}" for f in frames]}
        return json.dumps(line)


def start_logging(*, requests: bool = True) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("delirium_cds", "delirium_hooks", "delirium_fhir"):
        logging.getLogger(package).setLevel(logging.INFO if requests else logging.WARNING)
    for library in _QUOTE_URLS:
        logging.getLogger(library).setLevel(logging.CRITICAL)
