"""Short ways to post a body, and to run or simulate a pipeline."""

from __future__ import annotations

import json
from typing import Any

from harness import Reply, Stream, Weir
from rigs import rest

JSON, NDJSON = "application/json", "application/x-ndjson"


def post(weir: Weir, path: str, body: bytes, content_type: str = NDJSON, **headers: str) -> Reply:
    """An underscore in a header's name stands for a hyphen."""
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return weir.request("POST", path, body, {"Content-Type": content_type, **named})


def pipeline(source: Any, *operators: Any) -> dict[str, Any]:
    return {"source": source, "operators": list(operators)}


def run(weir: Weir, source: Any, *operators: Any, query: str = "") -> Stream:
    return weir.subscribe(f"/run{query}", body=json.dumps(pipeline(source, *operators)).encode())


def outcome(stream: Stream) -> tuple[list[Any], str]:
    """The values up to the end, less warnings, and then "finished" or the failure's code."""
    *events, last = rest(stream)
    assert last.name == "weir-completion", last
    values = [event.json for event in events if event.name == "message"]
    return values, last.json.get("error", {"code": last.json["status"]})["code"]


def simulate(weir: Weir, source: Any, *operators: Any) -> Any:
    case = {"pipeline": pipeline(source, *operators), "until": 10**8}
    return weir.send("POST", "/simulate", case).ok().json["events"]
