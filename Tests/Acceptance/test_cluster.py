"""Nodes that share a NATS are one Weir: what is common, races, leases, snapshots and outages."""

import json
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import eventually
from nats import STREAMS, ready
from rigs import KIB, MIB, exists, free_port, items, noise, stored
from writers import Writers, expect_numbered, numbering

pytestmark = pytest.mark.patient

S, P = "/subjects/s", "/pipelines/p"
OFTEN = ("--snapshot-every", "64KiB")
TAKEOVER_S = 15 + 5  # the promised time, and a margin for a busy machine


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


def test_subscribers_on_all_nodes_see_one_order(node):
    nodes = [node(), node(), node()]
    streams = [each.subscribe(f"{S}/events") for each in nodes]
    writers = Writers("s", 6)
    writers.round(nodes, 200)
    log, *others = (stream.values(sum(writers.acknowledged)) for stream in streams)
    writers.check(log)
    assert others == [log, log]
    assert [stored(each, S) for each in nodes] == [log] * 3


def test_definitions_are_common(pair):
    a, b = pair
    a.put("/subjects/rooms.*", {"kind": "currentValue"})
    a.put(S, {"kind": "replay", "count": 2})
    a.put(P, {"source": {"subject": "s"}, "operators": [{"map": ". * 2"}]})
    eventually(lambda: b.get("/definitions") == a.get("/definitions"))
    b.publish("rooms.lab", 1)
    assert b.get("/subjects/rooms.lab")["kind"] == "currentValue"
    stream = b.subscribe(f"{P}/events")
    a.publish("s", 21)
    assert stream.values(1) == [42]
    a.put(P, {"source": {"subject": "t"}})
    assert stream.control("reset")["reason"] == "redefined"
    a.request("DELETE", P).ok()
    assert stream.control("completion")["error"]["code"] == "deleted"


def test_a_completion_is_common(pair):
    a, b = pair
    stream = b.subscribe(f"{S}/events")
    a.publish("s", 1)
    a.request("POST", f"{S}/finish").ok()
    b.send("POST", S, 2).problem(409, "completed")
    assert (stream.values(1), stream.control("completion")) == ([1], {"status": "finished"})
    assert a.open(f"{S}/events", {"Last-Event-ID": stream.last_id}).status == 204


def test_deleting_a_subject_fails_its_subscribers_on_every_node(pair):
    a, b = pair
    stream = b.subscribe(f"{S}/events")
    a.publish("s", "old")
    assert stream.values(1) == ["old"]
    a.request("DELETE", S).ok()
    assert stream.control("completion")["error"]["code"] == "deleted"
    b.publish("s", "new")
    eventually(lambda: exists(a, S) and stored(a, S) == ["new"])


@pytest.mark.parametrize("path", [f"{S}/events", "/events?subject=s&subject=t", f"{P}/events"])
def test_an_id_from_one_node_resumes_on_another(pair, path):
    a, b = pair
    a.put(P, {"source": {"subject": "s"}, "operators": [{"map": ". * 2"}]})
    stream = a.subscribe(path)
    a.publish("s", 1, 2, 3)
    first = stream.next()
    following = stream.values(2)
    a.kill()
    assert b.subscribe(path, after=first.id).values(2) == following


def test_a_node_that_joins_after_all_others_died_has_everything(node):
    first = node()
    first.put(S, {"kind": "currentValue"})
    first.put(P, {"source": {"subject": "s"}})
    first.publish("s", 1, 2)
    before = first.get("/definitions"), items(first, S)
    first.kill()
    late = node()
    assert (late.get("/definitions"), items(late, S)) == before
    assert late.subscribe(f"{P}/events").values(1) == [2]


def test_idempotency_keys_are_common_even_when_retries_race(pair):
    def publish(node, n):
        return node.send("POST", S, n, {"Idempotency-Key": f"k{n}"}).ok().json

    with ThreadPoolExecutor(2) as pool:
        for n in range(20):
            one, other = pool.map(publish, pair, [n, n])
            assert one == other
    for node in pair:
        node.send("POST", S, "other", {"Idempotency-Key": "k0"}).problem(422, "key_reused")
        eventually(lambda node=node: stored(node, S) == list(range(20)))


def test_a_subscription_can_be_driven_from_any_node(pair):
    a, b = pair
    stream = a.subscribe(f"{S}/events?demand=0")
    path = f"/subscriptions/{stream.subscription}"
    b.publish("s", 1, 2, 3)
    assert b.demand(stream, 2)["id"] == stream.subscription
    assert stream.values(2) == [1, 2]
    stream.expect_silence()
    assert (b.get(path)["delivered"], b.get(path)["demand"]) == (2, 0)
    assert b.request("DELETE", path).status == 204
    assert stream.control("completion")["error"]["code"] == "cancelled"
    eventually(lambda: not exists(b, path))


def test_subscriptions_are_listed_and_counted_by_their_own_node(pair):
    a, b = pair
    a.put(S, {})
    for node in (a, a, b):
        node.subscribe(f"{S}/events")
    assert [len(node.get("/subscriptions")["items"]) for node in pair] == [2, 1]
    assert [node.get(S)["subscribers"] for node in pair] == [2, 1]


def test_an_auto_pipeline_has_a_run_on_each_node(pair):
    a, b = pair
    a.put(P, {**numbering("s"), "share": True})
    early = a.subscribe(f"{P}/events")
    a.publish("s", "x")
    assert early.values(1) == [[1, "x"]]
    eventually(lambda: exists(b, f"{S}/value"))
    same_node, other_node = a.subscribe(f"{P}/events"), b.subscribe(f"{P}/events")
    a.publish("s", "y")
    assert (same_node.values(1), other_node.values(1)) == ([[2, "y"]], [[1, "y"]])


def test_a_manual_pipeline_runs_once_and_obeys_any_node(pair):
    a, b = pair
    a.put(P, {"source": {"timer": "100ms"}, "share": {"connect": "manual"}})
    streams = [node.subscribe(f"{P}/events") for node in pair]
    streams[0].expect_silence()
    b.request("POST", f"{P}/connect").ok()
    assert [stream.values(10) for stream in streams] == [list(range(10))] * 2
    a.request("POST", f"{P}/disconnect").ok()
    eventually(lambda: streams[1].poll(1) is None)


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


def test_a_batch_must_fit_in_one_nats_message(node):
    weir = node()
    value = noise(100 * KIB)
    weir.publish("s", *[value] * 5)
    body = "".join(f'"{noise(100 * KIB)}"\n' for _ in range(20)).encode()  # NATS takes 1 MiB
    weir.request("POST", S, body).problem(413, "too_large")
    assert stored(weir, S) == [value] * 5


def test_an_upload_is_cut_into_messages_that_fit(node):
    weir = node()
    values = [noise(300 * KIB) for _ in range(8)]
    body = "".join(json.dumps(value) + "\n" for value in values).encode()
    assert weir.request("POST", f"{S}/stream", body).ok().json["count"] == 8
    assert stored(weir, S) == values


def test_a_subject_that_is_not_durable_gets_400(node):
    weir = node()
    weir.send("PUT", S, {"durable": False}).problem(400, "invalid_definition")
    assert not exists(weir, S)


def holder(nodes, value):
    """The one node whose run printed that value."""
    [found] = eventually(lambda: [node for node in nodes if value in node.log()])
    return found


@pytest.fixture
def counting(node):
    """Three nodes and an `always` run that has counted one value: its holder, and the others."""
    nodes = [node(), node(), node()]
    definition = numbering("s", {"print": "run"})
    definition["source"] = {"subject": {"name": "s", "from": "start"}}
    nodes[0].put(P, definition)
    nodes[0].publish("s", ["first-value", 0])
    expect_numbered(nodes[0], "p", [["first-value", 0]])
    found = holder(nodes, "first-value")
    return found, [each for each in nodes if each is not found]


def test_when_the_holder_of_an_always_run_dies_another_node_carries_on(counting):
    first, others = counting
    stream = others[0].subscribe(f"{P}/events?from=start")
    Writers("s").round(others, 100, then=first.kill)
    others[1].publish("s", ["last-value", 0])
    log = stored(others[1], S)
    expect_numbered(others[1], "p", log, TAKEOVER_S)
    assert stream.values(len(log)) == [[n, value] for n, value in enumerate(log, 1)]
    holder(others, "last-value")


def test_a_former_holder_that_wakes_up_can_no_longer_write(counting):
    first, others = counting
    values = [["first-value", 0], *range(20)]
    first.freeze()
    others[0].publish("s", *values[1:])
    expect_numbered(others[0], "p", values, TAKEOVER_S)
    first.process.send_signal(signal.SIGCONT)
    stream = ready(first).subscribe(f"{P}/events?from=start")
    others[0].publish("s", "last")
    values.append("last")
    assert stream.values(len(values)) == [[n, value] for n, value in enumerate(values, 1)]
    stream.expect_silence(1)
    for node in (first, *others):
        expect_numbered(node, "p", values)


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


@pytest.mark.parametrize(("on_change", "values"), [("keep", ["x", "Y"]), ("discard", ["Y"])])
def test_a_redefinition_on_another_node_keeps_the_runs_place(pair, on_change, values):
    a, b = pair
    a.put(P, numbering("s"))
    stream = a.subscribe(f"{P}/events")
    b.publish("s", "x")
    assert stream.values(1) == [[1, "x"]]
    a.freeze()
    b.publish("s", "y")
    edited = numbering("s", {"map": "ascii_upcase"})
    edited["share"]["onChange"] = on_change
    b.put(P, edited)
    a.process.send_signal(signal.SIGCONT)
    expect_numbered(a, "p", values)
    if on_change == "discard":
        assert stream.control("reset")["reason"] == "redefined"
    assert stream.values(1) == [[len(values), "Y"]]


def test_no_value_after_an_edit_goes_through_the_old_definition(pair):
    a, b = pair
    a.put(P, numbering("s"))
    b.publish("s", "x")
    expect_numbered(b, "p", ["x"])
    a.freeze()
    b.put(P, numbering("s", {"map": "ascii_upcase"}))
    b.publish("s", "y")
    a.process.send_signal(signal.SIGCONT)
    expect_numbered(b, "p", ["x", "Y"])


def test_a_former_holder_cannot_assign_and_a_manual_run_moves_too(pair):
    a, b = pair
    operators = [{"assign": "out"}]
    a.put(P, {"source": {"timer": "50ms"}, "operators": operators, "share": {"connect": "manual"}})
    a.request("POST", f"{P}/connect").ok()
    eventually(lambda: exists(b, f"{P}/value"))
    a.freeze()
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
    b.freeze()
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


def test_without_nats_publishing_gets_503_and_streams_continue_when_it_is_back(nats, pair):
    a, b = pair
    streams = [node.subscribe(f"{S}/events") for node in pair]
    a.publish("s", 1)
    assert [stream.values(1) for stream in streams] == [[1], [1]]

    nats.stop()
    eventually(lambda: [node.request("GET", "/readyz").status for node in pair] == [503, 503])
    key = {"Idempotency-Key": "during"}
    a.send("POST", S, 2, key).problem(503, "unavailable")
    a.request("GET", "/healthz").ok()
    for stream in streams:
        stream.expect_silence()

    nats.start()
    ready(a)
    ready(b).send("POST", S, 2, key).ok()
    a.publish("s", 3)
    assert [stream.values(2) for stream in streams] == [[2, 3], [2, 3]]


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


def test_a_node_that_is_cut_off_judges_no_id_of_an_edit_that_it_has_missed(pair, nats):
    a, b = pair
    a.put(P, numbering("s"))
    a.publish("s", 1)
    stream = b.subscribe(f"{P}/events?from=start")
    assert stream.values(1) == [[1, 1]]
    nats.close()
    eventually(lambda: b.request("GET", "/readyz").status == 503)
    later = stream.last_id.rsplit("-", 2)[0] + "-9-9"
    # The hash of the definition is the second half of an id's first field.
    other_edit = later[:12] + ("0" if later[12] != "0" else "1") + later[13:]
    b.request("GET", f"{P}/events?lastEventId={other_edit}").problem(503, "unavailable")


def test_replaying_an_old_age_limit_sheds_nothing(node):
    first = node()
    first.publish("s", 1, 2, 3)
    for age in ("1s", "24h"):
        first.put(S, {"retain": {"age": age}})
    first.subscribe(f"{S}/events").expect_silence(1.2)
    assert stored(node(), S) == [1, 2, 3]


def test_a_lagging_pattern_subscriber_brings_no_deleted_subject_back(pair):
    a, b = pair
    stream = a.subscribe("/events?subject=jobs.*")
    a.freeze()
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


def test_losing_a_stream_is_named_or_starts_afresh(node, nats, start):
    first = node(*OFTEN)
    grow_until_trimmed(first, nats, 1)
    first.stop()
    saved = nats.export()
    nats.call("STREAM.DELETE.WEIR_SNAPSHOTS")
    stuck = start("--nats", nats.url)
    eventually(lambda: "do not fit together" in stuck.log())
    assert (stuck.request("GET", "/readyz").status, stuck.log().count("listening")) == (503, 1)
    stuck.kill()
    for stream in STREAMS:
        nats.call(f"STREAM.DELETE.{stream}")
    nats.restore(saved[1:])
    assert node().get("/subjects")["items"] == []


def test_a_client_that_leaves_while_its_node_catches_up_is_not_kept(node):
    weir = node()
    for _ in range(20):
        weir.connection().send("GET", f"{S}/events").close()
    eventually(lambda: exists(weir, S) and weir.get(S)["subscribers"] == 0, 5)
