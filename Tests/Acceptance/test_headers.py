"""Headers that browsers, caches and senders of webhooks rely on."""

import base64
import re
import time
from email.utils import parsedate_to_datetime

import pytest
from calls import post
from rigs import ADMIN, bearer, cases
from tokens import SECRET, token

S = "/subjects/s"
EVENTS = f"{S}/events"
APP = "https://app.example"
YEAR = 365 * 86400


@pytest.fixture
def guarded(start):
    """Requests have no token unless they say."""
    return start("--token", ADMIN, "--jwt-secret", SECRET)


def listed(header):
    return re.split(r"\s*,\s*", header.lower())


@pytest.mark.parametrize("origin", [APP, "http://localhost:5173"])
def test_an_allowed_origin_is_echoed_and_may_send_credentials(start, origin):
    weir = start("--cors", APP)
    weir.headers["Origin"] = origin
    replies = {
        "preflight": weir.request("OPTIONS", S, None, {"Access-Control-Request-Method": "POST"}),
        "stream": weir.subscribe(EVENTS),
        "publish": post(weir, S, b"1").ok(),
        "error": post(weir, S, b"{oops"),
    }
    for name, reply in replies.items():
        assert reply.headers.get("access-control-allow-origin") == origin, name
        assert reply.headers.get("access-control-allow-credentials") == "true", name


def test_an_origin_that_is_not_allowed_is_not_echoed(start):
    reply = post(start("--cors", APP), S, b"1", Origin="https://other.example")
    reply.problem(403, "forbidden")
    assert "access-control-allow-origin" not in reply.headers


def plain_replies(weir):
    """Replies of the API that are not streams, to requests with no `Origin`."""
    return {
        "define": weir.put(S, {}),
        "publish": post(weir, S, b"1").ok(),
        "value": weir.request("GET", f"{S}/value").ok(),
        "list": weir.request("GET", "/subjects").ok(),
        "ready": weir.request("GET", "/readyz").ok(),
        "delete": weir.request("DELETE", S).ok(),
        "error": weir.request("GET", S),
    }


def test_every_reply_has_a_date(weir):
    others = {"stream": weir.subscribe("/subjects/t/events"), "console": weir.request("GET", "/")}
    for name, reply in (plain_replies(weir) | others).items():
        assert "date" in reply.headers, name
        sent = parsedate_to_datetime(reply.headers["date"]).timestamp()
        assert sent == pytest.approx(time.time(), abs=60), name


def test_every_reply_of_the_api_varies_by_origin(weir):
    replies = plain_replies(weir) | {"stream": weir.subscribe(EVENTS)}
    for name, reply in replies.items():
        assert "origin" in listed(reply.headers.get("vary", "")), name


def test_every_reply_of_the_api_but_a_stream_is_not_to_be_stored(weir):
    for name, reply in plain_replies(weir).items():
        assert reply.headers.get("cache-control") == "no-store", name
    assert weir.subscribe(EVENTS).headers["cache-control"] == "no-cache, no-transform"


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def test_a_token_may_be_the_password_of_basic_authentication(guarded):
    post(guarded, S, b"1", Authorization=basic("anyone", ADMIN)).ok()
    sender = basic("", token({"publish": ["s"]}))
    post(guarded, S, b"2", Authorization=sender).ok()
    post(guarded, "/subjects/t", b"3", Authorization=sender).problem(403, "forbidden")


@cases(
    "headers",
    {
        "no token": {},
        "wrong password": {"Authorization": basic("anyone", "wrong")},
        "the token as the user": {"Authorization": basic(ADMIN, "wrong")},
        "not base64": {"Authorization": "Basic !!!"},
    },
)
def test_a_refusal_is_never_a_basic_challenge(guarded, headers):
    reply = guarded.send("POST", S, 1, headers)
    reply.problem(401, "unauthorized")
    assert "basic" not in reply.headers.get("www-authenticate", "").lower()


def test_the_cloudevents_handshake_is_answered_only_if_the_request_may_publish(guarded):
    def handshake(headers):
        asking = {"WebHook-Request-Origin": "sender.example", **headers}
        return guarded.request("OPTIONS", S, None, asking)

    reply = handshake(bearer(token({"publish": ["s"]})))
    assert reply.status == 200
    assert reply.headers["webhook-allowed-origin"] in ("sender.example", "*")
    for headers in ({}, bearer(token({"publish": ["t"], "subscribe": ["s"]}))):
        assert "webhook-allowed-origin" not in handshake(headers).headers


def test_options_for_the_whole_server_is_a_204(weir):
    assert weir.request("OPTIONS", "*").status == 204


def publish_with(weir, **claims):
    return weir.send("POST", S, 1, bearer(token({"publish": ["s"]}, **claims)))


def test_an_exp_after_the_year_9999_is_a_401_that_mentions_seconds(guarded):
    now = int(time.time())
    publish_with(guarded, exp=now + 7000 * YEAR).ok()
    for exp in (now * 1000, now + 9000 * YEAR):
        detail = publish_with(guarded, exp=exp).problem(401, "unauthorized")["detail"]
        assert "exp" in detail and "seconds" in detail, detail


def test_nbf_has_a_minute_of_leeway(guarded):
    publish_with(guarded, nbf=int(time.time()) + 50).ok()
    publish_with(guarded, nbf=int(time.time()) + 100).problem(401, "unauthorized")


@cases(
    ("flags", "origin"),
    {
        "any": (["--cors", "*"], APP),
        "null": (["--cors", "null"], "null"),
        "open": (["--open"], APP),
    },
)
def test_an_origin_that_is_not_named_may_not_send_credentials(start, flags, origin):
    headers = post(start(*flags), S, b"1", Origin=origin).ok().headers
    assert headers["access-control-allow-origin"] == origin
    assert "access-control-allow-credentials" not in headers
    assert {"etag", "retry-after"} <= set(listed(headers["access-control-expose-headers"]))


@cases(
    ("headers", "status"),
    {
        "a named origin": ({"Origin": APP, "Sec_Fetch_Site": "cross-site"}, 200),
        "any other origin": ({"Origin": "https://other.example"}, 401),
        "another site": ({"Sec_Fetch_Site": "cross-site"}, 401),
        "the same site": ({"Sec_Fetch_Site": "same-site"}, 401),
        "the same origin": ({"Sec_Fetch_Site": "same-origin"}, 200),
    },
)
def test_basic_credentials_count_only_where_a_page_may_send_them(start, headers, status):
    weir = start("--token", ADMIN, "--cors", f"{APP},*")
    assert post(weir, S, b"1", Authorization=basic("me", ADMIN), **headers).status == status


def test_basic_credentials_give_way_to_the_query_and_to_a_server_without_tokens(guarded, start):
    proxys = basic("proxy", "secret")
    post(guarded, f"{S}?access_token={ADMIN}", b"1", Authorization=proxys).ok()
    post(start(), S, b"1", Authorization=proxys).ok()
