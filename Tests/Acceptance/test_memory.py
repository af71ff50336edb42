"""Bodies and replies stay within `--max-memory`, and a slow client cannot keep it from others."""

import gzip
import json
import time
from concurrent.futures import ThreadPoolExecutor

from harness import eventually
from rigs import KIB, MIB, cases, memory_within

S = "/subjects/s"
LINE = b'"' + b"x" * (KIB - 3) + b'"\n'


def gauge(weir, series):
    lines = weir.request("GET", "/metrics").ok().body.decode().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{series} "))


def held(weir, use):
    return gauge(weir, f'weir_memory_bytes{{use="{use}"}}')


@cases(
    ("encode", "headers"),
    {
        "length": (bytes, {}),
        "chunked": (lambda body: iter([body]), {}),
        "gzip": (gzip.compress, {"Content-Encoding": "gzip"}),
    },
)
def test_many_large_bodies_are_all_published_in_little_memory(start, encode, headers):
    weir = start("--max-memory", "16MiB")
    body = LINE * 4096
    with memory_within(weir, 112 * MIB), ThreadPoolExecutor(40) as pool:
        replies = list(
            pool.map(lambda _: weir.request("POST", S, encode(body), headers), range(40))
        )
    assert [reply.status for reply in replies] == [200] * 40
    assert weir.get(S)["published"] == 40 * 4096
    assert held(weir, "bodies") == 0


def test_bodies_that_stall_give_way_to_one_that_waits(start):
    weir = start("--max-memory", "1MiB")
    stalled = weir.connection().send("POST", S, LINE * 256, {"Content-Length": MIB})
    eventually(lambda: held(weir, "bodies") >= 256 * KIB)
    began = time.monotonic()
    assert weir.request("POST", S, LINE * 512).ok().json["count"] == 512
    assert time.monotonic() - began < 10
    stalled.reply().problem(429, "limit")


def test_a_slow_body_is_left_alone_while_nothing_waits(start):
    weir = start("--max-memory", "1MiB")
    slow = weir.connection().upload(S).chunk(LINE * 512)
    slow.expect_silence(2)
    weir.publish("small", 1)
    assert slow.chunk(b"").reply().ok().json["count"] == 512


@cases("route", {"page": "values?limit=1000", "value": "value"})
def test_replies_that_are_not_read_take_little_memory(weir, route):
    values = [f"{n}" + "x" * 1_000_000 for n in range(8)]
    weir.publish("s", *values)
    with memory_within(weir, 48 * MIB):
        clients = [weir.connection().send("GET", f"{S}/{route}") for _ in range(100)]
        eventually(lambda: held(weir, "replies") > 0)
        for client in clients:
            reply = client.reply().ok().json
            found = [reply] if route == "value" else [item["value"] for item in reply["items"]]
            assert found == (values[-1:] if route == "value" else values)
    assert held(weir, "replies") == 0


def test_pipelined_requests_for_large_pages_are_answered_in_order(weir):
    weir.request("POST", S, LINE * 1000).ok()
    client = weir.connection()
    limits = range(1000, 800, -1)
    with memory_within(weir, 24 * MIB):
        client.socket.sendall(
            b"".join(client.encode("GET", f"{S}/values?limit={n}") for n in limits)
        )
        for limit in limits:
            assert len(json.loads(client.reply().ok().body)["items"]) == limit
