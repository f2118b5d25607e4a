"""Running the product, and other programs, as processes."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

ROOT = Path(__file__).parents[2]
PEERS = ROOT / "tests/peers"
NODE = ["node", "--experimental-websocket", "--no-warnings"]
COMMAND = [sys.executable, "-m", "delirium_cds"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def cli(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)


@contextmanager
def running(command, **options):
    """Ends the process and its children afterwards."""
    with subprocess.Popen(list(map(str, command)), start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(3)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(requests.ConnectionError):
            if result := condition():
                return result
        time.sleep(0.05)
    raise AssertionError("waited in vain")


@contextmanager
def serving(*arguments, port=None, **options):
    """`serve` or `demo` on a free port. Gives the process, with its address as `url`."""
    port = port or free_port()
    with running([*COMMAND, *arguments, "--port", port], **options) as process:
        process.url = f"http://127.0.0.1:{port}"
        wait_until(lambda: requests.get(f"{process.url}/readyz", timeout=30).ok)
        yield process
