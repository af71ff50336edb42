"""`--data`: what was acknowledged or seen is still there after a stop, a crash or a full disk."""

import resource

import pytest
from harness import Weir, eventually
from rigs import (
    KIB,
    MIB,
    exists,
    expect_service,
    items,
    limited,
    noise,
    process_size,
    refusal,
    stored,
)
from writers import Writers, expect_numbered, numbering, rest_of_values


@pytest.fixture(params=[Weir.stop, Weir.kill], ids=["SIGTERM", "SIGKILL"])
def restart(request, serve):
    def restart_one(weir, *flags):
        request.param(weir)
        return serve(*flags)

    return restart_one


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_definitions_survive(serve, restart):
    weir = serve()
    weir.put("/subjects/s", {"kind": "replay", "count": 2})
    weir.put("/subjects/rooms.*", {"kind": "currentValue"})
    weir.put("/pipelines/p", {"source": {"subject": "s"}, "operators": [{"map": ". * 2"}]})
    before = weir.get("/definitions")

    weir = restart(weir)
    assert weir.get("/definitions") == before
    weir.publish("s", 1, 2, 3)
    assert weir.subscribe("/pipelines/p/events").values(2) == [4, 6]
    weir.publish("rooms.lab", 1)
    assert weir.get("/subjects/rooms.lab")["kind"] == "currentValue"


def test_what_was_deleted_stays_deleted(serve, restart):
    weir = serve()
    weir.put("/pipelines/p", {"source": {"just": 1}})
    weir.publish("s", "old")
    for path in ("/pipelines/p", "/subjects/s"):
        weir.request("DELETE", path).ok()

    weir = restart(weir)
    assert not exists(weir, "/pipelines/p")
    assert not exists(weir, "/subjects/s")
    weir.publish("s", "new")
    assert stored(weir, "/subjects/s") == ["new"]


def test_values_survive_with_their_ids_times_and_digits(serve, restart):
    weir = serve()
    exact = b'{"z":1.10,"a":12345678901234567890123}'
    weir.publish("s", 1, "twø", None)
    last = weir.request("POST", "/subjects/s", exact).ok().json["id"]
    before = items(weir, "/subjects/s")

    weir = restart(weir)
    assert items(weir, "/subjects/s") == before
    assert weir.request("GET", "/subjects/s/value").body.strip() == exact
    described = weir.get("/subjects/s")
    assert (described["published"], described["retained"], described["lastId"]) == (4, 4, last)
    assert weir.publish("s", 5)["id"] not in [item["id"] for item in before]


@pytest.mark.parametrize("taken", [0, 1])
def test_a_subscriber_resumes_with_exactly_what_followed(serve, restart, taken):
    weir = serve()
    weir.put("/subjects/s", {})
    stream = weir.subscribe("/subjects/s/events")
    weir.publish("s", 0, 1, 2)
    stream.values(taken)

    weir = restart(weir)
    weir.publish("s", 3)
    resumed = weir.subscribe("/subjects/s/events", after=stream.last_id)
    assert resumed.values(4 - taken) == list(range(taken, 4))


@pytest.mark.parametrize(
    ("route", "body", "completion"),
    [
        ("finish", None, {"status": "finished"}),
        ("fail", b'{"code":"boom"}', {"status": "failure", "error": {"code": "boom"}}),
    ],
    ids=["finish", "fail"],
)
def test_a_completion_survives(serve, restart, route, body, completion):
    weir = serve()
    stream = weir.subscribe("/subjects/s/events")
    weir.publish("s", 1)
    weir.request("POST", f"/subjects/s/{route}", body).ok()
    assert (stream.values(1), stream.control("completion")) == ([1], completion)

    weir = restart(weir)
    weir.send("POST", "/subjects/s", 2).problem(409, "completed")
    assert weir.open("/subjects/s/events", {"Last-Event-ID": stream.last_id}).status == 204
    late = weir.subscribe("/subjects/s/events?from=start")
    assert (late.values(1), late.control("completion")) == ([1], completion)


def test_a_current_value_does_not_go_back_to_its_initial(serve, restart):
    weir = serve()
    weir.put("/subjects/s", {"kind": "currentValue", "initial": "off"})
    weir.publish("s", "on")

    weir = restart(weir)
    assert weir.subscribe("/subjects/s/events").values(1) == ["on"]
    assert stored(weir, "/subjects/s") == ["off", "on"]


def test_idempotency_keys_survive(serve, restart):
    weir = serve()
    key = {"Idempotency-Key": "order-7"}
    first = weir.send("POST", "/subjects/s", "a", key).ok().json
    weir.publish("s", "b")

    weir = restart(weir)
    assert weir.send("POST", "/subjects/s", "a", key).ok().json == first
    weir.send("POST", "/subjects/s", "c", key).problem(422, "key_reused")
    assert stored(weir, "/subjects/s") == ["a", "b"]


def test_repeated_kills_under_load_lose_nothing_and_repeat_nothing(serve):
    weir, writers, seen, position = serve(), Writers("s"), [], None
    weir.put("/subjects/s", {})
    for count in (1, 40, 150, 10, 80):
        stream = weir.subscribe("/subjects/s/events", after=position)
        writers.round([weir], count, then=weir.kill)
        seen += rest_of_values(stream)
        position = stream.last_id

        weir = serve()
        log = stored(weir, "/subjects/s")
        writers.check(log)
        assert log[: len(seen)] == seen
    assert seen
    resumed = weir.subscribe("/subjects/s/events", after=position)
    assert seen + resumed.values(len(log) - len(seen)) == log


def test_an_always_scan_counts_each_value_once_across_kills(serve):
    weir, writers, seen, position = serve(), Writers("s"), [], None
    weir.put("/pipelines/p", numbering("s"))
    for count in (60, 1, 150, 20, 80):
        stream = weir.subscribe("/pipelines/p/events", after=position)
        if position is None:
            weir.publish("s", ["first", 0])
            seen += stream.values(1)
        writers.round([weir], count, then=weir.kill)
        seen += rest_of_values(stream)
        position = stream.last_id
        weir = serve()

    expect_numbered(weir, "p", stored(weir, "/subjects/s"))
    assert stored(weir, "/pipelines/p")[: len(seen)] == seen


def test_an_always_run_starts_again_with_no_one_asking(serve, restart):
    weir = serve()
    definition = numbering("s")
    definition["operators"].append({"assign": "out"})
    weir.put("/subjects/out", {})
    weir.put("/pipelines/p", definition)
    weir.publish("s", "a")
    expect_numbered(weir, "p", ["a"])

    weir = restart(weir)
    weir.publish("s", "b")
    eventually(lambda: [2, "b"] in stored(weir, "/subjects/out"))


def test_a_subject_that_is_not_durable_begins_a_new_life(serve, restart, data):
    weir = serve()
    weir.put("/subjects/s", {"durable": False})
    stream = weir.subscribe("/subjects/s/events")
    private = noise(40)
    weir.publish("s", private)
    assert stream.values(1) == [private]

    weir = restart(weir)
    assert not [path for path in files(data) if private.encode() in path.read_bytes()]
    assert weir.get("/subjects/s")["durable"] is False
    weir.publish("s", "new", "newer")
    resumed = weir.subscribe("/subjects/s/events", after=stream.last_id)
    resumed.control("reset")
    assert resumed.values(2) == ["new", "newer"]


@pytest.mark.parametrize(
    ("retain", "kept"),
    [({"values": 10}, [10]), ({"bytes": 10_500}, range(5, 11))],
    ids=["count", "bytes"],
)
def test_retention_keeps_the_newest_and_the_rest_is_a_gap(serve, restart, retain, kept):
    weir = serve()
    weir.put("/subjects/s", {"retain": retain})
    values = [noise(998) for _ in range(40)]
    first = weir.publish("s", values[0])["id"]
    for n in range(1, 40, 3):
        weir.publish("s", *values[n : n + 3])

    weir = restart(weir)
    log = stored(weir, "/subjects/s")
    assert len(log) in kept
    assert log == values[-len(log) :]
    resumed = weir.subscribe("/subjects/s/events", after=first)
    assert resumed.control("gap")["missed"] == 39 - len(log)
    assert resumed.values(len(log)) == log


def test_age_removes_values_for_good_but_not_the_current_one(serve, restart):
    weir = serve()
    weir.put("/subjects/old", {"retain": {"age": "1s"}})
    weir.put("/subjects/current", {"kind": "currentValue", "retain": {"age": "1s"}})
    weir.put("/subjects/ageless", {"retain": {"age": None}})
    expected = {"old": [], "current": [2], "ageless": [1, 2]}
    for name in expected:
        weir.publish(name, 1, 2)

    def logs():
        return {name: stored(weir, f"/subjects/{name}") for name in expected}

    eventually(lambda: logs() == expected)
    weir = restart(weir)
    assert logs() == expected


def test_a_log_larger_than_memory_is_read_back_from_disk(serve):
    weir = serve("--max-memory", "2MiB")
    weir.put("/subjects/s", {"retain": {"bytes": 64 * MIB}})
    lagging = weir.subscribe("/subjects/s/events?demand=0")
    values = [noise(16 * KIB) for _ in range(768)]
    for n in range(0, len(values), 16):
        weir.publish("s", *values[n : n + 16])
    weir.demand(lagging, "unlimited")
    assert lagging.values(len(values)) == values

    weir.kill()
    weir = serve("--max-memory", "2MiB")
    assert weir.subscribe("/subjects/s/events?from=start").values(len(values)) == values


def test_memory_stays_flat_while_the_disk_fills_and_after_a_restart(serve):
    weir = serve("--max-memory", "2MiB")
    weir.put("/subjects/s", {"retain": {"bytes": 256 * MIB}})
    ceiling = process_size(weir, "RssAnon") + 48 * MIB
    for _ in range(192):
        weir.publish("s", *(noise(64 * KIB) for _ in range(8)))
    assert process_size(weir, "RssAnon") < ceiling

    weir.stop()
    weir = serve("--max-memory", "2MiB")
    assert weir.get("/subjects/s")["retained"] == 192 * 8
    assert process_size(weir, "RssAnon") < ceiling


def test_a_failing_disk_gives_503_and_loses_nothing_acknowledged(serve):
    weir = serve()
    stream = weir.subscribe("/subjects/s/events")
    weir.publish("s", 1, 2)
    big, key = noise(200 * KIB), {"Idempotency-Key": "big"}
    with limited(weir, resource.RLIMIT_FSIZE, 64 * KIB):
        weir.send("POST", "/subjects/s", big, key).problem(503, "unavailable")
        weir.request("GET", "/healthz").ok()
        assert stream.values(2) == [1, 2]
        assert stream.poll(0.5) is None, "a subscriber saw a value that is not stored"
        weir.kill()

    weir = serve()
    weir.send("POST", "/subjects/s", big, key).ok()
    assert stored(weir, "/subjects/s") == [1, 2, big]


def test_publishing_works_again_when_the_disk_does(serve):
    weir = serve()
    stream = weir.subscribe("/subjects/s/events")
    big, key = noise(200 * KIB), {"Idempotency-Key": "big"}
    with limited(weir, resource.RLIMIT_FSIZE, 64 * KIB):
        weir.send("POST", "/subjects/s", big, key).problem(503, "unavailable")
    eventually(lambda: weir.send("POST", "/subjects/s", big, key).status == 200)
    weir.publish("s", "after")
    assert stream.values(2) == [big, "after"]

    weir.kill()
    assert stored(serve(), "/subjects/s") == [big, "after"]


def test_a_second_server_on_the_same_folder_refuses_to_start(serve, data):
    weir = serve()
    weir.publish("s", 1)
    refusal("--port", "0", "--data", str(data))
    weir.publish("s", 2)
    expect_service(weir)

    weir.kill()
    assert stored(serve(), "/subjects/s") == [1, 2]


def test_a_corrupt_store_is_refused_and_left_untouched(serve, data):
    weir = serve()
    weir.publish("s", *(noise(KIB) for _ in range(300)))
    weir.stop()
    for path in files(data):
        if (size := path.stat().st_size) >= KIB:
            path.write_text(noise(size))
    largest = max(files(data), key=lambda path: path.stat().st_size)
    damaged = largest.read_bytes()

    assert str(data) in refusal("--port", "0", "--data", str(data))
    assert largest.read_bytes() == damaged
