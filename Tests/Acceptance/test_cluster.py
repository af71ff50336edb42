"""Nodes that share a NATS are one Weir: races between them, leases, snapshots and lost journals."""

import json
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import eventually
from nats import ready
from rigs import KIB, MIB, exists, free_port, items, noise, stored
from writers import expect_numbered, numbering

pytestmark = pytest.mark.patient

S, P = "/subjects/s", "/pipelines/p"
OFTEN = ("--snapshot-every", "64KiB")


@pytest.fixture
def pair(node):
    return node(), node()


def race(nodes, request):
    with ThreadPoolExecutor(len(nodes)) as pool:
        return list(pool.map(request, nodes, range(len(nodes))))


def grow_until_trimmed(weir, nats, before):
    """Fills the journal until it no longer reaches back to that entry."""
    weir.put("/subjects/filler", {"retain": {"values": 1}})
    eventually(
        lambda: weir.publish("filler", noise(40 * KIB)) and nats.state()["first_seq"] > before
    )


def test_what_one_node_acknowledged_is_seen_by_the_next_request_to_another(pair):
    a, b = pair
    for n in range(50):
        a.put(P, {"source": {"just": n}})
        assert b.get(P)["definition"] == {"source": {"just": n}}
        reply = b.publish("s", n)
        assert a.get(S)["lastId"] == reply["id"]


def test_races_to_fill_a_future_and_to_finish_have_one_winner(pair):
    pair[0].put("/subjects/f.*", {"kind": "future"})
    for n in range(20):
        replies = race(pair, lambda weir, k, n=n: weir.send("POST", f"/subjects/f.{n}", k))
        assert sorted(reply.status for reply in replies) == [200, 409]
        winner = [reply.status for reply in replies].index(200)
        assert [stored(weir, f"/subjects/f.{n}") for weir in pair] == [[winner]] * 2
        replies = race(pair, lambda weir, k, n=n: weir.send("POST", f"/subjects/e{n}/fail", k))
        winner = [reply.status for reply in replies].index(200)
        errors = [weir.get(f"/subjects/e{n}")["completion"]["error"] for weir in pair]
        assert [error["detail"] for error in errors] == [winner] * 2


def test_a_race_to_delete_a_pipeline_and_to_name_it_leaves_neither_dangling(pair):
    def act(weir, k):
        if k:
            return weir.request("DELETE", P).status
        return weir.send("PUT", "/pipelines/user", {"source": {"pipeline": "p"}}).status

    for _ in range(20):
        pair[0].request("DELETE", "/pipelines/user")
        pair[0].put(P, {"source": "never"})
        assert race(pair, act) in ([201, 409], [400, 204])


def test_an_id_from_before_a_subject_existed_resumes_on_another_node(pair):
    a, b = pair
    early = a.subscribe(f"{S}/events").last_id
    b.publish("s", 1, 2)
    assert b.subscribe(f"{S}/events", after=early).values(2) == [1, 2]
    b.request("DELETE", S).ok()
    b.publish("s", 3)
    stream = a.subscribe(f"{S}/events", after=early)
    assert (stream.control("reset")["reason"], stream.values(1)) == ("restarted", [3])


def test_a_subject_expires_everywhere_but_not_while_any_node_reads_it(node):
    a, b = node("--linger", "100ms"), node("--linger", "100ms")
    a.put("/subjects/*", {"expire": "100ms"})
    stream = b.subscribe(f"{S}/events")
    a.publish("s", 1)
    a.publish("unread", 1)
    eventually(lambda: not exists(b, "/subjects/unread"))
    assert (stored(a, S), stream.values(1)) == ([1], [1])
    stream.close()
    eventually(lambda: not exists(a, S) and not exists(b, S))


def test_an_upload_is_cut_into_messages_that_fit(node):
    weir = node()
    values = [noise(300 * KIB) for _ in range(8)]
    body = "".join(json.dumps(value) + "\n" for value in values).encode()
    assert weir.request("POST", f"{S}/stream", body).ok().json["count"] == 8
    assert stored(weir, S) == values


def test_a_blocking_pipeline_is_refused_at_its_member(node):
    definition = {"source": "never", "share": {"whenFull": "block"}}
    problem = node().send("PUT", P, definition).problem(400, "invalid_definition")
    assert problem["pointer"] == "/share/whenFull"


def test_a_holder_that_stops_hands_over_state_larger_than_a_message(pair):
    a, b = pair
    operators = [{"window": {"count": 9}}, {"map": "map(length) | add"}]
    a.put(P, {"source": {"subject": "s"}, "operators": operators, "share": {"connect": "always"}})
    for _ in range(3):
        b.publish("s", "x" * (MIB // 2))
    eventually(lambda: len(items(b, P)) == 3)
    assert a.stop() == 0
    b.publish("s", "x")
    # Far sooner than its lease would have lapsed.
    eventually(lambda: stored(b, P)[3:] == [3 * MIB // 2 + 1], 4)


def test_a_redefinition_on_another_node_keeps_the_runs_place(pair):
    a, b = pair
    a.put(P, numbering("s"))
    stream = a.subscribe(f"{P}/events")
    b.publish("s", "x")
    assert stream.values(1) == [[1, "x"]]
    a.process.send_signal(signal.SIGSTOP)
    b.publish("s", "y")
    b.put(P, numbering("s", {"map": "ascii_upcase"}))
    a.process.send_signal(signal.SIGCONT)
    expect_numbered(a, "p", ["Y"])
    assert (stream.control("reset")["reason"], stream.values(1)) == ("redefined", [[1, "Y"]])


def test_a_former_holder_cannot_assign_and_a_manual_run_moves_too(pair):
    a, b = pair
    operators = [{"assign": "out"}]
    a.put(P, {"source": {"timer": "50ms"}, "operators": operators, "share": {"connect": "manual"}})
    a.request("POST", f"{P}/connect").ok()
    eventually(lambda: exists(b, f"{P}/value"))
    a.process.send_signal(signal.SIGSTOP)
    count = len(items(b, P))
    eventually(lambda: len(items(b, P)) > count + 3, 15)
    b.request("POST", f"{P}/disconnect").ok()
    log, assigned = stored(b, P), stored(b, "/subjects/out")
    assert log == list(range(len(log)))
    a.process.send_signal(signal.SIGCONT)
    ready(a).subscribe("/subjects/out/events").expect_silence(0.5)
    assert (stored(a, P), stored(a, "/subjects/out")) == (log, assigned)


def test_a_node_that_starts_from_a_snapshot_has_everything(node, nats):
    first = node(*OFTEN)
    first.put("/subjects/rooms.*", {"kind": "currentValue", "initial": 0})
    first.put(S, {"retain": {"values": 3}})
    first.put(P, numbering("s"))
    key = {"Idempotency-Key": "k"}
    receipt = first.send("POST", S, 0, key).ok().json
    for n in range(1, 5):
        first.publish("s", n)
        expect_numbered(first, "p", list(range(n + 1)))
    many = first.subscribe("/events?subject=gone&subject=s").last_id
    first.publish("gone", 1)
    first.request("DELETE", "/subjects/gone").ok()
    first.send("POST", "/subjects/failed/fail", "why").ok()
    grow_until_trimmed(first, nats, nats.state()["last_seq"])
    paths = ("/definitions", f"{S}/values", f"{P}/values", "/subjects/failed")
    before = [first.get(path) for path in paths]
    first.stop()

    late = node()
    assert [late.get(path) for path in paths] == before
    assert late.send("POST", S, 0, key).ok().json == receipt
    assert late.subscribe("/events?subject=gone&subject=s", after=many).control("reset")
    late.publish("s", 5)
    expect_numbered(late, "p", list(range(6)))
    assert nats.state()["bytes"] + nats.state("WEIR_SNAPSHOTS")["bytes"] < MIB


def test_a_node_that_the_journal_has_left_behind_starts_again(node, nats, start):
    a = node(*OFTEN)
    b = ready(start("--nats", nats.url, port=free_port()))
    position = b.subscribe(f"{S}/events").last_id
    b.process.send_signal(signal.SIGSTOP)
    nats.close()
    nats.start()
    ready(a).publish("s", 1)
    grow_until_trimmed(a, nats, nats.state()["last_seq"])
    b.process.send_signal(signal.SIGCONT)
    eventually(lambda: b.log().count("weir listening") == 2)
    assert "further behind than the journal reaches" in b.log()
    assert ready(b).subscribe(f"{S}/events", after=position).values(1) == [1]


@pytest.mark.parametrize("loss", ["everything", "the latest"])
def test_when_nats_loses_entries_subscribers_are_told(nats, start, tmp_path, loss):
    weir = ready(start("--nats", nats.url, port=free_port()))
    weir.publish("s", 1)
    nats.close()
    if loss == "the latest":
        shutil.copytree(nats.folder, tmp_path / "backup")
    nats.start()
    eventually(lambda: weir.send("POST", S, 2, {"Idempotency-Key": "k"}).status == 200)
    position = weir.get(S)["lastId"]
    nats.close()
    shutil.rmtree(nats.folder)
    if loss == "the latest":
        shutil.copytree(tmp_path / "backup", nats.folder)
    nats.start()
    eventually(lambda: weir.log().count("weir listening") == 2)
    assert "NATS has lost" in weir.log()
    assert ready(weir).subscribe(f"{S}/events", after=position).control("reset")


def test_a_node_that_is_cut_off_serves_what_it_has_but_judges_no_newer_id(pair, nats):
    a, b = pair
    old = a.publish("s", 1)["id"]
    assert stored(b, S) == [1]
    a.put(P, numbering("s"))
    a.publish("s", 2)
    expect_numbered(b, "p", [2])
    newer = {path: items(b, path)[-1]["id"].rsplit("-", 2)[0] + "-9-9" for path in (S, P)}
    nats.close()
    eventually(lambda: b.request("GET", "/readyz").status == 503)
    assert b.subscribe(f"{S}/events", after=old).status == 200
    for path, position in newer.items():
        b.request("GET", f"{path}/events?lastEventId={position}").problem(503, "unavailable")
    b.send("PUT", "/pipelines/q", {"source": "never"}).problem(503, "unavailable")
    fresh = b.subscribe("/subjects/fresh/events")
    nats.start()
    ready(a).publish("fresh", "hello")
    assert fresh.values(1) == ["hello"]
    assert not exists(ready(b), "/pipelines/q")


def test_replaying_an_old_age_limit_sheds_nothing(node):
    first = node()
    first.publish("s", 1, 2, 3)
    for age in ("1s", "24h"):
        first.put(S, {"retain": {"age": age}})
    first.subscribe(f"{S}/events").expect_silence(1.2)
    assert stored(node(), S) == [1, 2, 3]


def test_a_node_that_is_short_of_memory_leaves_the_snapshots_to_another(node, nats):
    small, large = node(*OFTEN, "--max-memory", "256KiB"), node(*OFTEN)
    values = [noise(10 * KIB) for _ in range(30)]
    for value in values:
        small.publish("s", value)
    assert len(stored(small, S)) < len(values)
    small.stop()
    grow_until_trimmed(large, nats, nats.state()["last_seq"])
    assert stored(node(), S) == values


def test_a_lagging_pattern_subscriber_brings_no_deleted_subject_back(pair):
    a, b = pair
    stream = a.subscribe("/events?subject=jobs.*")
    a.process.send_signal(signal.SIGSTOP)
    for n in range(5):
        b.publish(f"jobs.{n}", n)
        b.request("DELETE", f"/subjects/jobs.{n}").ok()
    a.process.send_signal(signal.SIGCONT)
    assert stream.poll()
    assert [weir.get("/subjects")["items"] for weir in (a, a, b)] == [[]] * 3


def test_a_node_claims_no_run_that_it_cannot_compile(node):
    first, weak = node(), node("--max-operators", "1")
    first.put(P, numbering("s", {"map": "."}))
    eventually(lambda: "leaves out the pipeline p" in weak.log())
    first.stop()
    weak.subscribe(f"{S}/events").expect_silence(0.6)
    weak.publish("s", "x")
    expect_numbered(node(), "p", ["x"], 5)


def test_a_leased_run_keeps_to_the_limit_on_subjects(node):
    weir = node("--max-subjects", "5")
    source, operators = {"sequence": list(range(20))}, [{"assign": {"subjectBy": '"n\\(.)"'}}]
    weir.put(P, {"source": source, "operators": operators, "share": {"connect": "always"}})
    eventually(lambda: weir.get(P)["runs"] == 0)
    assert len(weir.get("/subjects")["items"]) <= 5


def test_losing_one_of_the_two_streams_is_named_or_starts_afresh(node, nats, start):
    first = node(*OFTEN)
    grow_until_trimmed(first, nats, 1)
    first.stop()
    saved = nats.export()
    nats.call("STREAM.DELETE.WEIR_SNAPSHOTS")
    stuck = start("--nats", nats.url)
    eventually(lambda: "do not fit together" in stuck.log())
    assert (stuck.request("GET", "/readyz").status, stuck.log().count("listening")) == (503, 1)
    stuck.kill()
    for stream in ("WEIR", "WEIR_SNAPSHOTS"):
        nats.call(f"STREAM.DELETE.{stream}")
    nats.restore(saved[1:])
    assert node().get("/subjects")["items"] == []


def test_a_client_that_leaves_while_its_node_catches_up_is_not_kept(node):
    weir = node()
    for _ in range(20):
        weir.connection().send("GET", f"{S}/events").close()
    eventually(lambda: exists(weir, S) and weir.get(S)["subscribers"] == 0, 5)
