"""Serving a run until the process is stopped."""

import ipaddress
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from common.console import console, say
from common.errors import UserError, require_extra
from common.progress import tracked
from common.runtime import start_tensorflow
from kgkeras.api import load
from kgkeras.run import Run

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
#: Past so many connections, a request gets status 503.
MOST_CONNECTIONS = 256


def serve(run: str | Path | Run, *, host: str = "127.0.0.1", port: int = 8000) -> None:
    """Serve the explorer page at /, the API under /api, and its description at /openapi.json.

    There is no authentication. On loopback, only requests that name this machine are answered, so
    that no web site can reach it through a name of its own. Port 0 takes any free one.
    """
    run = run if isinstance(run, Run) else load(run)
    _, uvicorn = (require_extra(module, "serve") for module in ("fastapi", "uvicorn"))
    with _listening(host, port) as listener:
        address, port = listener.getsockname()[:2]
        is_local = ipaddress.ip_address(address).is_loopback
        name = f"[{host}]" if ":" in host else host
        say("Loading the run.")
        start_tensorflow()
        from kgkeras.server.answers import Answerer
        from kgkeras.server.app import create_app

        answerer = Answerer(run)
        hosts = [name, *LOOPBACK_NAMES] if is_local else ["*"]
        app = create_app(answerer, hosts)
        options = {"log_level": "warning", "limit_concurrency": MOST_CONNECTIONS, "ws": "none"}
        server = uvicorn.Server(uvicorn.Config(app, **options))
        for call in tracked(answerer.warm_ups(), "warming up"):
            with _without_advice():
                call()
        if not is_local:
            say("Whoever can reach this address can read the whole graph.")
        say(f"Serving {run.path} at http://{name}:{port}/ until Ctrl-C.")
        with _without_advice():
            server.run([listener])


@contextmanager
def _without_advice() -> Iterator[None]:
    """The messages that come with answers are for a command's user."""
    console.quiet = True
    try:
        yield
    finally:
        console.quiet = False


def _listening(host: str, port: int) -> socket.socket:
    """Before the wait for the model, so that a taken port is told of at once."""
    if not host:
        raise UserError("Give --host a name or an address.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        why = getattr(error, "strerror", None) or str(error)
        way_out = "Choose another --port or --host."
        raise UserError(f"Cannot listen on {host}, port {port}: {why}. {way_out}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
