"""Signed-in users: their own runs, revoking them, their limits, and their presence."""

import gzip
import socket
import time
from urllib.parse import quote

import pytest
from harness import HOST, Stream, eventually
from rigs import ADMIN, bearer, exists, stored
from tokens import SECRET, token

pytestmark = [pytest.mark.conformance, pytest.mark.http2, pytest.mark.patient]

EVERYTHING = {right: ["**"] for right in ("publish", "complete", "subscribe", "pipelines")}
ROOM = "/subjects/room"
TENANT = {"tenant": {"$claim": "org"}}


def user(sub, **claims):
    return bearer(token(EVERYTHING, sub=sub, **claims))


def join(weir, sub, path=f"{ROOM}/events", **claims):
    return weir.subscribe(path, headers=user(sub, **claims))


def publishing(weir, headers, subject="s"):
    return weir.request("POST", f"/subjects/{subject}", b"1", headers).status


def uploading(weir, sub, path):
    """An upload of that user's, which has sent one value."""
    usual, weir.headers = weir.headers, user(sub)
    upload = weir.connection().upload(f"{path}/stream").chunk(b"1\n")
    weir.headers = usual
    return upload


def present(weir):
    return [item["sub"] for item in weir.get(f"{ROOM}/presence")["items"]]


def administered(start, *flags):
    weir = start("--token", ADMIN, "--jwt-secret", SECRET, *flags)
    weir.headers = bearer(ADMIN)
    return weir


# Parameters from claims


def test_each_tenant_has_a_run_that_no_other_can_read(guarded):
    source = {"subject": {"$jq": '"sales." + ($tenant | tosegment)'}}
    total = [{"scan": {"initial": 0, "next": "$acc + ."}}]
    shared = {"share": {"replay": 1}}
    guarded.put("/pipelines/in", {"params": TENANT, "source": source, "operators": total, **shared})
    guarded.put("/pipelines/out", {"source": {"pipeline": "in"}, **shared})
    streams = {org: join(guarded, "u", "/pipelines/out/events", org=org) for org in ("a", "b")}
    guarded.publish("sales.a", 1, 2)
    guarded.publish("sales.b", 10)
    assert (streams["a"].values(2), streams["b"].values(1)) == ([1, 3], [10])

    for name in ("in", "out"):
        value = f"/pipelines/{name}/value"
        assert guarded.request("GET", value, headers=user("v", org="a")).json == 3
        assert guarded.get(f"{value}?param.tenant=b") == 10
        prying = guarded.request("GET", f"{value}?param.tenant=b", headers=user("v", org="a"))
        prying.problem(400, "invalid_parameter")
        for headers in (user("v"), {}):
            guarded.request("GET", value, headers=headers).problem(403, "forbidden")
    other = guarded.subscribe(
        "/pipelines/out/events", after=streams["a"].last_id, headers=user("u", org="b")
    )
    other.control("reset")
    assert other.values(1) == [10]


@pytest.mark.http1_only
def test_no_definition_gets_around_a_parameter_from_a_claim(start):
    weir = start()
    weir.put("/pipelines/in", {"params": TENANT, "source": "never"})
    uses = {"source": {"pipeline": "in"}}
    for definition, pointer in [
        ({"params": TENANT, "source": "never", "share": {"connect": "manual"}}, "/params/tenant"),
        ({**uses, "share": {"connect": "always"}}, "/source/pipeline"),
        ({**uses, "params": {"tenant": "a"}}, "/source/pipeline"),
        ({**uses, "params": {"tenant": {"$claim": "sub"}}}, "/source/pipeline"),
        ({"source": {"pipeline": {"name": "in", "params": {"tenant": "a"}}}}, "/source/pipeline"),
        ({"params": {"tenant": {"$claim": 7}}, "source": "never"}, "/params/tenant"),
    ]:
        problem = weir.send("PUT", "/pipelines/p", definition).problem(400, "invalid_definition")
        assert problem["pointer"].startswith(pointer), problem


# Revoking


def test_revoking_ends_all_that_a_user_has_open(guarded):
    sub = "auth0|7/é"
    guarded.put("/subjects/full", {"retain": {"values": 1}, "whenFull": "block"})
    stream, other = (join(guarded, each, "/subjects/full/events?demand=0") for each in (sub, "bob"))
    guarded.publish("full", 1)
    # What is open ends even if its token is from a clock that is ahead.
    early = user(sub, iat=time.time() + 30)
    waiting = guarded.connection().send("POST", "/subjects/full", b"2", early)
    upload = uploading(guarded, sub, "/subjects/up")
    eventually(lambda: exists(guarded, "/subjects/up/value"))
    listed = guarded.get(f"/subscriptions?detail=true&sub={quote(sub)}")
    assert [(each["id"], each["sub"]) for each in listed["items"]] == [(stream.subscription, sub)]
    assert listed["total"] == 1

    assert guarded.request("PUT", f"/revocations/{quote(sub, safe='')}").status == 204
    assert stream.control("expired") == {}
    waiting.reply().problem(401, "unauthorized")
    assert upload.reply().problem(401, "unauthorized")["count"] == 1
    guarded.demand(other, "unlimited")
    assert other.values(1) == stored(guarded, "/subjects/full") == [1]

    [entry] = guarded.get("/revocations")["items"]
    second = int(entry["time"])
    claims = [{}, {"iat": second + 0.9}, {"iat": "soon"}, {"iat": second + 1}]
    assert [publishing(guarded, user(sub, **each)) for each in claims] == [401, 401, 401, 200]


def test_revoking_stops_a_compressed_upload_that_has_all_arrived(guarded):
    guarded.put("/subjects/z", {"retain": {"values": 10}})
    headers = {**user("ann"), "Content-Encoding": "gzip"}
    body = gzip.compress(b"1\n" * 10_000_000)
    upload = guarded.connection().send("POST", "/subjects/z/stream?finish=true", body, headers)
    eventually(lambda: exists(guarded, "/subjects/z/value"))
    guarded.request("PUT", "/revocations/ann").ok()
    published = guarded.get("/subjects/z")["published"]
    assert upload.reply().problem(401, "unauthorized")["count"] < published + 500_000


def test_revoking_answers_a_publish_whose_body_is_still_arriving(guarded):
    usual, guarded.headers = guarded.headers, user("ann")
    publish = guarded.connection().upload("/subjects/z").chunk(b"1\n")
    guarded.headers = usual
    assert publishing(guarded, user("ann")) == 200
    guarded.request("PUT", "/revocations/ann").ok()
    publish.reply().problem(401, "unauthorized")
    assert not exists(guarded, "/subjects/z")


def test_a_user_whose_sub_is_a_number_can_be_revoked(guarded):
    stream = join(guarded, 42)
    guarded.request("PUT", "/revocations/42").ok()
    assert stream.control("expired") == {}
    assert [publishing(guarded, user(sub)) for sub in (42, 43)] == [401, 200]


def test_revocations_and_the_setting_outlive_a_crash_and_presence_does_not(lasting):
    weir = administered(lasting)
    for path in (ROOM, "/subjects/rooms.*"):
        weir.put(path, {"presence": True})
    count = {"scan": {"initial": 0, "next": "$acc + (if .join then 1 else -1 end)"}}
    always = {"source": {"presence": "room"}, "operators": [count], "share": {"connect": "always"}}
    weir.put("/pipelines/online", always)
    join(weir, "cy")
    eventually(lambda: stored(weir, "/pipelines/online") == [1])
    for line in ("PUT ann", "PUT bob", "PUT dee", "DELETE bob"):
        method, sub = line.split()
        assert weir.request(method, f"/revocations/{sub}").status == 204
    weir.kill()

    weir = administered(lasting)
    assert [publishing(weir, user(sub)) for sub in ("ann", "bob")] == [401, 200]
    page = weir.get("/revocations?limit=1")
    assert (len(page["items"]), page["next"]) == (1, "ann")
    assert [each["sub"] for each in weir.get("/revocations?after=ann")["items"]] == ["dee"]
    assert present(weir) == weir.get("/subjects/rooms.new/presence")["items"] == []
    eventually(lambda: stored(weir, "/pipelines/online") == [1, 0], 20)


@pytest.mark.http1_only
def test_a_node_that_starts_from_a_snapshot_knows_the_revocations(node, nats):
    first = administered(node, "--snapshot-every", "64KiB")
    first.request("PUT", "/revocations/ann").ok()
    while not nats.state("WEIR_SNAPSHOTS")["messages"]:
        first.publish("filler", "x" * 20_000)
    assert publishing(administered(node), user("ann")) == 401


# Limits for each client


def test_a_client_may_create_only_so_many_subjects_by_any_route(on_store):
    weir = administered(on_store, "--client-subjects", "2")
    ann = user("ann")
    assert publishing(weir, ann, "a") == 200
    join(weir, "ann", "/events?subject=b&subject=a&subject=c.*")
    for line in ("POST c", "POST c/stream?onAbort=fail", "POST c/finish", "GET c/events"):
        method, path = line.split()
        body = b"1\n" if method == "POST" else None
        weir.request(method, f"/subjects/{path}", body, ann).problem(429, "limit")
    assert not exists(weir, "/subjects/c")
    assert publishing(weir, user("bob"), "d") == publishing(weir, ann, "d") == 200
    weir.request("DELETE", "/subjects/a").ok()
    assert publishing(weir, ann, "c") == 200


def test_streams_and_uploads_count_until_they_end(start):
    weir = administered(start, "--client-streams", "2")
    stream = join(weir, "ann")
    upload = uploading(weir, "ann", ROOM)
    assert stream.values(1) == [1]
    refused = weir.request("GET", f"{ROOM}/events", headers=user("ann"))
    assert refused.problem(429, "limit") and refused.headers["retry-after"]
    join(weir, "bob")
    upload.chunk(b"").reply().ok()
    join(weir, "ann")
    assert b'\nweir_limited_total{limit="streams"} 1\n' in weir.request("GET", "/metrics").body
    stream.close()
    eventually(lambda: weir.open(f"{ROOM}/events", user("ann")).status == 200)


def test_bad_tokens_use_up_their_address_and_nobody_elses_rate(start):
    weir = administered(start, "--client-rate", "1", "--trust-proxy", "127.0.0.0/8")
    weir.headers = {"X-Forwarded-For": "192.0.2.1"}
    assert publishing(weir, bearer("wrong")) == 401
    eventually(lambda: publishing(weir, bearer("wrong")) == 429)
    eventually(lambda: weir.request("GET", "/weir.js").status == 429)
    assert publishing(weir, user("ann")) == 200
    assert publishing(weir, {"X-Forwarded-For": "192.0.2.1, 192.0.2.2"}) == 401
    for _ in range(5):
        assert publishing(weir, bearer(ADMIN)) == 200
        weir.request("GET", "/weir.js", headers=bearer(ADMIN)).ok()
        assert weir.get("/healthz") == weir.get("/readyz")


@pytest.mark.http1_only
def test_the_limits_bind_an_open_server_and_not_a_local_one(start):
    local, open_ = (start("--client-streams", "1", *flags) for flags in ((), ("--open",)))
    for weir, second in ((local, 200), (open_, 429)):
        weir.subscribe(f"{ROOM}/events")
        assert weir.open(f"{ROOM}/events").status == second
    assert open_.open(f"{ROOM}/events", {"X-Forwarded-For": "192.0.2.1"}).status == 429
    with socket.create_connection((HOST, open_.port), 5, source_address=("127.0.0.2", 0)) as sock:
        sock.sendall(f"GET {ROOM}/events HTTP/1.1\r\nHost: weir\r\n\r\n".encode())
        assert Stream(sock).status == 200


# Presence


def test_subscribers_see_who_else_is_there(guarded):
    guarded.request("GET", f"{ROOM}/presence").problem(404, "not_found")
    guarded.put(ROOM, {"presence": True})
    guarded.put("/pipelines/p", {"source": {"subject": "room"}})
    watcher = join(guarded, "watcher", f"{ROOM}/presence/events")
    for path in ("/events?subject=*", "/pipelines/p/events"):
        join(guarded, "unseen", path)
    guarded.subscribe(f"{ROOM}/events")
    guarded.subscribe(f"{ROOM}/events?sub=relayed")
    join(guarded, 'a"\n', f"{ROOM}/events?sub=forged")
    join(guarded, "bob", "/events?subject=room&subject=other")
    join(guarded, "bob")
    assert watcher.values(3) == [{"join": each} for each in ("relayed", 'a"\n', "bob")]
    first = guarded.request("GET", f"{ROOM}/presence?limit=1", headers=user("bob")).json
    assert first == {"items": [{"sub": 'a"\n'}], "next": 'a"\n', "total": 3, "anonymous": 1}

    guarded.request("PUT", "/revocations/bob").ok()
    assert watcher.poll(3).json == {"leave": "bob"}
    again = guarded.subscribe(f"{ROOM}/presence/events", after=watcher.last_id)
    assert again.control("reset") == {"reason": "restarted"}
    assert again.values(2) == [{"join": "relayed"}, {"join": 'a"\n'}]
    writer = bearer(token({"publish": ["room"]}))
    guarded.request("GET", f"{ROOM}/presence", headers=writer).problem(403, "forbidden")
    guarded.put(ROOM, {})
    assert watcher.completion() == "not_found"


@pytest.mark.http1_only
def test_presence_and_revocations_reach_every_node(node):
    a, b = administered(node), administered(node)
    a.put(ROOM, {"presence": True})
    watcher = a.subscribe(f"{ROOM}/presence/events")
    streams = {sub: join(b, sub) for sub in ("ann", "bob", "cy")}
    join(a, "ann")
    assert sorted(each["join"] for each in watcher.values(3)) == ["ann", "bob", "cy"]
    late = administered(node)
    eventually(lambda: present(late) == ["ann", "bob", "cy"])

    late.request("PUT", "/revocations/cy").ok()
    assert streams["cy"].control("expired") == {}
    assert watcher.poll(3).json == {"leave": "cy"}
    b.kill()
    killed = time.monotonic()
    assert watcher.poll(15).json == {"leave": "bob"}
    assert time.monotonic() - killed > 5
    assert present(a) == ["ann"]
