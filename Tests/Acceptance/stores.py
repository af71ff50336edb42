"""Makes the fixture of a store format: `python3 Tests/Acceptance/stores.py Tests/Stores/N`.

With `Tests/Journals/N` it makes that of a cluster's format.
The folder holds `scenario.json`. Weir plays its first half and is stopped, while timers of two
seconds are running and requests are unanswered. `held.json` is what it had shown by then, and
`resumes.json` has event ids that it gave out, each with the value that came next.
"""

from __future__ import annotations

import contextlib
import json
import shutil
import socket
import sys
import tempfile
from pathlib import Path
from typing import Any

from groups import Group
from harness import HOST, Weir, settled
from nats import Nats, ready
from rigs import items

SILENT_PORT = 18731  # the scenario's `http` and `sse` sources call it
STREAMS = [
    "/subjects/in/events?from=start",
    "/pipelines/scan/events?from=start",
    "/events?subject=in&subject=other&from=start",
    "/events?subject=rooms.*&subject=in&from=start",
    "/events?subject=other&pipeline=scan&from=start",
]


def begin(weir: Weir, scenario: dict[str, Any]) -> None:
    for kind in ("subjects", "pipelines"):
        for name, definition in scenario[kind].items():
            weir.put(f"/{kind}/{name}", definition)
    post(weir, scenario["before"])
    for name, definition in scenario.get("groups", {}).items():
        # The first value stays out, the second is acknowledged, and the third is dead.
        group = Group(weir, name).define(**definition)
        _, second, third = group.take(3)
        group.post("ack", [second])
        group.post("nack?reason=no", [third])


def post(weir: Weir, requests: list[list[str]]) -> None:
    for path, body in requests:
        weir.request("POST", f"/subjects/{path}", body.encode()).ok()


def held(weir: Weir) -> dict[str, list[dict[str, Any]]]:
    """Every retained value with its id and time, by the path of its subject or pipeline."""
    paths = [
        f"/{kind}/{item['name']}"
        for kind in ("subjects", "pipelines")
        for item in weir.get(f"/{kind}?limit=1000")["items"]
    ]
    return {path: items(weir, path) for path in paths}


def resumes(weir: Weir) -> list[dict[str, Any]]:
    found = []
    for path in STREAMS:
        stream = weir.subscribe(path)
        stream.values(1)
        found.append({"path": path, "id": stream.last_id, "next": stream.values(1)[0]})
        stream.close()
    return found


def play(folder: Path, *flags: str) -> dict[str, list[dict[str, Any]]]:
    with socket.create_server((HOST, SILENT_PORT)):
        weir = ready(Weir(*flags, "--allow-outbound", f"{HOST}:{SILENT_PORT}"))
        begin(weir, json.loads((folder / "scenario.json").read_text()))
        shown = settled(lambda: held(weir), quiet_s=0.25)
        (folder / "resumes.json").write_text(json.dumps(resumes(weir), indent=1) + "\n")
        assert weir.stop() == 0
        weir.close()
    assert not shown["/pipelines/debounce"], "the timers ran out"
    return shown


def make(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as data:
        if folder.parent.name == "Journals":
            with contextlib.closing(Nats(Path(data))) as nats:
                shown = play(
                    folder,
                    "--nats",
                    nats.url,
                    "--snapshot-every",
                    "32KiB",
                    "--max-memory",
                    "256KiB",
                )
                assert nats.state("WEIR_SNAPSHOTS")["messages"], "no snapshot was taken"
                assert nats.state("WEIR_VALUES")["messages"], "nothing was archived"
                (folder / "streams.json").write_text(json.dumps(nats.export()) + "\n")
        else:
            shown = play(folder, "--data", data)
            shutil.copyfile(Path(data, "weir.db"), folder / "weir.db")
    lines = (f"{json.dumps(path)}: {json.dumps(values)}" for path, values in shown.items())
    (folder / "held.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    make(Path(sys.argv[1]))
