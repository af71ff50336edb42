"""The sources http and sse, against loopback servers."""

import socket
import ssl
import subprocess
import threading
import time

import pytest
from calls import run
from harness import HOST, binary, eventually, settled
from mocks import Call, Remote
from rigs import MIB, cases


def fetch(weir, url, **members):
    return run(weir, {"http": {"url": url, **members}})


def cancel(weir, stream):
    weir.request("DELETE", f"/subscriptions/{stream.subscription}").ok()


@pytest.fixture
def elsewhere():
    with Remote() as server:
        server.routes["/"] = lambda call: call.answer(200, b"elsewhere")
        yield server


@pytest.fixture
def caller(start, remote):
    return start("--allow-outbound", remote.address, "--threads", "1")


# Requests and replies


def test_http_sends_the_request_and_emits_the_reply(caller, remote):
    remote.routes["/a?b=1"] = lambda call: call.answer(418, "té".encode(), X_Pot="tea")
    headers = {"X-Key": "k", "X-Empty": ""}
    stream = fetch(caller, f"{remote.url}/a?b=1", method="PUT", headers=headers, body={"n": 1})
    reply = stream.next().json
    assert (reply["status"], reply["headers"]["x-pot"], reply["body"]) == (418, "tea", "té")
    assert stream.completion() == "finished"
    (call,) = remote.calls
    assert (call.command, call.body) == ("PUT", b'{"n":1}')
    sent = [call.headers[name] for name in ("X-Key", "X-Empty", "Content-Type")]
    assert sent == ["k", "", "application/json"]


@pytest.mark.parametrize(
    ("members", "body", "content_type"),
    [
        ({}, b"", None),
        ({"body": ""}, b"", "text/plain; charset=utf-8"),
        ({"body": "a\0b", "headers": {"content-type": "text/csv"}}, b"a\0b", "text/csv"),
        ({"body": {"$jq": '"x" * 900000'}}, b"x" * 900000, "text/plain; charset=utf-8"),
    ],
    ids=["none", "empty", "typed", "large"],
)
def test_a_string_is_posted_as_it_is(caller, remote, members, body, content_type):
    assert fetch(caller, remote.url, method="POST", **members).next().json["status"] == 404
    (call,) = remote.calls
    assert (call.command, call.body, call.headers["Content-Type"]) == ("POST", body, content_type)


def test_a_url_is_escaped_once(caller, remote):
    fetch(caller, f"{remote.url}/a b/é%20?q=é%26").next()
    assert remote.calls[0].path.lower() == "/a%20b/%c3%a9%20?q=%c3%a9%26"


def test_headers_cannot_change_the_site_or_the_framing(caller, remote):
    headers = {"Host": "other.example", "Content-Length": "1", "Transfer-Encoding": "chunked"}
    fetch(caller, remote.url, method="POST", headers=headers, body="whole").next()
    (call,) = remote.calls
    assert (call.headers["Host"], call.body) == (remote.address, b"whole")


def test_a_control_character_in_a_header_fails_before_the_call(caller, remote):
    stream = fetch(caller, remote.url, headers={"$jq": '{"X-Key": "a\\r\\nX-Other: b"}'})
    assert (stream.completion(), remote.calls) == ("expression", [])


@pytest.mark.parametrize(
    ("expect", "answer", "values", "ending"),
    [
        ("json", (200, b'{"a": 1}'), [{"a": 1}], "finished"),
        ("text", (201, b'{"a": 1}'), ['{"a": 1}'], "finished"),
        ("text", (201, b"x" * (MIB - 2)), ["x" * (MIB - 2)], "finished"),
        ("json", (200, b"<html>"), [], "decode"),
        ("text", (503, b"busy"), [], "status"),
        ("text", (200, b"x" * (MIB + 1)), [], "limit"),
        ("text", None, [], "network"),
    ],
    ids=["json", "text", "long text", "decode", "status", "limit", "network"],
)
def test_http_with_expect_emits_the_body_or_fails(caller, remote, expect, answer, values, ending):
    remote.routes["/"] = lambda call: answer and call.answer(*answer)
    stream = fetch(caller, remote.url, expect=expect)
    assert (stream.values(len(values)), stream.completion()) == (values, ending)


def test_retry_calls_again(caller, remote):
    remote.routes["/"] = lambda call: call.answer(200 if len(remote.calls) == 3 else 500, b"up")
    stream = run(caller, {"http": {"url": remote.url, "expect": "text"}}, {"retry": 5})
    assert (stream.values(1), stream.completion(), len(remote.calls)) == (["up"], "finished", 3)


def test_interim_replies_and_trailers_are_left_out_and_repeats_are_joined(caller, remote):
    remote.routes["/"] = lambda call: call.wfile.write(
        b"HTTP/1.1 103 Early Hints\r\nLink: a\r\n\r\n"
        b"HTTP/1.1 200 OK: yes\r\nA: 1\r\nA: 2\r\n 3\r\nTransfer-Encoding: chunked\r\n\r\n"
        b"2\r\nhi\r\n0\r\nLate: 1\r\n\r\n"
    )
    headers = {"a": "1, 2 3", "transfer-encoding": "chunked"}
    assert fetch(caller, remote.url).next().json == {
        "status": 200,
        "headers": headers,
        "body": "hi",
    }


def test_headers_are_bounded(caller, remote):
    remote.routes["/"] = lambda call: call.answer(200, **{f"X_{n}": "x" * 999 for n in range(40)})
    assert fetch(caller, remote.url).completion() == "limit"


# Connections


class KeptAlive(Call):
    protocol_version = "HTTP/1.1"


def test_a_connection_is_reused(caller, remote):
    remote.RequestHandlerClass = KeptAlive
    remote.routes["/"] = lambda call: call.answer(200, b"1", Content_Length="1")
    for _ in range(5):
        assert fetch(caller, remote.url, expect="json").values(1) == [1]
    assert len({call.client_address for call in remote.calls}) == 1


def test_many_calls_run_at_once(caller, remote):
    together = threading.Barrier(100, timeout=20)
    remote.routes["/"] = lambda call: call.answer(200, b"%d" % together.wait())
    each = {"http": {"url": remote.url, "expect": "json"}}
    stream = run(caller, {"sequence": [0] * 100}, {"flatMap": each})
    assert sorted(stream.values(100)) == list(range(100))


@pytest.mark.parametrize("how", ["cancel", "timeout"])
def test_giving_up_closes_the_connection(caller, remote, how):
    closed = threading.Event()
    remote.routes["/"] = lambda call: call.rfile.read(1) or closed.set()
    stream = fetch(caller, remote.url, timeout="200ms" if how == "timeout" else "1m")
    eventually(lambda: remote.calls)
    if how == "cancel":
        cancel(caller, stream)
    else:
        assert stream.completion() == "network"
    eventually(closed.is_set)


def test_a_silent_remote_times_out_and_holds_up_nothing_else(caller, remote):
    release = threading.Event()
    remote.routes["/"] = lambda call: release.wait(30) and call.answer(200)
    patient = run(caller, {"http": remote.url})
    eventually(lambda: remote.calls)
    assert fetch(caller, remote.url, timeout="200ms").completion() == "network"
    release.set()
    assert patient.next().json["status"] == 200


SLOW_RESOLVER = """
#include <netdb.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
                struct addrinfo **found) {
  if (!host || strcmp(host, "slow.invalid")) {
    __typeof__(getaddrinfo) *real = dlsym(RTLD_NEXT, "getaddrinfo");
    return real(host, port, hints, found);
  }
  fputs("looking up\\n", stderr);
  sleep(60);
  return EAI_AGAIN;
}
"""


def test_a_slow_look_up_holds_up_nothing_even_when_cancelled(start, tmp_path):
    resolver = tmp_path / "resolver.so"
    build = ["clang", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", resolver, "-xc", "-"]
    subprocess.run(build, input=SLOW_RESOLVER, text=True, check=True)
    flags = ["--allow-outbound", "slow.invalid", "--threads", "1"]
    weir = start(*flags, env={"LD_PRELOAD": str(resolver)})
    stream = fetch(weir, "http://slow.invalid/")
    eventually(lambda: "looking up" in weir.log())
    began = time.monotonic()
    cancel(weir, stream)
    assert fetch(weir, "http://slow.invalid/", timeout="100ms").completion() == "network"
    assert weir.stop() == 0
    assert time.monotonic() - began < 10


def test_a_proxy_in_the_environment_is_not_used(start, remote, elsewhere):
    proxies = {"http_proxy": elsewhere.url, "ALL_PROXY": elsewhere.url}
    env = {**proxies, "no_proxy": "", "NO_PROXY": ""}
    fetch(start("--allow-outbound", remote.address, env=env), remote.url).next()
    assert (len(remote.calls), elsewhere.calls) == (1, [])


@pytest.mark.parametrize("source", ["http", "sse"])
@pytest.mark.parametrize(
    ("name", "is_trusted", "ending"),
    [
        (f"IP:{HOST}", True, "finished"),
        (f"IP:{HOST}", False, "network"),
        ("DNS:other.example", True, "network"),
    ],
)
def test_https_checks_the_certificate(start, remote, tmp_path, source, name, is_trusted, ending):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = ["-keyout", key, "-out", certificate, "-addext", f"subjectAltName={name}"]
    subprocess.run([*make.split(), *files], capture_output=True, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    accept = remote.get_request

    def accept_securely():
        connection, address = accept()
        return context.wrap_socket(connection, server_side=True), address

    remote.get_request = accept_securely
    remote.routes["/"] = lambda call: call.answer(204)
    env = {"SSL_CERT_FILE": str(certificate)} if is_trusted else {}
    weir = start("--allow-outbound", remote.address, env=env)
    stream = run(weir, {source: f"https://{remote.address}/"}, {"filter": "false"})
    assert (stream.completion(), len(remote.calls)) == (ending, ending == "finished")


# Allowed hosts and redirects


@pytest.mark.parametrize("source", ["http", "sse"])
def test_a_host_that_is_not_allowed_is_never_called(weir, caller, remote, elsewhere, source):
    assert run(weir, {source: elsewhere.url}).completion() == "forbidden_host"
    for url in (
        elsewhere.url,
        f"http://{remote.address}@{elsewhere.address}/",
        f"{elsewhere.url}#@{remote.address}/",
        f"http://localhost:{remote.server_port}/",
    ):
        assert run(caller, {source: url}).completion() == "forbidden_host"
    assert remote.calls + elsewhere.calls == []


def test_a_host_without_a_port_is_allowed_on_any(start, elsewhere):
    weir = start(env={"WEIR_ALLOW_OUTBOUND": f"api.example:443,[::1]:9,LocalHost,{HOST}"})
    for host in (HOST, "LOCALHOST"):
        url = f"http://{host}:{elsewhere.server_port}/"
        assert fetch(weir, url, expect="text").values(1) == ["elsewhere"]


@pytest.mark.parametrize("host", ["https://a.example", "*.example", "a.example:x", "a:", "u@a", ""])
def test_what_is_no_host_stops_the_server_from_starting(host):
    command = [binary(), "serve", "--memory", "--port", "0", "--allow-outbound", host]
    result = subprocess.run(command, capture_output=True, text=True, timeout=10, check=False)
    assert result.returncode > 0
    assert "--allow-outbound" in result.stderr


@pytest.mark.parametrize("source", ["http", "sse"])
@pytest.mark.parametrize("target", ["{elsewhere}/", "ftp://{remote}/"])
def test_a_redirect_cannot_leave_what_is_allowed(caller, remote, elsewhere, source, target):
    location = target.format(elsewhere=elsewhere.url, remote=remote.address)
    remote.routes["/"] = lambda call: call.answer(302, Location=location)
    assert run(caller, {source: remote.url}).completion() == "forbidden_host"
    assert (len(remote.calls), elsewhere.calls) == (1, [])


@pytest.mark.parametrize("near", ["near", "/near"])
def test_a_redirect_keeps_headers_only_within_its_origin(start, remote, elsewhere, near):
    weir = start("--allow-outbound", remote.address, "--allow-outbound", elsewhere.address)
    remote.routes["/"] = lambda call: call.answer(302, Location=near)
    remote.routes["/near"] = lambda call: call.answer(302, Location=f"{elsewhere.url}/")
    assert fetch(weir, remote.url, headers={"X-Key": "k"}).next().json["body"] == "elsewhere"
    assert [call.headers["X-Key"] for call in remote.calls + elsewhere.calls] == ["k", "k", None]


def test_a_redirect_keeps_a_password_only_within_its_origin(start, remote, elsewhere):
    weir = start("--allow-outbound", HOST)
    remote.routes["/"] = lambda call: call.answer(302, Location=f"//{elsewhere.address}/")
    assert fetch(weir, f"http://me:secret@{remote.address}/").next().json["body"] == "elsewhere"
    sent = ["Authorization" in call.headers for call in remote.calls + elsewhere.calls]
    assert sent == [True, False]


@pytest.mark.parametrize(
    ("status", "then"), [(302, ("GET", b"")), (303, ("GET", b"")), (307, ("POST", b"1"))]
)
def test_a_redirected_post_goes_on_as_in_a_browser(caller, remote, status, then):
    remote.routes["/"] = lambda call: call.answer(status, Location="/next")
    fetch(caller, remote.url, method="POST", body=1).next()
    assert (remote.calls[1].command, remote.calls[1].body) == then


def test_redirects_end(caller, remote):
    remote.routes["/"] = lambda call: call.answer(302, Location="/")
    assert (fetch(caller, remote.url).completion(), len(remote.calls)) == ("network", 11)


# Event streams


@cases(
    ("torn", "second", "query"),
    {
        "torn data": (b"data: torn", b"id: two\nevent: named\ndata: 2\n\n", ""),
        "a torn id, and one on a control event": (
            b"id: torn\n",
            b"event: named\ndata: 2\n\nid: two\nevent: weir-gap\ndata: {}\n\n",
            "?demand=3",
        ),
    },
)
def test_sse_reconnects_with_the_last_id_and_finishes_on_204(caller, remote, torn, second, query):
    first = b'retry: 50\n: hi\ndata: {"a":\ndata: 1}\n\nid: one\r\ndata:plain\r\n\r\n'
    bodies = {None: first + torn, "one": second}

    def feed(call):
        body = bodies.get(call.headers["Last-Event-ID"])
        call.events(body) if body else call.answer(204)

    remote.routes["/"] = feed
    stream = run(caller, {"sse": {"url": remote.url, "headers": {"X-Key": "k"}}}, query=query)
    assert (stream.values(3), stream.completion()) == ([{"a": 1}, "plain", 2], "finished")
    assert [call.headers["Last-Event-ID"] for call in remote.calls] == [None, "one", "two"]
    assert {call.headers["X-Key"] for call in remote.calls} == {"k"}


def test_sse_retries_what_may_pass_and_fails_on_any_other_status(caller, remote):
    answers = [
        lambda call: call.events(b"retry: 10\n\n"),
        lambda call: call.answer(503, b"data: an error page\n\n"),
        lambda call: call.connection.shutdown(socket.SHUT_RDWR),
        lambda call: call.answer(429),
        lambda call: call.answer(401),
    ]
    remote.routes["/"] = lambda call: answers.pop(0)(call)
    stream = run(caller, {"sse": remote.url})
    assert [stream.control("warning")["code"] for _ in range(3)] == ["status", "network", "status"]
    assert (stream.completion(), answers) == ("status", [])


def test_an_event_is_bounded(caller, remote):
    remote.routes["/"] = lambda call: call.events(b"data: 1\n\n" + b"data: xxxxxxx\n" * MIB)
    stream = run(caller, {"sse": remote.url})
    assert (stream.values(1), stream.completion()) == ([1], "limit")


def test_sse_stops_reading_without_demand_and_hangs_up_when_cancelled(caller, remote):
    sent, hung_up, most = [], threading.Event(), 4096  # 64 MiB, more than sockets hold

    def feed(call):
        call.events()
        try:
            for n in range(most):
                call.wfile.write(b'data: {"n":%d,"pad":"%b"}\n\n' % (n, b"x" * 16384))
                sent.append(n)
        except ConnectionError:
            hung_up.set()

    remote.routes["/"] = feed
    stream = run(caller, {"sse": remote.url}, query="?demand=1")
    assert stream.account(range(1)) == []
    assert settled(lambda: len(sent)) < most
    caller.demand(stream, 300)
    assert stream.account(range(1, 301)) == []
    cancel(caller, stream)
    eventually(hung_up.is_set)


def test_sse_loses_nothing_that_came_while_it_was_paused(caller, remote):
    events = b"".join(b'data: {"n":%d,"pad":"%b"}\n\n' % (n, b"x" * 999) for n in range(100))
    remote.routes["/"] = lambda call: (
        call.answer(204) if len(remote.calls) > 1 else call.events(b"retry: 10\n" + events)
    )
    stream = run(caller, {"sse": remote.url}, query="?demand=0")
    stream.expect_silence()
    for first in range(0, 100, 10):
        caller.demand(stream, 10)
        assert stream.account(range(first, first + 10)) == []
    assert stream.completion() == "finished"


def test_sse_follows_another_weir_to_its_end(start, weir):
    weir.publish("s", 1, "two", {"n": 3})
    follower = start("--allow-outbound", f"{HOST}:{weir.port}")
    stream = run(follower, {"sse": f"{weir.url}/subjects/s/events?from=start"})
    assert stream.values(3) == [1, "two", {"n": 3}]
    weir.request("POST", "/subjects/s/finish").ok()
    assert stream.completion() == "finished"
