"""The store gives back exactly what it was given, and counts all that it takes on disk."""

import json
import sqlite3
from contextlib import closing, suppress

import pytest
from always import (
    FEW,
    P,
    S,
    always,
    expect_log,
    metric,
    reaches,
)
from harness import Weir, eventually
from rigs import KIB, MIB, noise, refusal, stored

pytestmark = pytest.mark.conformance


def test_a_value_with_two_flipped_bits_is_never_served(serve, data):
    weir, value = serve(), noise(64)
    weir.publish("s", value)
    weir.stop()
    sound = json.dumps(value).encode()
    damaged = bytes(byte ^ 0x80 if n in (7, 15) else byte for n, byte in enumerate(sound))
    holders = [path for path in data.rglob("*") if path.is_file() and sound in path.read_bytes()]
    assert holders, "the value is not in the store as it was sent"
    for path in holders:
        path.write_bytes(path.read_bytes().replace(sound, damaged))

    try:
        weir = serve()
    except AssertionError:
        assert str(data) in refusal("--port", "0", "--data", str(data))
        return
    served = b"".join(weir.request("GET", f"/subjects/s/{x}").body for x in ("value", "values"))
    stream = weir.open("/subjects/s/events?from=start")
    weir.publish("s", "the end")
    while b"the end" not in served and (text := stream.text()):
        served += text
    assert sound[16:] not in served


@pytest.mark.parametrize("end", [Weir.stop, Weir.kill], ids=["SIGTERM", "SIGKILL"])
def test_a_restart_changes_no_number_in_the_state_of_a_run(lasting, end):
    numbers = "$acc.numbers // [nan, infinite, -infinite, pow(2; 60)]"
    facts = '[(.[0] | type == "number" and isnan), (.[1:3][] | isinfinite), .[3] + 1 - .[3]]'
    scan = {"initial": {}, "next": f"({numbers}) | {{numbers: ., facts: {facts}}}"}
    weir = lasting()
    weir.put(P, always(S, {"scan": scan}, {"map": ".facts"}))
    weir.publish("s", "before")
    (before,) = eventually(lambda: stored(weir, P))
    assert before[:3] == [True, True, True]
    end(weir)

    weir = lasting()
    weir.publish("s", "after")
    expect_log(weir, [before, before])


def test_on_sigterm_each_request_gets_200_and_is_stored_or_gets_503_and_is_not(serve):
    weir, body = serve(), b"1\n" * (4 * MIB)
    headers = {"Content-Length": len(body), "Expect": "100-continue"}
    clients = [weir.connection() for _ in range(24)]
    for n, client in enumerate(clients):
        assert client.send("POST", f"/subjects/s{n}", headers=headers).reply().status == 100
        client.socket.sendall(body[:-1])
    for client in clients[:-1]:  # the last body is never completed
        client.socket.sendall(body[-1:])
    assert weir.stop() == 0
    statuses = [client.reply().status for client in clients]
    assert set(statuses) <= {200, 503}

    weir = serve()
    published = {
        item["name"]: weir.get(f"/subjects/{item['name']}")["published"]
        for item in weir.get("/subjects")["items"]
    }
    counts = [published.get(f"s{n}", 0) for n in range(len(clients))]
    assert counts == [4 * MIB if status == 200 else 0 for status in statuses]


def folder_size(data):
    total = 0
    for path in data.rglob("*"):
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total


def test_a_write_ahead_log_that_a_slow_backup_pins_counts_toward_the_limit_on_disk(serve, data):
    weir = serve("--max-disk", "8MiB")
    weir.put("/subjects/s", FEW)
    with closing(sqlite3.connect(data / "weir.db", isolation_level=None)) as backup:
        backup.execute("BEGIN")
        backup.execute("SELECT count(*) FROM sqlite_master").fetchall()
        for _ in range(200):
            reply = weir.send("POST", "/subjects/s?wait=100ms", noise(64 * KIB))
            assert folder_size(data) < 9 * MIB
            if reply.status != 200:
                assert reply.status in (429, 503)
                break
    eventually(lambda: weir.send("POST", "/subjects/s?wait=100ms", 1).status == 200)


def test_the_gauge_of_the_disk_is_what_the_folder_takes(serve, data):
    weir = serve()
    for _ in range(200):
        weir.publish("s", noise(KIB))
    reaches(lambda: abs(metric(weir, "weir_disk_bytes") - folder_size(data)) < 128 * KIB, True)
