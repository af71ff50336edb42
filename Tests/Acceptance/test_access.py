"""Access: who may do what, with which token, from which origin."""

import base64
import hmac
import json
import re
import time

import pytest
from harness import eventually
from rigs import ADMIN, bearer, cases, command, exists, refusal, stored
from tokens import SECRET, base64url, jwt, token

S = "/subjects/s"
RIGHTS = ("publish", "complete", "subscribe", "pipelines")
EVERYTHING = {right: ["**"] for right in RIGHTS}
PROXIED = {"Host": "weir.example", "X-Forwarded-For": "192.0.2.7", "Forwarded": "for=192.0.2.7"}
APP = "https://app.example"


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
    assert status(weir, "GET /definitions", headers=headers) == 200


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
    {"short": ADMIN[:-1], "long": ADMIN + "0", "case": ADMIN.upper(), "JWT": token(EVERYTHING)},
)
def test_with_only_a_token_nothing_else_is_accepted(start, wrong):
    assert status(start("--token", ADMIN), f"POST {S}", wrong, 1) == 401


def test_anonymous_rights_belong_to_a_request_with_no_token(start):
    rights = {"subscribe": ["news.*"], "publish": ["votes"]}
    weir = start("--token", ADMIN, "--anonymous", json.dumps(rights))
    assert status(weir, "GET /subjects/news.today/events") == 200
    assert status(weir, "POST /subjects/votes", body=1) == 200
    assert status(weir, "POST /subjects/news.today", body=1) in (401, 403)
    assert status(weir, "GET /subjects/votes/events") in (401, 403)
    assert status(weir, "GET /definitions") in (401, 403)


def test_open_lets_anyone_do_anything_from_anywhere(start):
    weir = start("--open", "--host", "0.0.0.0")
    reply = weir.send("PUT", S, {}, {**PROXIED, "Origin": APP})
    assert reply.status == 201
    assert reply.headers["access-control-allow-origin"] in (APP, "*")


def printed_token(weir):
    """The word of the server's output that works as the admin token."""
    words = re.findall(r"[\w-]{16,}", weir.log()) + weir.log().split()
    words = [word for word in words if len(word) >= 16 and word.isascii()]
    return next((word for word in words if status(weir, "GET /definitions", word) == 200), None)


@cases(
    "flags",
    {
        "another address": ("--host", "0.0.0.0"),
        "--jwt-secret": ("--jwt-secret", SECRET),
        "--anonymous": ("--anonymous", '{"subscribe":["news"]}'),
    },
)
def test_an_admin_token_is_made_printed_with_a_link_and_kept(start, tmp_path, flags):
    weir = start("--data", str(tmp_path), *flags)
    assert status(weir, "GET /definitions") in (401, 403)
    made = eventually(lambda: printed_token(weir))
    eventually(lambda: re.search(r"http://\S+", weir.log().partition("\n")[2]))
    weir.kill()
    assert status(start("--data", str(tmp_path), *flags), "GET /definitions", made) == 200
    assert status(start(*flags), "GET /definitions", made) == 401


# Rights


@pytest.fixture
def furnished(guarded):
    guarded.put(S, {"kind": "currentValue", "initial": 0})
    for name, connect in (("p", "always"), ("manual", "manual")):
        definition = {"source": {"subject": "s"}, "share": {"connect": connect}}
        guarded.put(f"/pipelines/{name}", definition)
    eventually(lambda: exists(guarded, "/pipelines/p/value"))
    return guarded


@pytest.mark.parametrize(
    ("right", "name", "line", "body"),
    [
        ("publish", "s", f"POST {S}", 1),
        ("publish", "s", f"POST {S}/stream", 1),
        ("publish", "s", f"PUT {S}/stream", 1),
        ("complete", "s", f"POST {S}/finish", None),
        ("complete", "s", f"POST {S}/fail", "boom"),
        ("subscribe", "s", f"GET {S}/events", None),
        ("subscribe", "s", f"GET {S}/value", None),
        ("subscribe", "s", f"GET {S}/values", None),
        ("subscribe", "s", "GET /events?subject=s", None),
        ("pipelines", "p", "GET /pipelines/p/events", None),
        ("pipelines", "p", "GET /pipelines/p/value", None),
        ("pipelines", "p", "GET /pipelines/p/values", None),
        ("pipelines", "p", "GET /events?pipeline=p", None),
    ],
)
def test_a_route_needs_its_own_right_on_that_name(furnished, right, name, line, body):
    before = furnished.get(S)
    assert status(furnished, line, None, body) == 401
    assert status(furnished, line, token({**EVERYTHING, right: ["other"]}), body) == 403
    assert furnished.get(S) == before
    assert status(furnished, line, token({right: [name]}), body) == 200


def test_everything_else_needs_the_admin_token(furnished):
    pipeline = {"source": {"just": 1}}
    lists = ("subjects", "pipelines", "subscriptions", "definitions", "metrics")
    for line, body in [
        *((f"GET /{name}", None) for name in lists),
        (f"GET {S}", None),
        (f"PUT {S}", {}),
        ("PUT /subjects/rooms.*", {}),
        ("PUT /pipelines/q", pipeline),
        ("POST /pipelines/manual/connect", None),
        ("POST /pipelines/manual/disconnect", None),
        ("POST /run", pipeline),
        ("POST /simulate", {"pipeline": pipeline}),
        ("DELETE /pipelines/p", None),
        (f"DELETE {S}", None),
    ]:
        assert status(furnished, line, None, body) == 401, line
        assert status(furnished, line, token(EVERYTHING), body) == 403, line
        assert status(furnished, line, ADMIN, body) in (200, 201, 204), line


@pytest.mark.parametrize(
    "path", ["/healthz", "/readyz", "/operators", "/openapi.json", "/schema.json", "/"]
)
def test_health_catalogue_schemas_and_page_need_no_token(guarded, path):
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


@pytest.mark.parametrize(
    ("granted", "allowed", "forbidden"),
    [
        ("a.b", "a.b", "a a.* a.bc a.b.c A.b"),
        ("a.*", "a.b a.*", "a a.** a.b.c *.b ab.c"),
        ("a.**", "a.b a.b.c a.* a.*.c a.b.** a.**", "a ** *.b ab.c"),
        ("*.b", "a.b *.b", "*.* a.* a.b.b"),
        ("a.* a.*.**", "a.* a.b.**", "a.**"),
    ],
)
def test_a_requested_pattern_must_lie_within_one_granted(guarded, granted, allowed, forbidden):
    user = token({"subscribe": granted.split()})
    expected = dict.fromkeys(allowed.split(), 200) | dict.fromkeys(forbidden.split(), 403)
    assert {p: status(guarded, f"GET /events?subject={p}", user) for p in expected} == expected


@pytest.mark.parametrize("extra", ["subject=t", "pipeline=p"])
def test_one_forbidden_stream_forbids_the_connection(furnished, extra):
    assert status(furnished, f"GET /events?subject=s&{extra}", token({"subscribe": ["s"]})) == 403


def test_the_right_to_a_pipeline_covers_whatever_it_reads(guarded):
    guarded.put("/pipelines/inner", {"source": {"subject": "s"}, "operators": [{"map": ".city"}]})
    guarded.put("/pipelines/p", {"source": {"pipeline": "inner"}})
    user = token({"pipelines": ["p"]})
    stream = guarded.subscribe("/pipelines/p/events", headers=bearer(user))
    guarded.publish("s", {"city": "Oslo", "name": "Ann"})
    assert stream.values(1) == ["Oslo"]
    assert status(guarded, f"GET {S}/events", user) == 403
    assert status(guarded, "GET /pipelines/inner/events", user) == 403


def test_a_token_without_the_weir_claim_has_no_rights(guarded):
    assert status(guarded, f"POST {S}", jwt({"exp": 4102444800, **EVERYTHING}), 1) == 403


# Tokens


def test_a_token_may_come_in_the_query(guarded):
    user = token({"subscribe": ["s"]})
    assert status(guarded, f"GET {S}/events?access_token={user}") == 200
    assert status(guarded, f"POST {S}?access_token={user}", body=1) == 403
    assert status(guarded, f"POST {S}?access_token={ADMIN}", body=1) == 200


CLAIMS = {"exp": 4102444800, "weir": EVERYTHING}


def unsigned(text):
    return text.rpartition(".")[0] + "."


@cases(
    "bad",
    {
        "nonsense": "nonsense",
        "three parts of nonsense": "a.b.c",
        "another secret": jwt(CLAIMS, secret="another-secret"),
        "expired": jwt({**CLAIMS, "exp": 1700000000}),
        "alg none": unsigned(jwt(CLAIMS, alg="none")),
        "alg none with a signature": jwt(CLAIMS, alg="none"),
        "alg HS512": jwt(CLAIMS, alg="HS512", digest="sha512"),
        "no signature": unsigned(jwt(CLAIMS)),
        "short signature": jwt(CLAIMS)[:-23],
        "changed claims": unsigned(jwt(CLAIMS)) + jwt({**CLAIMS, "weir": {}}).rpartition(".")[2],
    },
)
def test_a_bad_token_is_401_and_never_anonymous(start, bad):
    weir = start("--token", ADMIN, "--jwt-secret", SECRET, "--anonymous", '{"publish":["s"]}')
    assert status(weir, f"POST {S}", bad, "bad") == 401
    assert status(weir, f"POST {S}?access_token={bad}", None, "bad") == 401
    assert status(weir, f"POST {S}", jwt(CLAIMS), "good") == 200
    assert status(weir, f"POST {S}", None, "anonymous") == 200
    weir.headers = bearer(ADMIN)
    assert stored(weir, S) == ["good", "anonymous"]


def test_a_stream_ends_when_its_token_expires_and_a_new_one_resumes_it(guarded):
    guarded.put(S, {})
    guarded.headers, expiry = {}, int(time.time()) + 4
    short = token({"subscribe": ["s"]}, exp=expiry)
    stream = guarded.subscribe(f"{S}/events?access_token={short}")
    guarded.send("POST", S, 1, bearer(ADMIN)).ok()
    assert stream.values(1) == [1]
    assert stream.control("expired") == {}
    assert time.time() > expiry - 1
    stream.expect_end()
    guarded.send("POST", S, 2, bearer(ADMIN)).ok()
    eventually(lambda: status(guarded, f"GET {S}/value", short) == 401, 3)
    query = f"access_token={token({'subscribe': ['s']})}&lastEventId={stream.last_id}"
    assert guarded.subscribe(f"{S}/events?{query}").values(1) == [2]


def test_an_upload_ends_when_its_token_expires_and_says_how_far_it_came(guarded):
    guarded.headers = bearer(token({"publish": ["s"]}, exp=time.time() + 1))
    upload = guarded.connection().upload(f"{S}/stream").chunk(b"1\n2\n")
    assert upload.reply().problem(401, "unauthorized")["count"] == 2


def test_a_post_that_waits_for_room_ends_with_its_token(guarded):
    guarded.put(S, {"whenFull": "block", "retain": {"values": 1}})
    guarded.subscribe(f"{S}/events?demand=0")
    guarded.publish("s", 1)
    assert status(guarded, f"POST {S}", token({"publish": ["s"]}, exp=time.time() + 1), 2) == 401
    assert stored(guarded, S) == [1]


def test_a_body_that_comes_after_its_token_has_expired_is_refused(guarded):
    short = token({"publish": ["s"], "subscribe": ["s"]}, exp=time.time() + 1)
    guarded.headers = bearer(short)
    client = guarded.connection().send("POST", S, headers={"Content-Length": 1})
    assert guarded.subscribe(f"{S}/events").control("expired") == {}
    client.socket.sendall(b"1")
    client.reply().problem(401, "unauthorized")


def test_a_plus_sign_in_a_token_needs_no_escape(start):
    assert status(start("--token", "a+b/c="), f"POST {S}?access_token=a+b/c=", body=1) == 200


def test_an_ndjson_stream_is_cut_short_when_its_token_expires(guarded):
    short = bearer(token({"subscribe": ["s"]}, exp=time.time() + 1))
    stream = guarded.open(f"{S}/events?format=ndjson", short)
    assert stream.line() is None and stream.cut_short


def test_finishing_an_upload_needs_the_right_to_complete(guarded):
    line = f"POST {S}/stream?finish=true"
    assert status(guarded, line, token({"publish": ["s"]}), 1) == 403
    assert not exists(guarded, S)
    assert status(guarded, line, token({"publish": ["s"], "complete": ["s"]}), 1) == 200


def test_an_open_server_with_a_secret_still_reads_claims(start):
    weir = start("--open", "--jwt-secret", SECRET)
    weir.put("/pipelines/p", {"source": {"just": {"$jq": "$claims.sub"}}})
    assert as_user(weir, sub="ann").values(1) == ["ann"]
    assert status(weir, "GET /pipelines/p/events", "nonsense") == 401


@cases(
    ("flags", "words"),
    {
        "a misspelt right": (("--anonymous", '{"subcribe":["a"]}'), 'mean "subscribe"'),
        "no array": (("--anonymous", '{"subscribe":"a"}'), "array"),
        "single quotes": (("--anonymous", "{'subscribe':['a']}"), "double quotes"),
        "a secret with spaces": (("--jwt-secret", "my", "hunter2"), "after --jwt-secret"),
        "a flag joined to its secret": (("--token hunter2",), "two arguments"),
        "quotes that the shell kept": (("--token", "'hunter2'"), "quotes"),
        "a quoted origin": (("--cors", f'"{APP}"'), "quotes"),
        "an empty token": (("--token", ""), "--token cannot"),
        "a token with a space": (("--token", "my hunter2"), "--token cannot"),
        "an empty secret": (("--jwt-secret", ""), "--jwt-secret cannot"),
        "a secret from a file": (("--jwt-secret", "hunter2\n"), "line break"),
    },
)
def test_a_bad_access_flag_is_explained_without_showing_a_secret(flags, words):
    message = refusal("--memory", "--port", "0", *flags)
    assert words in message and "hunter2" not in message


def test_weir_token_prints_a_standard_token_that_the_server_accepts(guarded):
    rights = {"publish": ["a.*"], "complete": ["b"], "subscribe": ["c.**"], "pipelines": ["d"]}
    flags = [word for right, [pattern] in rights.items() for word in (f"--{right}", pattern)]
    result = command("token", "--jwt-secret", SECRET, *flags, "--claim", "sub=ann", "--ttl", "2h")
    assert result.returncode == 0, result.stderr
    made = result.stdout.strip()
    signed, _, signature = made.rpartition(".")
    assert signature == base64url(hmac.digest(SECRET.encode(), signed.encode(), "sha256"))
    header, claims = (json.loads(base64.urlsafe_b64decode(p + "==")) for p in signed.split("."))
    assert (header["alg"], claims["weir"], claims["sub"]) == ("HS256", rights, "ann")
    assert claims["exp"] == pytest.approx(time.time() + 7200, abs=60)
    assert status(guarded, "POST /subjects/a.x", made, 1) == 200
    assert status(guarded, "POST /subjects/b", made, 1) == 403


@pytest.mark.parametrize("log", ["text", "json"])
def test_tokens_and_subscription_ids_are_never_logged(start, log):
    weir = start("--token", ADMIN, "--jwt-secret", SECRET, "--log", log)
    user, expired = token({"subscribe": ["s"]}), token(EVERYTHING, exp=1700000000)
    subscription = weir.subscribe(f"{S}/events?access_token={user}").subscription
    for credential in (ADMIN, user, expired):
        for line in (f"POST {S}", "GET /nowhere", f"POST /subscriptions/{subscription}/demand"):
            for headers in ({}, {"Origin": APP}):
                status(weir, line, credential, 1, headers)
                status(weir, f"{line}?access_token={credential}", None, {}, headers)
    weir.stop()
    assert "--cors" in weir.log()
    for private in (ADMIN, SECRET, subscription, user.split(".")[2], expired.split(".")[2]):
        assert private not in weir.log()


# Claims


def as_user(weir, query="", **claims):
    user = token({"pipelines": ["p"]}, **claims)
    return weir.subscribe(f"/pipelines/p/events{query}", headers=bearer(user))


def test_each_subscriber_of_a_pipeline_has_its_own_claims(guarded):
    operators = [{"filter": ".to == $claims.sub"}, {"map": ".text"}]
    guarded.put("/pipelines/p", {"source": {"subject": "s"}, "operators": operators})
    ann, bob = as_user(guarded, sub="ann"), as_user(guarded, sub="bob")
    guarded.publish("s", *({"to": to, "text": n} for n, to in enumerate(["ann", "bob"] * 2)))
    assert (ann.values(2), bob.values(2)) == ([0, 2], [1, 3])


def test_claims_are_empty_without_a_token_and_a_client_cannot_set_them(weir):
    definition = {"source": {"just": {"$jq": "$claims"}}}
    weir.put("/pipelines/p", definition)
    assert weir.subscribe("/pipelines/p/events").values(1) == [{}]
    assert status(weir, "GET /pipelines/p/events?param.claims=%7B%22sub%22:1%7D") == 400
    for member in ({"params": {"claims": {}}}, {"share": True}):
        weir.send("PUT", "/pipelines/q", definition | member).problem(400, "invalid_definition")


@pytest.mark.parametrize(
    ("name", "sub"),
    [
        ('"inbox." + $claims.sub', "*"),
        ('"inbox." + $claims.sub', "**"),
        ('"inbox." + ($claims.sub | segment)', "*"),
        ('"inbox." + ($claims.sub | segment)', "bob.private"),
    ],
)
def test_a_computed_name_reaches_only_one_subject(guarded, name, sub):
    source = {"subject": {"name": {"$jq": name}, "from": "start"}}
    guarded.put("/pipelines/p", {"source": source})
    for inbox in ("ann", "bob", "bob.private"):
        guarded.publish(f"inbox.{inbox}", f"for {inbox}")
    assert as_user(guarded, sub="ann").values(1) == ["for ann"]
    assert as_user(guarded, sub=sub).control("completion")["status"] == "failure"


@pytest.mark.parametrize(("operator", "event"), [("map", "warning"), ("tryMap", "completion")])
def test_only_an_admin_gets_the_message_of_an_expression_error(guarded, operator, event):
    definition = {"source": {"subject": "s"}, "operators": [{operator: "error(.)"}]}
    guarded.put("/pipelines/p", definition)
    streams = guarded.subscribe("/pipelines/p/events"), as_user(guarded)
    guarded.publish("s", "hunter2")
    admin, user = (data.get("error", data) for data in (s.control(event) for s in streams))
    assert "hunter2" in admin["message"]
    assert "hunter2" not in json.dumps(user)
    assert (user["code"], user["pointer"]) == ("expression", admin["pointer"])


@cases(
    "operators",
    {
        "decode": ["decode"],
        "an assertion": [{"tryMap": "error(.)"}, "assertNoFailure"],
        "a new code": [{"tryMap": "error(.)"}, {"mapError": '. + {code: "mine"}'}],
        "a breakpoint": [{"tryMap": "error(.)"}, "breakpointOnError"],
    },
)
def test_no_other_error_quotes_a_value_to_a_user(guarded, operators):
    guarded.put("/pipelines/p", {"source": {"subject": "s"}, "operators": operators})
    streams = guarded.subscribe("/pipelines/p/events"), as_user(guarded)
    guarded.publish("s", "hunter2")
    assert ["hunter2" in stream.poll().data for stream in streams] == [True, False]


def test_only_an_admin_learns_a_computed_name_from_a_warning(guarded):
    inner = {"source": {"just": 1}, "operators": [{"assign": {"$jq": "$outer"}}]}
    guarded.put("/pipelines/p", {"source": {"subject": "s"}, "operators": [{"flatMap": inner}]})
    guarded.send("POST", "/subjects/hunter2/finish", None).ok()
    streams = guarded.subscribe("/pipelines/p/events"), as_user(guarded)
    guarded.publish("s", "hunter2")
    events = [[stream.poll().data for _ in range(2)] for stream in streams]
    assert ["completed" in "".join(data) for data in events] == [True, True]
    assert ["hunter2" in "".join(data) for data in events] == [True, False]


def test_an_error_of_the_users_own_reaches_everyone_whole(guarded):
    error = {"code": "invalid", "pointer": "/name", "message": "Too long.", "subject": "Hello"}
    stream = guarded.subscribe(f"{S}/events", headers=bearer(token({"subscribe": ["s"]})))
    guarded.send("POST", f"{S}/fail", error).ok()
    assert stream.control("completion")["error"] == error


# Origins


@cases(
    ("flags", "origin"),
    {
        "its own": ((), "http://weir.example:8080"),
        "localhost": ((), "http://localhost:5173"),
        "127.0.0.1": ((), "https://127.0.0.1"),
        "::1": ((), "http://[::1]:3000"),
        "listed": (("--cors", APP), APP),
        "listed with its usual port": (("--cors", f"{APP}:443/"), APP),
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
