"""Resuming skips nothing and repeats nothing, among other subjects and after a restore."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from always import EVENTS, SAME, SUM, P, always, chain, expect_newest, newest
from harness import eventually
from rigs import cases, stored

pytestmark = pytest.mark.conformance


def churn(weir, count=17_000):
    """Makes and deletes that many subjects under `job`."""
    clients = [weir.connection() for _ in range(100)]
    for first in range(0, count, len(clients)):
        for n, client in enumerate(clients, first):
            path = f"/subjects/job.{n}"
            client.socket.sendall(client.encode("POST", path, b"1") + client.encode("DELETE", path))
        for client in clients:
            assert (client.reply().status, client.reply().status) == (200, 204)


def back_up(data, folder):
    """Backs up a running server, as the manual says."""
    folder.mkdir()
    with closing(sqlite3.connect(data / "weir.db")) as database:
        database.execute("VACUUM INTO ?", [str(folder / "weir.db")])


def test_a_run_counts_nothing_twice_however_many_other_subjects_came_and_went(lasting):
    weir = lasting()
    weir.put(P, always({"subject": "sales.*"}, SUM))
    weir.publish("sales.eu", *[1] * 60)
    weir.publish("sales.us", *[1] * 40)
    expect_newest(weir, 100)
    churn(weir)
    weir.stop()

    weir = lasting()
    weir.publish("sales.eu", 1000)
    eventually(lambda: newest(weir) > 1000)
    assert stored(weir, P) == [*range(1, 101), 1100]


@cases(("query", "log"), {"by kind": ("", []), "by from": ("&from=start", ["old", "meanwhile"])})
def test_streams_that_are_added_on_a_resume_start_as_for_a_new_subscriber(weir, query, log):
    weir.put("/subjects/state", {"kind": "currentValue", "initial": "on"})
    weir.publish("log", "old")
    first = weir.subscribe("/events?subject=a&subject=dropped")
    weir.publish("a", 1)
    first.next()
    first.close()
    weir.publish("a", 2)
    weir.publish("log", "meanwhile")

    path = f"/events?subject=state&subject=a&subject=log{query}"
    second = weir.subscribe(path, after=first.last_id)
    weir.publish("log", "live")
    seen = {"a": [], "state": [], "log": []}
    while "live" not in seen["log"] or not (seen["a"] and seen["state"]):
        item = second.next().json
        seen[item["subject"]].append(item["value"])
    assert seen == {"a": [2], "state": ["on"], "log": [*log, "live"]}


B = chain({"subject": "b"}, {"map": "-."})


@cases(
    "definition",
    {
        "merge as a source": chain({"merge": [{"subject": "a"}, B]}),
        "merge as an operator": chain({"subject": "a"}, {"merge": [B]}),
        "a named pipeline": chain({"pipeline": "both"}, SAME),
        "a computed name": chain({"merge": [{"subject": {"$jq": '"a"'}}, B]}),
    },
)
def test_a_merge_of_stateless_publishers_resumes_exactly(weir, definition):
    weir.put("/pipelines/both", chain({"merge": [{"subject": "a"}, B]}))
    weir.put(P, definition)
    first = weir.subscribe(EVENTS)
    weir.publish("a", 1)
    weir.publish("b", 2)
    assert first.values(1) == [1]
    first.close()
    weir.publish("a", 3)
    weir.publish("b", 4)
    second = weir.subscribe(EVENTS, after=first.last_id)
    assert second.values(3) == [-2, 3, -4]
    second.expect_silence()


@pytest.mark.parametrize("copy", ["a backup", "a copied folder"])
def test_an_id_from_a_future_that_was_lost_gets_a_reset_and_the_oldest_value(
    start, serve, data, tmp_path, copy
):
    weir, restored = serve(), tmp_path / "restored"
    kept = weir.publish("s", *range(10))["id"]
    if copy == "a backup":
        back_up(data, restored)
    else:
        weir.stop()
        shutil.copytree(data, restored)
        weir = serve()
    lost = weir.publish("s", *range(10, 20))["id"]
    weir.kill()

    weir = start("--data", str(restored))
    weir.publish("s", *range(100, 115))
    stream = weir.subscribe("/subjects/s/events", after=lost)
    assert stream.control("reset")["reason"] == "restarted"
    assert stream.values(25) == [*range(10), *range(100, 115)]
    assert weir.subscribe("/subjects/s/events", after=kept).values(15) == list(range(100, 115))


@cases(
    ("operator", "expected"),
    {
        "withLatestFrom": ({"withLatestFrom": [{"pipeline": "rate"}]}, [[1, 10], [2, 10]]),
        "dropUntilOutputFrom": ({"dropUntilOutputFrom": {"pipeline": "rate"}}, [1, 2]),
        "prefixUntilOutputFrom": ({"prefixUntilOutputFrom": {"pipeline": "rate"}}, []),
    },
)
def test_a_shared_side_input_has_its_first_turn_before_upstream(weir, operator, expected):
    weir.put("/subjects/r", {"kind": "currentValue", "initial": 10})
    weir.put("/pipelines/rate", chain({"subject": "r"}) | {"share": {"replay": 1}})
    weir.put(P, chain({"sequence": [1, 2]}, operator))
    stream = weir.subscribe(EVENTS)
    assert (stream.values(len(expected)), stream.completion()) == (expected, "finished")
