"""A cluster keeps what one node keeps, and lives within what NATS grants."""

import contextlib
import json
import re
import shutil
import signal
import socket
import struct
import time

import pytest
from always import FEW, GATE, SUM, always, expect_log, gate, metric, reaches
from harness import eventually, settled
from http2 import Session
from nats import STREAMS, ready, signed_in
from rigs import (
    ADMIN,
    KIB,
    MIB,
    bearer,
    cases,
    command,
    exists,
    noise,
    process_size,
    stored,
)

pytestmark = pytest.mark.patient

S, P = "/subjects/s", "/pipelines/p"
STORE = 64 * MIB  # what a small JetStream may hold


@pytest.fixture
def pair(node):
    return node(), node()


def define(nodes, path, definition):
    """Defines on the first node, and waits until every node knows."""
    nodes[0].put(path, definition)
    eventually(lambda: all(exists(node, path) for node in nodes))


# More than fits in memory


def test_ten_times_max_memory_is_all_readable_in_bounded_memory(node):
    memory, subjects, each = 32, 32, 40  # 10 MiB a subject, which is within its retention
    padding = noise(256 * KIB)

    def expect_everything(weir):
        for k in range(subjects):
            assert weir.get(f"/subjects/s.{k}")["retained"] == each
            stream = weir.subscribe(f"/subjects/s.{k}/events?from=start")
            for n in range(each):
                assert stream.next().json == [k, n, padding]
            stream.close()
        assert process_size(weir, "VmHWM") < 6 * memory * MIB

    first = node("--max-memory", f"{memory}MiB")
    for n in range(each):
        for k in range(subjects):
            first.publish(f"s.{k}", [k, n, padding])
    expect_everything(first)
    first.kill()
    expect_everything(node("--max-memory", f"{memory}MiB"))


def test_retention_is_exact_among_values_that_only_nats_has(node, nats):
    first = node("--max-memory", "1MiB")
    first.put(S, {"retain": {"values": 100}})
    values = [[n, noise(64 * KIB)] for n in range(300)]
    for value in values:
        first.publish("s", value)
    for weir in (first, node("--max-memory", "1MiB")):
        assert (weir.get(S)["retained"], stored(weir, S)) == (100, values[200:])
        assert weir.subscribe(f"{S}/events?from=-77").values(1) == [values[223]]
    eventually(lambda: nats.state("WEIR_VALUES")["bytes"] < 130 * 64 * KIB)
    first.request("DELETE", S).ok()
    eventually(lambda: nats.state("WEIR_VALUES")["messages"] == 0)


def test_a_result_that_is_larger_than_a_message_is_read_back(node):
    first = node("--max-memory", "4MiB", "--max-value", "4MiB")
    first.put(P, always({"subject": "s"}, {"map": ". * 6"}))
    values = [noise(256 * KIB) for _ in range(8)]
    for value in values:
        first.publish("s", value)
    expect_log(first, [value * 6 for value in values])
    assert stored(node("--max-value", "4MiB"), P) == [value * 6 for value in values]


def test_an_id_from_after_a_backup_gets_a_reset_and_the_oldest_value(node, nats, tmp_path):
    weir = node()
    kept = weir.publish("s", *range(10))["id"]
    nats.stop()
    shutil.copytree(nats.folder, tmp_path / "backup")
    nats.start()
    lost = ready(weir).publish("s", *range(10, 20))["id"]
    weir.kill()
    nats.close()
    shutil.rmtree(nats.folder)
    shutil.copytree(tmp_path / "backup", nats.folder)
    nats.start()

    weir = node()
    weir.publish("s", *range(100, 115))
    stream = weir.subscribe(f"{S}/events", after=lost)
    assert stream.control("reset")["reason"] == "restarted"
    assert stream.values(25) == [*range(10), *range(100, 115)]
    assert weir.subscribe(f"{S}/events", after=kept).values(15) == list(range(100, 115))


@pytest.mark.parametrize("path", [f"{S}/events", "/events?subject=*", f"{P}/events"])
def test_ids_resume_across_the_start_of_another_node(node, path):
    first = node()
    first.put(P, {"source": {"subject": "s"}, "operators": [SUM], "share": True})
    stream = first.subscribe(path)
    first.publish("s", 1)
    node()
    first.publish("s", 2, 3)
    _, second, third = (stream.next() for _ in range(3))
    node()
    resumed = first.subscribe(path, after=second.id)
    assert resumed.next().json == third.json
    resumed.expect_silence()


# Nothing is missed


def test_every_node_tells_the_status_and_the_lag_of_a_run(pair):
    a, b = pair
    a.put(S, FEW)
    gate(a, False)
    a.put(P, always({"subject": "s"}, GATE))
    b.publish("s", *range(50))
    eventually(lambda: 48 <= b.get(P)["lag"] <= 50)
    gate(b, True)
    expect_log(b, list(range(50)))
    reaches(lambda: b.get(P)["lag"], 0)
    b.send("POST", f"{S}/fail", {"code": "jammed"}).ok()
    eventually(lambda: b.get(P)["status"] == "stalled")
    assert b.get(P)["lastError"]["code"] == "jammed"


def test_runs_spread_over_the_nodes_and_move_to_one_that_joins(node):
    nodes = [node(), node()]
    for n in range(6):
        nodes[0].put(f"/pipelines/p{n}", always({"subject": "s"}, SUM))
    nodes[0].publish("s", 1, 2)
    reaches(lambda: [metric(each, "weir_runs") for each in nodes], [3, 3])
    nodes.append(node())
    nodes[0].publish("s", 3)
    reaches(lambda: [metric(each, "weir_runs") for each in nodes], [2, 2, 2])
    nodes[0].publish("s", 4)
    for n in range(6):
        expect_log(nodes[2], [1, 3, 6, 10], f"/pipelines/p{n}")


def test_runs_on_two_nodes_that_feed_each_other_never_wait_for_themselves(pair):
    for name in "xy":
        pair[0].put(f"/subjects/{name}", {"whenFull": "block", "retain": {"values": 1}})
    for weir, source, target in zip(pair, "xy", "yx", strict=True):
        twice = {"map": "select(. > 0) | . - 1 | (., .)"}
        weir.put(
            f"/pipelines/{source}",
            always({"subject": source}, {"filter": ". > 0"}, twice, {"assign": target}),
        )
    pair[0].publish("x", 5)
    reaches(lambda: [pair[0].get(f"/subjects/{name}")["published"] for name in "xy"], [21, 42], 30)


def test_an_inner_source_misses_nothing_that_follows_its_outer_value(pair):
    a, b = pair
    rooms = {"flatMap": {"subject": {"$jq": '"room.\\(.)"'}}}
    define(pair, P, {"source": {"subject": "rooms"}, "operators": [rooms]})
    subscribers = [node.subscribe(f"{P}/events") for node in pair]
    publishers = [a.connection(), b.connection()]
    count = 2000  # it is a race, which takes many tries to lose
    for n in range(count):
        publishers[n % 2].send("POST", "/subjects/rooms", b"%d" % n).reply().ok()
        publishers[n // 2 % 2].send("POST", f"/subjects/room.{n}", b"%d" % n).reply().ok()
    for stream in subscribers:
        seen = []
        while len(seen) < count and (event := stream.poll()):
            assert event.name == "message", event
            seen.append(event.json)
        assert len(seen) == count, f"{count - len(seen)} of {count} values were missed"
        assert sorted(seen) == list(range(count))


def test_an_always_run_that_is_slower_than_a_burst_loses_nothing(pair):
    a, b = pair
    count = 300_000  # three times what the subject retains
    slow = {"map": ". as $value | reduce range(100) as $_ (0; .) | $value"}
    total = {"scan": {"initial": [0, 0], "next": "[$acc[0] + 1, .]"}}
    share = {"connect": "always", "replay": 1}
    define(pair, P, {"source": {"subject": "s"}, "operators": [slow, total], "share": share})
    burst = b"".join(b"%d\n" % n for n in range(1, count + 1))
    assert b.request("POST", f"{S}/stream", burst, seconds=120).ok().json["count"] == count
    eventually(lambda: exists(a, f"{P}/value") and a.get(f"{P}/value")[1] == count, 120)
    assert [node.get(f"{P}/value")[0] for node in pair] == [count, count]


# Back-pressure


@pytest.fixture
def blocking(pair):
    """A full `block` subject: the node to publish on, the other one, and its paused subscriber."""
    a, b = pair
    define(pair, S, {"whenFull": "block", "retain": {"values": 2}})
    stream = b.subscribe(f"{S}/events?demand=0")
    a.publish("s", 0, 1)
    return a, b, stream


def test_block_holds_a_producer_back_for_a_subscriber_on_another_node(blocking):
    a, b, stream = blocking
    for node in (a, b):
        node.send("POST", f"{S}?wait=200ms", "refused").problem(429, "full")
    waiting = a.connection().send("POST", S, b"2")
    waiting.expect_silence(1)
    b.demand(stream, "unlimited")
    waiting.reply().ok()
    assert stream.values(3) == [0, 1, 2]
    stream.expect_silence()


def test_block_loses_nothing_of_an_upload_on_another_node(blocking):
    a, b, stream = blocking
    upload = a.connection().send("POST", f"{S}/stream", b"".join(b"%d\n" % n for n in range(2, 50)))
    upload.expect_silence(1)
    for first in range(0, 50, 5):
        b.demand(stream, 5)
        assert stream.values(5) == list(range(first, first + 5))
    assert upload.reply().ok().json["count"] == 48


def test_block_holds_from_a_subscribers_first_event_even_on_a_node_that_lags(pair):
    a, b = pair
    define(pair, "/subjects/jobs.*", {"whenFull": "block", "retain": {"values": 2}})
    for n in range(20):
        path, producer = f"/subjects/jobs.{n}", a.connection()
        a.process.send_signal(signal.SIGSTOP)
        stream = b.subscribe(f"{path}/events?demand=0")
        producer.send("POST", f"{path}/stream", b"0\n1\n2\n3\n")
        a.process.send_signal(signal.SIGCONT)
        producer.expect_silence(0.1)
        b.demand(stream, "unlimited")
        assert stream.values(4) == [0, 1, 2, 3]
        producer.reply().ok()


@pytest.mark.parametrize("version", ["http1", "http2"])
def test_an_upload_that_is_reset_while_its_node_catches_up_holds_nothing(node, nats, version):
    weir = node("--open", "--client-streams", "1")
    weir.put(S, {"whenFull": "block"})
    nats.process.send_signal(signal.SIGSTOP)
    if version == "http1":
        upload = weir.connection().upload(f"{S}/stream")
        upload.expect_silence(0.1)
        upload.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        upload.close()
    else:
        with contextlib.closing(Session(weir)) as session:
            session.begin("POST", f"{S}/stream")
            time.sleep(0.1)
    time.sleep(0.1)
    nats.process.send_signal(signal.SIGCONT)
    weir.get(S)
    eventually(lambda: weir.request("POST", f"{S}/stream", b"1").status == 200)


@pytest.mark.parametrize("leaver", ["subscriber", "node"])
def test_block_lets_go_of_a_subscriber_that_is_gone(blocking, leaver):
    a, b, stream = blocking
    a.send("POST", f"{S}?wait=200ms", "refused").problem(429, "full")
    if leaver == "node":
        b.kill()
    else:
        stream.close()
    a.send("POST", f"{S}?wait=25s", 2).ok()
    assert stored(a, S) == [1, 2]


# The limits of NATS


@pytest.fixture(params=["server", "account", "flag"])
def cramped(request, nats_with, start):
    """Starts a node on a JetStream that has little room, by one kind of limit or another."""
    account = {"jetstream": {"max_file": STORE}, "users": [{"user": "weir", "password": "secret"}]}
    settings = {
        "server": f"jetstream {{ max_file_store: {STORE} }}",
        "account": f"accounts: {json.dumps({'A': account}, indent=2)}\nno_auth_user: weir",
        "flag": "",
    }
    nats = nats_with(settings[request.param])
    flags = ("--nats-max-bytes", f"{STORE // MIB}MiB") if request.param == "flag" else ()
    return lambda: ready(start("--nats", nats.url, *flags))


def test_a_small_store_takes_any_amount_of_what_is_not_retained(cramped):
    weir = cramped()
    weir.put(S, {"retain": {"values": 1}})
    padding = noise(256 * KIB)
    count = 4 * STORE // len(padding)
    for n in range(count):
        reply = weir.send("POST", S, [n, padding])
        assert reply.status == 200, f"after {n * len(padding) // MIB} MiB: {reply.body}"
    assert stored(cramped(), S) == [[count - 1, padding]]


def test_a_store_that_is_full_of_retained_values_says_so_and_delete_makes_room(
    cramped,
):
    weir = cramped()
    logged = len(weir.log())
    padding = noise(256 * KIB)
    for n in range(2 * STORE // len(padding)):
        reply = weir.send("POST", f"/subjects/s.{n // 8}", [n, padding])
        if reply.status != 200:
            break
    reply.problem(503, "unavailable")
    assert n * len(padding) > STORE // 8, "refused long before the store was full"
    said = r"(?i)\b(full|room|space|resources)\b"
    assert eventually(lambda: re.search(said, weir.log()[logged:]))
    assert metric(weir, "weir_store_full") == 1 and metric(weir, "weir_disk_bytes") > STORE // 8

    for k in range(1, n // 8 + 1):
        assert weir.request("DELETE", f"/subjects/s.{k}").status in (204, 404)
    key = {"Idempotency-Key": "after"}
    eventually(lambda: weir.send("POST", S, padding, key).status == 200, 30)
    for each in (ready(weir), cramped()):
        assert stored(each, "/subjects/s.0") == [[k, padding] for k in range(8)]
        assert stored(each, S) == [padding]


def test_filler_that_a_dead_node_has_left_does_not_stop_the_cluster(nats_with, start):
    nats = nats_with(f"jetstream {{ max_file_store: {STORE} }}")
    first = ready(start("--nats", nats.url))
    first.publish("s", 1)
    first.kill()
    nats.fill("weir.snapshot.filler")
    weir = ready(start("--nats", nats.url))
    assert eventually(lambda: weir.send("POST", S, 2, {"Idempotency-Key": "2"}).status == 200, 30)
    assert stored(weir, S) == [1, 2]
    eventually(lambda: nats.state("WEIR_SNAPSHOTS")["bytes"] < MIB)


@pytest.mark.parametrize("kind", ["keys", "subjects"])
def test_what_would_outgrow_the_snapshot_is_refused_and_the_rest_goes_on(node, kind):
    weir = node("--nats-max-bytes", "16MiB")
    weir.put(S, {"retain": {"values": 1}})
    for n in range(10_000):
        long = f"{n:0190}"
        path, headers = (S, {"Idempotency-Key": long}) if kind == "keys" else (f"{S}.{long}", {})
        reply = weir.send("POST", path, "x" * 400, headers)
        if reply.status != 200:
            break
    reply.problem(503, "unavailable")
    assert n > 1000 and b"--nats-max-bytes" in reply.body
    eventually(lambda: "--nats-max-bytes" in weir.log())
    assert metric(weir, "weir_store_full") == 1
    for n in range(40):
        assert weir.send("POST", S, [n, noise(64 * KIB)]).status == 200
    assert [n for n, _ in stored(node(), S)] == [39]


def test_nats_max_bytes_suits_an_account_that_requires_a_limit(nats_with, start):
    account = {
        "jetstream": {"max_bytes_required": True, "max_file": 4 * STORE},
        "users": [{"user": "weir", "password": "secret"}],
    }
    nats = nats_with(f"accounts: {json.dumps({'A': account}, indent=2)}\nno_auth_user: weir")
    assert "--nats-max-bytes" in command("serve", "--port", "0", "--nats", nats.url).stderr
    flags = ("--nats", signed_in(nats, "weir:secret"), "--nats-max-bytes", f"{STORE // MIB}MiB")
    ready(start(*flags)).publish("s", 1)
    assert stored(ready(start(*flags)), S) == [1]
    limits = [nats.call(f"STREAM.INFO.{name}")["config"]["max_bytes"] for name in STREAMS]
    assert min(limits) > 0 and sum(limits) <= STORE, limits


@cases(
    ("method", "path", "token", "status"),
    {
        "publish without a token": ("POST", S, None, 401),
        "read with a wrong token": ("GET", f"{S}/values", "wrong", 401),
        "subscribe without a token": ("GET", f"{S}/events", None, 401),
        "unknown route": ("GET", "/nothing", ADMIN, 404),
        "unknown subject": ("GET", "/subjects/nothing", ADMIN, 404),
        "unknown pipeline": ("GET", "/pipelines/nothing/events", ADMIN, 404),
        "unknown subscription": ("GET", "/subscriptions/" + "0" * 32, None, 404),
        "delete an unknown pipeline": ("DELETE", "/pipelines/nothing", ADMIN, 404),
        "delete unknown defaults": ("DELETE", "/subjects/nothing.*", ADMIN, 404),
        "delete an unknown subject": ("DELETE", "/subjects/nothing", ADMIN, 404),
    },
)
def test_refused_requests_add_nothing_to_nats(nats, node, method, path, token, status):
    weir = node("--token", ADMIN)
    weir.send("POST", S, 1, bearer(ADMIN)).ok()
    headers = bearer(token) if token else {}

    def written():
        return sum(nats.state(name)["last_seq"] for name in STREAMS)

    before, began = settled(written, 0.2), time.monotonic()
    for _ in range(200):
        body = b"1" if method == "POST" else None
        assert weir.request(method, path, body, headers).status == status
    between = written()
    time.sleep(time.monotonic() - began)
    busy, idle = between - before, written() - between
    assert busy <= idle + 2  # a node's heartbeats may fall on either side
