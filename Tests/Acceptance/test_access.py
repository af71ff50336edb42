"""Access: who may do what, with which token, from which origin."""

import json
import re

import pytest
from harness import eventually
from rigs import ADMIN, bearer, cases, exists

S = "/subjects/s"
PROXIED = {"Host": "weir.example", "X-Forwarded-For": "192.0.2.7", "Forwarded": "for=192.0.2.7"}
APP = "https://app.example"


@pytest.fixture
def guarded(start):
    """A server with an admin token. Requests are the admin's unless they say."""
    weir = start("--token", ADMIN)
    weir.headers = bearer(ADMIN)
    return weir


def status(weir, line, credential=None, body=None, headers=None):
    """The status of a request such as `GET /subjects`, made with that token or with none."""
    method, path = line.split()
    usual, weir.headers = weir.headers, bearer(credential) if credential else {}
    try:
        if path.split("?")[0].endswith("/events"):
            stream = weir.open(path, headers)
            stream.close()
            return stream.status
        body = None if body is None else json.dumps(body).encode()
        reply = weir.request(method, path, body, headers)
    finally:
        weir.headers = usual
    if reply.status in (401, 403):
        reply.problem(reply.status, "unauthorized" if reply.status == 401 else "forbidden")
    return reply.status


# With no flags


@cases(
    "headers",
    {
        "localhost": {"Host": "localhost:8080"},
        "IPv6": {"Host": "[::1]:8080"},
        "typed address": {"Sec-Fetch-Site": "none"},
        "same origin": {"Sec-Fetch-Site": "same-origin"},
        "local page": {"Sec-Fetch-Site": "cross-site", "Origin": "http://localhost:5173"},
    },
)
def test_by_default_anyone_on_this_machine_may_do_anything(weir, headers):
    assert status(weir, f"PUT {S}", body={}, headers=headers) == 201
    assert status(weir, "GET /subjects", headers=headers) == 200


@cases(
    "headers",
    {
        "Host": {"Host": "weir.example"},
        "Host that starts with localhost": {"Host": "localhost.example:8080"},
        "Host that starts with 127": {"Host": "127.0.0.1.example"},
        "Forwarded": {"Forwarded": "for=192.0.2.7"},
        "X-Forwarded-For": {"X-Forwarded-For": "192.0.2.7"},
        "cross-site with no Origin": {"Sec-Fetch-Site": "cross-site"},
    },
)
def test_by_default_a_request_from_elsewhere_gets_403(weir, headers):
    assert status(weir, f"POST {S}", body=1, headers=headers) == 403
    assert status(weir, f"GET {S}/events", headers=headers) == 403
    assert not exists(weir, S)


def test_a_link_from_another_site_opens_the_page(weir):
    assert status(weir, "GET /", headers={"Sec-Fetch-Site": "cross-site"}) == 200


# Flags


def test_with_a_token_weir_works_behind_a_proxy(start):
    weir = start("--token", ADMIN)
    assert status(weir, f"POST {S}", None, 1, PROXIED) == 401
    assert status(weir, f"POST {S}", ADMIN, 1, PROXIED) == 200


@cases(
    "wrong",
    {"short": ADMIN[:-1], "long": ADMIN + "0", "case": ADMIN.upper()},
)
def test_with_only_a_token_nothing_else_is_accepted(start, wrong):
    assert status(start("--token", ADMIN), f"POST {S}", wrong, 1) == 401


def test_open_lets_anyone_do_anything_from_anywhere(start):
    weir = start("--open", "--host", "0.0.0.0")
    reply = weir.send("PUT", S, {}, {**PROXIED, "Origin": APP})
    assert reply.status == 201
    assert reply.headers["access-control-allow-origin"] in (APP, "*")


def printed_token(weir):
    """The word of the server's output that works as the admin token."""
    words = re.findall(r"[\w-]{16,}", weir.log()) + weir.log().split()
    words = [word for word in words if len(word) >= 16 and word.isascii()]
    return next((word for word in words if status(weir, "GET /subjects", word) == 200), None)


def test_on_another_address_an_admin_token_is_made_and_printed(start):
    weir = start("--host", "0.0.0.0")
    assert status(weir, "GET /subjects") == 401
    made = eventually(lambda: printed_token(weir))
    assert status(start("--host", "0.0.0.0"), "GET /subjects", made) == 401


# Rights


def test_subjects_pipelines_and_lists_need_the_token(guarded):
    pipeline = {"source": {"just": 1}}
    for line, body in [
        *((f"GET /{name}", None) for name in ("subjects", "pipelines", "subscriptions")),
        (f"PUT {S}", {}),
        (f"POST {S}", 1),
        (f"PUT {S}/stream", 1),
        *((f"GET {S}{route}", None) for route in ("", "/events", "/value", "/values")),
        ("GET /events?subject=s", None),
        (f"POST {S}/finish", None),
        ("PUT /pipelines/p", pipeline),
        ("GET /pipelines/p/events", None),
        ("POST /run", pipeline),
        ("DELETE /pipelines/p", None),
        (f"DELETE {S}", None),
    ]:
        assert status(guarded, line, None, body) == 401, line
        assert status(guarded, line, ADMIN, body) in (200, 201, 204), line


@pytest.mark.parametrize("path", ["/healthz", "/readyz", "/"])
def test_health_and_the_page_need_no_token(guarded, path):
    assert status(guarded, f"GET {path}") == 200


def test_knowing_a_subscription_id_is_the_right_to_use_it(guarded):
    stream = guarded.subscribe(f"{S}/events?demand=0")
    guarded.publish("s", 1)
    path = f"/subscriptions/{stream.subscription}"
    assert status(guarded, f"POST {path}/demand", body=1) == 200
    assert stream.values(1) == [1]
    assert status(guarded, f"GET {path}") == 200
    assert status(guarded, f"DELETE {path}") == 204
    assert stream.control("completion")["error"]["code"] == "cancelled"


# Tokens


def test_a_token_may_come_in_the_query(guarded):
    assert status(guarded, f"GET {S}/events?access_token={ADMIN}") == 200
    assert status(guarded, f"POST {S}?access_token={ADMIN}", body=1) == 200
    assert status(guarded, f"POST {S}?access_token=wrong", body=1) == 401


def test_tokens_and_subscription_ids_are_never_logged(guarded):
    wrong = ADMIN[::-1]
    subscription = guarded.subscribe(f"{S}/events?access_token={ADMIN}").subscription
    for credential in (ADMIN, wrong):
        for line in (f"POST {S}", "GET /nowhere", f"POST /subscriptions/{subscription}/demand"):
            for headers in ({}, {"Origin": APP}):
                status(guarded, line, credential, 1, headers)
                status(guarded, f"{line}?access_token={credential}", None, {}, headers)
    guarded.stop()
    assert "--cors" in guarded.log()
    for private in (ADMIN, wrong, subscription):
        assert private not in guarded.log()


# Origins


@cases(
    ("flags", "origin"),
    {
        "its own": ((), "http://weir.example:8080"),
        "localhost": ((), "http://localhost:5173"),
        "127.0.0.1": ((), "https://127.0.0.1"),
        "::1": ((), "http://[::1]:3000"),
        "listed": (("--cors", APP), APP),
        "star": (("--cors", "*"), APP),
        "null": (("--cors", "null"), "null"),
    },
)
def test_an_allowed_origin_is_served(start, flags, origin):
    weir = start("--token", ADMIN, *flags)
    weir.headers = {**bearer(ADMIN), "Host": "weir.example:8080", "Origin": origin}
    stream = weir.subscribe(f"{S}/events")
    reply = weir.send("POST", S, 1).ok()
    assert stream.values(1) == [1]
    if "weir.example" not in origin:
        assert reply.headers["access-control-allow-origin"] in (origin, "*")
        assert stream.headers["access-control-allow-origin"] in (origin, "*")
        assert "weir-subscription" in stream.headers["access-control-expose-headers"].lower()


@pytest.mark.parametrize(
    "origin",
    ["https://other.example", "null", "http://localhost.example", f"{APP}.net", f"{APP}:8443"],
)
def test_any_other_origin_gets_403_and_the_log_names_the_flag(start, origin):
    weir = start("--cors", APP)
    mentions = weir.log().count("--cors")
    reply = weir.send("POST", S, 1, {"Origin": origin})
    reply.problem(403, "forbidden")
    assert status(weir, f"GET {S}/events", headers={"Origin": origin}) == 403
    assert not exists(weir, S)
    eventually(lambda: weir.log().count("--cors") > mentions)


def test_a_preflight_needs_no_token_and_allows_what_was_asked_for(start):
    weir = start("--token", ADMIN, "--cors", APP)
    asked = {"authorization", "content-type", "idempotency-key", "x-trace"}
    headers = {
        "Origin": APP,
        "Access-Control-Request-Method": "PUT",
        "Access-Control-Request-Headers": ",".join(sorted(asked)),
    }
    allowed = weir.request("OPTIONS", S, headers=headers).ok().headers
    assert allowed["access-control-allow-origin"] in (APP, "*")
    assert {"PUT", "*"} & set(re.split(r",\s*", allowed["access-control-allow-methods"]))
    assert asked <= set(re.split(r",\s*", allowed["access-control-allow-headers"].lower()))
    foreign = {**headers, "Origin": "https://other.example"}
    weir.request("OPTIONS", S, headers=foreign).problem(403, "forbidden")
