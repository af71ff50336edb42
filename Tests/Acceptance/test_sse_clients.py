"""Streams, as popular client libraries read them."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import requests
from calls import pipeline, post
from harness import eventually
from httpx_sse import connect_sse
from rigs import exists

P, EVENTS = "/pipelines/p", "/subjects/s/events"


def test_a_heartbeat_is_a_comment_with_no_blank_line(start):
    weir = start("--heartbeat", "50ms")
    stream, text = weir.subscribe(EVENTS), b""
    while text.count(b"\n") < 3 or not text.endswith(b"\n"):
        text += stream.text()
        assert not stream.ended
    assert all(line.startswith(b":") for line in text.splitlines()), text
    weir.publish("s", 1)
    assert stream.values(1) == [1]


@pytest.mark.parametrize("path", [EVENTS, f"{P}/events", "/events?subject=s"])
def test_a_stream_declares_its_charset(weir, path):
    weir.put(P, pipeline("never"))
    assert weir.subscribe(path).headers["content-type"] == "text/event-stream; charset=utf-8"


def test_a_temporary_refusal_is_broken_off(start):
    weir = start("--max-subjects", "1")
    weir.publish("other", 1)
    stream = weir.open(EVENTS, {"Accept": "text/event-stream"})
    assert stream.headers.get("transfer-encoding") == "chunked"
    stream.expect_end()
    assert (stream.status, stream.comments > 0, stream.retry is not None) == (200, True, True)
    assert stream.cut_short


def test_a_publisher_that_accepts_event_streams_is_still_refused_by_status(start):
    weir = start("--max-subjects", "1")
    weir.publish("other", 1)
    post(weir, "/subjects/s", b"1", Accept="text/event-stream").problem(429, "limit")


def publish_between_heartbeats(weir):
    eventually(lambda: exists(weir, "/subjects/s"))
    for value in ("René", "水"):
        time.sleep(0.3)
        weir.request("POST", "/subjects/s", f'"{value}"'.encode()).ok()


def with_httpx_sse(url):
    with httpx.Client(trust_env=False) as client, connect_sse(client, "GET", url) as source:
        return [event.data for event in source.iter_sse() if event.event == "message"]


def with_requests(url):
    with requests.Session() as session:
        session.trust_env = False
        lines = list(session.get(url, stream=True, timeout=10).iter_lines(decode_unicode=True))
    assert ":" in lines
    return [line.removeprefix("data: ") for line in lines if line.startswith('data: "')]


@pytest.mark.parametrize("read", [with_httpx_sse, with_requests])
def test_a_library_gets_the_values_and_nothing_else_across_heartbeats(start, read):
    weir = start("--heartbeat", "50ms")
    with ThreadPoolExecutor() as pool:
        pool.submit(publish_between_heartbeats, weir)
        assert read(f"{weir.url}{EVENTS}?limit=2") == ['"René"', '"水"']


def test_httpx_sse_takes_a_temporary_refusal_for_a_broken_stream_with_no_event(start):
    weir = start("--max-subjects", "1")
    weir.publish("other", 1)
    with (
        httpx.Client(trust_env=False) as client,
        connect_sse(client, "GET", weir.url + EVENTS) as source,
        pytest.raises(httpx.RemoteProtocolError),
    ):
        next(source.iter_sse())
