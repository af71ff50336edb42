"""Weir behind real clients and a real proxy: Debian's chromium, firefox-esr and nginx."""

import contextlib

import pytest
from harness import Stream, eventually
from mocks import Relay
from proxy import behind_nginx

LISTEN = """url => {
  window.values = [];
  window.control = [];
  window.source = new EventSource(url);
  source.onmessage = event => values.push(JSON.parse(event.data));
  for (const name of ["subscription", "gap", "reset", "warning", "completion"]) {
    source.addEventListener(`weir-${name}`, event => control.push([name, JSON.parse(event.data)]));
  }
}"""
POST = """async ([url, body]) => {
  const headers = {"Content-Type": "application/json"};
  return (await fetch(url, {method: "POST", headers, body: JSON.stringify(body)})).status;
}"""


@pytest.fixture
def page(tab, weir):
    yield tab
    tab.evaluate("window.source?.close()")


@pytest.fixture
def relay(weir):
    with contextlib.closing(Relay(weir.port)) as relay:
        yield relay


def listen(page, url):
    """Opens an EventSource, and returns its subscription's id."""
    page.evaluate(LISTEN, url)
    ((name, data), *_) = eventually(lambda: page.evaluate("control"))
    assert name == "subscription"
    return data["id"]


def values(page, count):
    eventually(lambda: page.evaluate("values.length") >= count)
    return page.evaluate("values")


def control(page):
    return [name for name, _ in page.evaluate("control")]


def test_onmessage_sees_values_and_nothing_else(weir, page):
    weir.put("/subjects/s", {"retain": {"values": 3}})
    source = {"subject": {"name": "s", "from": "start"}}
    weir.put("/pipelines/p", {"source": source, "operators": [{"map": ".v"}]})
    tricky = "é😀\u2028\r\n\ndata: x\0"
    weir.publish("s", {"v": "dropped"})
    weir.publish("s", {"v": tricky}, "has no members", {"v": None})
    weir.request("POST", "/subjects/s/finish").ok()
    listen(page, f"{weir.url}/pipelines/p/events")
    eventually(lambda: "completion" in control(page))
    assert control(page) == ["subscription", "gap", "warning", "completion"]
    assert page.evaluate("values") == [tricky, None]


def test_a_page_publishes_and_adds_demand_with_fetch(weir, page):
    subscription = listen(page, f"{weir.url}/subjects/s/events?demand=1")
    for n in range(4):
        assert page.evaluate(POST, [f"{weir.url}/subjects/s", n]) == 200
    assert values(page, 1) == [0]
    assert page.evaluate(POST, [f"{weir.url}/subscriptions/{subscription}/demand", 2]) == 200
    assert values(page, 3) == [0, 1, 2]
    assert weir.get(f"/subscriptions/{subscription}")["delivered"] == 3


def test_event_source_resumes_by_itself_when_the_network_is_cut(weir, page, relay):
    listen(page, f"{relay.url}/subjects/s/events")
    weir.publish("s", 0, 1)
    assert values(page, 2) == [0, 1]
    relay.cut()
    weir.publish("s", 2, 3)
    assert values(page, 4) == [0, 1, 2, 3]
    assert control(page) == ["subscription", "subscription"]


def test_event_source_stops_by_itself_after_the_completion(weir, page, relay):
    weir.put("/subjects/s", {"kind": "future"})
    listen(page, f"{relay.url}/subjects/s/events")
    weir.publish("s", "once")
    eventually(lambda: page.evaluate("source.readyState === EventSource.CLOSED"))
    assert (page.evaluate("values"), control(page)) == (["once"], ["subscription", "completion"])
    assert b"HTTP/1.1 204" in relay.downstream


def test_values_pass_a_default_nginx_one_by_one(weir, tmp_path):
    with behind_nginx(f"location / {{ proxy_pass {weir.url}; }}", tmp_path) as client:
        client.sendall(b"GET /subjects/s/events?demand=5 HTTP/1.1\r\nHost: weir\r\n\r\n")
        stream = Stream(client)
        assert stream.control("subscription")["id"] == stream.subscription
        for n in range(5):
            weir.publish("s", n)
            event = stream.poll(3)
            assert event is not None, "nginx is holding the value back"
            assert event.json == n
        weir.request("POST", "/subjects/s/finish").ok()
        assert (stream.completion(), stream.cut_short) == ("finished", False)
