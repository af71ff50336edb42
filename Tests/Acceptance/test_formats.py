"""A store of each format that was ever released opens whole, and its runs go on where they were."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest
from groups import Group
from harness import eventually, settled
from rigs import command
from stores import begin, held, post

FIXTURES = sorted((Path(__file__).parents[1] / "Stores").iterdir())
JOURNALS = sorted((Path(__file__).parents[1] / "Journals").iterdir())
TIMED = ["debounce", "delay", "collect.every", "timer"]


def values(weir):
    return {path: [item["value"] for item in items] for path, items in held(weir).items()}


def without_window_edges(logs):
    """After the window that was stored, where one ends depends on when the test has published."""
    stored, *later = logs["/pipelines/collect.every"]
    return {**logs, "/pipelines/collect.every": [stored, [n for window in later for n in window]]}


def completions(weir):
    return {item["name"]: item["completion"] for item in weir.get("/subjects")["items"]}


def test_the_current_format_has_a_fixture(serve, data):
    serve().stop()
    with contextlib.closing(sqlite3.connect(data / "weir.db")) as database:
        (version,) = database.execute("PRAGMA user_version").fetchone()
    assert {int(folder.name) for folder in FIXTURES} == set(range(1, version + 1))


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda folder: folder.name)
def test_it_goes_on_like_a_server_that_never_stopped(start, serve, data, fixture):
    shutil.copytree(fixture, data)
    expect_it_to_go_on(fixture, serve(), start(), ("id", "time", "value"))


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda folder: folder.name)
def test_its_event_ids_resume(serve, data, fixture):
    shutil.copytree(fixture, data)
    expect_its_ids_to_resume(fixture, serve())


@pytest.mark.parametrize("fixture", JOURNALS, ids=lambda folder: folder.name)
def test_a_clusters_event_ids_resume(node, nats, fixture):
    nats.restore(json.loads((fixture / "streams.json").read_text()))
    expect_its_ids_to_resume(fixture, node())


def test_an_id_from_after_a_backup_of_format_1_gets_a_reset(serve, data):
    shutil.copytree(FIXTURES[0], data)
    epoch, life, *_ = json.loads((data / "held.json").read_text())["/subjects/in"][0]["id"].split(
        "-"
    )
    weir = serve()
    weir.publish("in", *range(20))
    stream = weir.subscribe("/subjects/in/events", after=f"{epoch}-{life}-a-zz")
    assert stream.control("reset")["reason"] == "restarted"


def test_a_value_that_was_damaged_before_the_migration_is_not_taken_for_sound(data):
    shutil.copytree(FIXTURES[0], data)
    with contextlib.closing(sqlite3.connect(data / "weir.db")) as database, database:
        database.execute("UPDATE chunks SET data = CAST(replace(data, 'shut', 'shot') AS BLOB)")
    result = command("serve", "--port", "0", "--data", str(data))
    assert result.returncode == 1 and "corrupt" in result.stderr


def test_the_current_format_of_a_cluster_has_a_fixture(node, nats):
    node()
    version = int(nats.call("STREAM.INFO.WEIR")["config"]["description"].split()[2])
    assert {int(folder.name) for folder in JOURNALS} == set(range(1, version + 1))


@pytest.mark.parametrize("fixture", JOURNALS, ids=lambda folder: folder.name)
def test_a_cluster_goes_on_like_a_server_that_never_stopped(start, node, nats, fixture):
    nats.restore(json.loads((fixture / "streams.json").read_text()))
    # NATS stamps the entries anew as they are put back.
    expect_it_to_go_on(fixture, node(), start(), ("id", "value"))


def expect_its_ids_to_resume(fixture, weir):
    for resume in json.loads((fixture / "resumes.json").read_text()):
        stream = weir.subscribe(resume["path"], after=resume["id"])
        assert stream.values(1) == [resume["next"]], resume["path"]


def expect_it_to_go_on(fixture, restored, unbroken, members):
    def kept(items):
        return [[item[member] for member in members] for item in items]

    scenario = json.loads((fixture / "scenario.json").read_text())
    begin(unbroken, scenario)

    assert restored.get("/definitions") == unbroken.get("/definitions")
    assert completions(restored) == completions(unbroken)
    now = held(restored)
    for path, items in json.loads((fixture / "held.json").read_text()).items():
        assert kept(now[path][: len(items)]) == kept(items), path

    for name in scenario.get("groups", {}):
        group, first, _, third, *rest = Group(restored, name), *now["/subjects/in"]
        # In a cluster, the new node takes the group over a moment after it is ready.
        eventually(lambda path=group.path: restored.request("GET", f"{path}/dead").status != 503)
        assert [(d["value"], d["error"]["message"]) for d in group.dead(1)] == [
            (third["value"], "no")
        ]
        unsettled = [item["value"] for item in (first, *rest)]
        assert [delivery["value"] for delivery in group.take(len(unsettled))] == unsettled
        group.expect_counts(acked=1, dead=1, waiting=0)

    for weir in (restored, unbroken):
        eventually(lambda weir=weir: all(values(weir)[f"/pipelines/{name}"] for name in TIMED))
    # Longer than the scenario's timers, so that no window is open in one and shut in the other.
    settled(lambda: (values(restored), values(unbroken)), quiet_s=2.2)
    for weir in (restored, unbroken):
        for request in scenario["after"]:
            post(weir, [request])
            # A run may have to subscribe to the subject that the next request publishes to.
            settled(lambda weir=weir: weir.get("/subjects"), quiet_s=0.05)
    for weir in (restored, unbroken):
        eventually(lambda weir=weir: not any(p["runs"] for p in weir.get("/pipelines")["items"]))
    assert without_window_edges(values(restored)) == without_window_edges(values(unbroken))
    assert all(values(restored)[f"/pipelines/{name}"] for name in scenario["pipelines"])
    assert "cannot be read" not in restored.log()
