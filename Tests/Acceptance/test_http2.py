"""What is particular to HTTP/2. The modules marked `http2` check that the routes work over it."""

import contextlib
import json
import ssl
import subprocess

import pytest
from always import metric
from h2.errors import ErrorCodes
from harness import PATIENCE_S, Weir, eventually, readable, settled
from http2 import Http2Weir
from rigs import ADMIN, KIB, MIB, bearer, cases, environment, exists, stored
from tokens import SECRET, token

pytestmark = pytest.mark.patient

HEADERS, PRIORITY, RST_STREAM, SETTINGS, PING, CONTINUATION = 1, 2, 3, 4, 6, 9
END_STREAM_AND_HEADERS = 5
FIRST_WINDOW = 65535
BLOCKING = {"retain": {"values": 4}, "whenFull": "block"}


@pytest.fixture
def protocol():
    return "http2"


@pytest.fixture(scope="module", params=["ALPN", "prior knowledge"])
def server(request, authority):
    trusted = authority if request.param == "ALPN" else None
    with contextlib.closing(Http2Weir("--max-body", "1MiB", authority=trusted)) as weir:
        yield weir


@pytest.fixture
def name(request):
    """A subject that no other test of the shared server uses."""
    return f"s{abs(hash(request.node.name))}"


def line(n, size=16 * KIB):
    return json.dumps({"n": n, "pad": "x" * size}).encode() + b"\n"


# Requests


def test_a_plain_port_gives_the_same_answers_in_both_versions(start):
    weir = start(authority=None)
    weir.publish("s", "é")
    for method, path, body in [
        ("GET", "/subjects/s/value", None),
        ("HEAD", "/subjects/s/value", None),
        ("HEAD", "/subjects/s/events", None),
        ("GET", "/subjects/s/events?from=start&limit=1&format=ndjson", None),
        ("GET", "/openapi.json", None),
        ("OPTIONS", "*", None),
        ("PATCH", "/subjects/s", b"1"),
        ("POST", "/subjects/s", b"{"),
        ("POST", "/subjects/s", None),
        ("GET", "/?" + "x" * 33 * KIB, None),
    ]:
        old, new = Weir.request(weir, method, path, body), weir.request(method, path, body)
        assert (new.status, new.body) == (old.status, old.body), (method, path)
        differing = {"date", "connection", "transfer-encoding", "weir-subscription"}
        for field in {*old.headers, *new.headers} - differing:
            assert new.headers.get(field) == old.headers.get(field), (method, path, field)


def test_the_preface_may_come_in_pieces_but_only_first(start):
    weir = start(authority=None)
    preface = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(SETTINGS)
    with weir.connect() as sock:
        sock.sendall(preface[:5])
        assert not readable(sock, 0.05)
        sock.sendall(preface[5:])
        assert sock.recv(9)[3] == SETTINGS
    used = Weir.connection(weir)
    used.send("GET", "/healthz").reply().ok()
    used.socket.sendall(preface)
    used.reply().problem(400, "bad_request")


def test_the_authority_and_a_host_that_repeats_it_are_one_header(server, name):
    headers = {"host": server.url.split("://")[1], "x-tag": "t"}
    server.request("POST", f"/subjects/{name}?as=request", b"1", headers).ok()
    (value,) = stored(server, f"/subjects/{name}")
    assert (value["headers"]["host"], value["headers"]["x-tag"]) == (headers["host"], "t")


@cases(
    ("headers", "status"),
    {
        "foreign authority": ({":authority": "weir.example"}, 403),
        "two hosts": ({"host": "weir.example"}, 400),
        "control character": ({"idempotency-key": "a\x01"}, 400),
        "no slash": ({":scheme": "other", ":path": "subjects"}, 400),
        "head too large": ({"x-pad": ["x" * 20 * KIB] * 2}, 431),
    },
)
def test_a_bad_head_is_refused_and_the_connection_goes_on(server, name, headers, status):
    assert server.request("POST", f"/subjects/{name}", b"1", headers).status == status
    assert not exists(server, f"/subjects/{name}")


def test_each_request_has_its_own_token(start):
    weir = start("--token", ADMIN)
    weir.request("POST", "/subjects/s", b"1", bearer(ADMIN)).ok()
    weir.request("POST", "/subjects/s", b"2").problem(401, "unauthorized")


def test_cookies_may_come_in_several_fields(start):
    weir = start("--token", ADMIN, "--jwt-secret", SECRET, "--token-cookie", "session")
    crumbs = ["a=1", f"session={token({'subscribe': ['s']})}", "b=2"]
    assert weir.open("/subjects/s/events", {"cookie": crumbs}).status == 200


def test_a_body_that_is_refused_early_is_stopped_without_an_error(server, name):
    call = server.session.begin("POST", f"/subjects/{name}")
    assert call.write(b"1 " * MIB)
    call.reply().problem(413, "too_large")
    assert server.session.until(lambda: call.reset is not None)
    assert call.reset == ErrorCodes.NO_ERROR


def test_curl_shows_an_early_refusal(start, authority):
    weir = start("--max-body", "1MiB")
    curl = ["curl", "-qsS", "--cacert", authority.root, "--data-binary", "@-"]
    curl.append(f"{weir.url}/subjects/s")
    result = subprocess.run(curl, input=b"1 " * MIB, env=environment(), capture_output=True)
    assert json.loads(result.stdout)["code"] == "too_large", result.stderr


def test_continue_is_sent_when_the_body_is_wanted(server, name):
    call = server.session.begin("POST", f"/subjects/{name}", {"expect": "100-continue"})
    assert server.session.until(lambda: call.interim) == ["100"]
    assert call.end(b"1").reply().json["count"] == 1


def test_a_large_body_and_a_large_reply_pass_through_small_windows(server, name):
    server.request("POST", f"/subjects/{name}", b"".join(map(line, range(60)))).ok()
    assert [value["n"] for value in stored(server, f"/subjects/{name}")] == list(range(60))


@pytest.mark.parametrize(("flags", "most"), [((), 256), (("--max-http2-streams", "3"), 3)])
def test_a_connection_carries_the_streams_that_it_announces(start, flags, most):
    weir = start(*flags)
    streams = [weir.subscribe("/subjects/s/events") for _ in range(most)]
    assert weir.session.state.remote_settings.max_concurrent_streams == most
    weir.connection().send("POST", "/subjects/s", b"1").reply().ok()
    assert [stream.values(1) for stream in streams] == [[1]] * most


# Windows


def test_a_shut_window_stops_its_pipeline_and_no_other_stream(server, name):
    steps = [{"assign": f"{name}.taken"}, {"map": '{n: ., pad: ("x" * 16384)}'}]
    run = {"source": {"sequence": list(range(200))}, "operators": steps}
    server.put(f"/subjects/{name}.taken", {})
    stalled = server.subscribe("/run", body=json.dumps(run).encode())
    other = server.subscribe(f"/subjects/{name}/events")
    server.request("POST", f"/subjects/{name}", b"".join(map(line, range(32)))).ok()
    assert other.account(range(32)) == []
    assert settled(lambda: server.get(f"/subjects/{name}.taken")["published"], 0.2) < 32
    assert (stalled.account(range(200)), stalled.completion()) == ([], "finished")


def test_a_blocked_upload_gets_no_more_window_and_holds_up_nothing(server, name):
    path = f"/subjects/{name}"
    server.put(path, BLOCKING)
    stream = server.subscribe(f"{path}/events?demand=0")
    upload = server.session.begin("POST", f"{path}/stream?finish=true")
    upload.write(line(0))
    eventually(lambda: server.get(path)["published"] == 1)
    assert server.session.until(lambda: upload.window > FIRST_WINDOW)
    assert upload.window <= 256 * KIB
    body = b"".join(map(line, range(1, 40)))
    left = upload.write(body, seconds=0.5)
    assert len(body) - len(left) <= 256 * KIB + 4 * len(line(0))
    server.request("POST", f"{path}.other", body).ok()
    server.demand(stream, "unlimited")
    received = 0
    while received < 40:
        left = upload.write(left, seconds=0)
        if event := stream.poll(0.01):
            assert event.json["n"] == received
            received += 1
    assert upload.end().reply().json["count"] == 40


def test_what_many_stalled_streams_hold_is_counted_and_can_be_taken_back(start):
    weir = start("--max-memory", "4MiB", "--heartbeat", "100ms")
    weir.put("/subjects/s", BLOCKING)
    weir.subscribe("/subjects/s/events?demand=0")
    weir.publish("s", 1, 2, 3, 4)
    greedy = weir.new_session()

    def stall(count):
        for _ in range(count):
            upload = greedy.begin("POST", "/subjects/s/stream")
            upload.write(b"1\n")
            greedy.send("GET", "/healthz").status()
            upload.write(b"1\n" * 30 * KIB)

    stall(20)
    eventually(lambda: metric(weir, 'weir_memory_bytes{use="bookkeeping"}') > 512 * KIB)
    with contextlib.suppress(AssertionError):  # the connection may close before the last of them
        stall(60)
    assert greedy.until(lambda: greedy.is_closed)
    assert metric(weir, 'weir_memory_bytes{use="bookkeeping"}') < 512 * KIB


# Endings


def test_a_reset_cancels_one_subscription_and_closing_cancels_all(server, name):
    path, session = f"/subjects/{name}", server.new_session()
    calls = [session.send("GET", f"{path}/events") for _ in range(3)]
    assert [call.status() for call in calls] == [200] * 3
    calls[0].cancel()
    eventually(lambda: server.get(path)["subscribers"] == 2)
    session.close()
    eventually(lambda: server.get(path)["subscribers"] == 0)


def test_an_upload_that_is_reset_keeps_its_whole_lines_and_does_not_finish(server, name):
    path = f"/subjects/{name}"
    stream = server.subscribe(f"{path}/events")
    upload = server.session.begin("POST", f"{path}/stream?finish=true")
    upload.write(b"1\n23")
    assert stream.values(1) == [1]
    upload.cancel()
    server.publish(name, 4)
    assert stream.values(1) == [4]


def test_a_reset_withdraws_a_publish_that_waits(server, name):
    path = f"/subjects/{name}"
    server.put(path, BLOCKING)
    stream = server.subscribe(f"{path}/events?demand=0")
    server.publish(name, 1, 2, 3, 4)
    held = server.session.send("POST", path, b'"withdrawn"')
    assert server.get(path)["published"] == 4
    held.cancel()
    server.demand(stream, "unlimited")
    server.publish(name, 5)
    assert stream.values(5) == [1, 2, 3, 4, 5]


def test_sigterm_sends_goaway_answers_what_waits_and_resets_streams(start):
    weir = start()
    weir.put("/subjects/s", BLOCKING)
    stream = weir.subscribe("/subjects/s/events")
    upload = weir.session.begin("POST", "/subjects/s/stream")
    upload.write(b"1\n")
    assert stream.values(1) == [1]
    weir.process.terminate()
    assert upload.reply().problem(503, "unavailable")["count"] == 1
    stream.expect_end()
    assert (stream.cut_short, weir.session.goaway) == (True, ErrorCodes.NO_ERROR)
    assert weir.session.until(lambda: weir.session.is_closed)
    weir.session.close()
    assert weir.process.wait(PATIENCE_S) == 0


def test_timeouts_end_what_has_stalled_and_nothing_else(start):
    timeouts = [f"--{kind}-timeout=1s" for kind in ("header", "body", "idle", "stall")]
    weir = start(*timeouts, "--heartbeat", "200ms")
    idle, headless = weir.new_session(), weir.new_session()
    headless.send("GET", "/subjects/quiet/events").status()
    headless.socket.sendall(frame(HEADERS, 3))
    quiet, stalled = (weir.subscribe(f"/subjects/{name}/events") for name in ("quiet", "s"))
    weir.request("POST", "/subjects/s", b"".join(map(line, range(16)))).ok()
    slow = weir.session.begin("POST", "/subjects/s", {"content-length": "2"})
    slow.reply().problem(408, "timeout")
    assert weir.session.until(lambda: stalled.call.reset) == ErrorCodes.CANCEL
    for session, error in ((idle, ErrorCodes.NO_ERROR), (headless, ErrorCodes.PROTOCOL_ERROR)):
        assert session.until(lambda session=session: session.is_closed)
        assert session.goaway == error
    weir.publish("quiet", 1)
    assert quiet.values(1) == [1]
    assert quiet.comments > 0


def test_a_connection_over_the_limit_is_told_so(start):
    weir = start("--max-connections", "1")
    assert metric(weir, "weir_http2_connections") == 1
    extra = weir.new_session()
    assert extra.send("GET", "/subjects").reply().status in (429, 503)
    assert extra.until(lambda: extra.is_closed)
    extra.close()
    eventually(lambda: metric(weir, "weir_connections") == 1)


# Floods


def frame(kind, stream_id=0, payload=b"", flags=0):
    return len(payload).to_bytes(3) + bytes([kind, flags]) + stream_id.to_bytes(4) + payload


def reset_request(head, n):
    request = frame(HEADERS, 2 * n + 1, head, END_STREAM_AND_HEADERS)
    return request + frame(RST_STREAM, 2 * n + 1, ErrorCodes.CANCEL.to_bytes(4))


@cases(
    "nth",
    {
        "resets": reset_request,
        "pings": lambda head, n: frame(PING, payload=bytes(8)),
        "acknowledged pings": lambda head, n: frame(PING, payload=bytes(8), flags=1),
        "settings": lambda head, n: frame(SETTINGS),
        "priorities": lambda head, n: frame(PRIORITY, 1, bytes(5)),
        "continuations": lambda head, n: frame(CONTINUATION if n else HEADERS, 1),
    },
)
def test_a_flood_closes_its_own_connection_only(server, name, nth):
    bystander = server.subscribe(f"/subjects/{name}/events")
    floods = metric(server, "weir_http2_floods_total")
    session = server.new_session()
    never_indexed = [(*field, True) for field in session.fields("GET", "/healthz")]
    head = session.state.encoder.encode(never_indexed)
    with contextlib.suppress(ConnectionError, ssl.SSLError):
        session.socket.sendall(b"".join(nth(head, n) for n in range(10_000)))
        while session.socket.recv(MIB):
            pass
    assert metric(server, "weir_http2_floods_total") == floods + 1
    server.publish(name, 1)
    assert bystander.values(1) == [1]


def test_trailers_are_ignored_and_are_no_flood(server, name):
    session = server.new_session()
    trailers = [(f"x-{n}", "1") for n in range(100)]
    for _ in range(100):
        call = session.begin("POST", f"/subjects/{name}")
        call.write(b"1")
        session.state.send_headers(call.id, trailers, end_stream=True)
        session.flush()
        call.reply().ok()
    assert session.goaway is None


def test_cancelling_every_stream_again_and_again_is_no_flood(server, name):
    session = server.new_session()
    for _ in range(5):
        calls = [session.send("GET", f"/subjects/{name}/events") for _ in range(256)]
        assert calls[-1].status() == 200
        for call in calls:
            call.cancel()
    session.send("GET", "/healthz").reply().ok()
    assert session.goaway is None


# Browsers

WIDGETS = """count => {
  window.opened = 0;
  window.values = [];
  for (let n = 0; n < count; n++) {
    const source = new EventSource("/subjects/s/events");
    source.addEventListener("weir-subscription", () => opened++);
    source.onmessage = event => values.push(event.data);
  }
}"""


def test_a_page_holds_fifty_event_sources_on_one_connection_and_outlives_a_restart(browser, serve):
    weir = serve()
    with contextlib.closing(browser.new_context(ignore_https_errors=True)) as context:
        page = context.new_page()
        page.goto(f"{weir.url}/healthz")
        page.evaluate(WIDGETS, 50)
        eventually(lambda: page.evaluate("opened") == 50)
        page.evaluate("fetch('/subjects/s', {method: 'POST', body: '1'}).then(r => r.status)")
        eventually(lambda: page.evaluate("values") == ["1"] * 50)
        # The other one asks for the metric.
        eventually(lambda: metric(weir, "weir_http2_connections") == 2)
        assert weir.stop() == 0
        serve(port=weir.port).publish("s", 2)
        eventually(lambda: page.evaluate("values") == ["1"] * 50 + ["2"] * 50, 3 * PATIENCE_S)
