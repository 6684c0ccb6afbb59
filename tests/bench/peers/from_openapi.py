"""Serves the OpenAPI document in the first argument over stdio, with a tool for each operation."""

import json
import sys
from pathlib import Path
from typing import Any

import httpx2
from fastmcp import FastMCP

spec: dict[str, Any] = json.loads(Path(sys.argv[1]).read_text())
client = httpx2.AsyncClient(base_url=spec["servers"][0]["url"], headers={"Authorization": f"Bearer {sys.argv[2]}"})
FastMCP.from_openapi(spec, client=client).run(show_banner=False)
