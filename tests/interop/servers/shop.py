"""A server on FastMCP, or on the `mcp` package's own class of that name where FastMCP is not installed.

With `http` or `sse` it listens on loopback and prints its URL.
"""

import socket
import sys
from typing import Annotated

import uvicorn
from pydantic import Field

try:
    from fastmcp import FastMCP
except ImportError:
    from mcp.server.fastmcp import FastMCP

server = FastMCP("python")


@server.tool()
def total(
    prices: Annotated[list[float], Field(description="The price of each dish.")],
    tip: Annotated[int | None, Field(description="What to add on top.")] = None,
) -> float:
    """Adds up a bill."""
    return sum(prices) + (tip or 0)


@server.resource("shop://menu")
def menu() -> str:
    return "soup"


@server.prompt()
def greet(name: str) -> str:
    return f"Greet {name}"


if len(sys.argv) == 1:
    server.run()
else:
    app, path = (server.http_app(), "/mcp") if sys.argv[1] == "http" else (server.sse_app(), "/sse")
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}{path}", flush=True)
    # mcp 1.6.0 never ends an event stream, which would keep a graceful shutdown waiting.
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1)).run([listener])
