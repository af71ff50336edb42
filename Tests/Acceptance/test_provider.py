"""Tokens from a login provider: its keys, the claims that they must have, and cookies."""

import json
import ssl
import threading
import time

import pytest
from harness import eventually
from mocks import Call
from provider import ALGORITHMS, AUDIENCE, Key, Provider, key
from rigs import ADMIN, MIB, bearer, cases, refusal
from tokens import SECRET, base64url, jwt, token

pytestmark = pytest.mark.patient

APP = "https://app.example"
REFETCH_S = 10


@pytest.fixture
def provider():
    with Provider() as server:
        yield server


def publishing(weir, credential):
    return weir.request("POST", "/subjects/s", b"1", bearer(credential)).status


def test_each_algorithm_works_by_url_by_discovery_and_from_a_file(start, provider, tmp_path):
    file = tmp_path / "keys.json"
    file.write_text(json.dumps({"keys": provider.keys}, indent=1), "utf-8-sig", newline="\r\n")
    by_discovery = ("--oidc", provider.url, "--jwt-audience", AUDIENCE)
    for flags in (provider.flags, by_discovery, ("--jwks", str(file), *provider.parties)):
        weir = start(*flags)
        assert "admin token: " in eventually(lambda w=weir: "console" in w.log() and w.log())
        for algorithm in ALGORITHMS:
            good = provider.token(algorithm)
            assert publishing(weir, good) == 200, algorithm
            assert publishing(weir, key(algorithm).sign(provider.claims())) == 200, "with no kid"
            head, _, signature = good.split(".")
            other = base64url(json.dumps(provider.claims(sub="someone")).encode())
            assert publishing(weir, f"{head}.{other}.{signature}") == 401, algorithm


def test_keys_come_by_tls_only_from_a_host_whose_certificate_is_trusted(start, provider, authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(authority.usual.chain, authority.usual.key)
    provider.finish_request = lambda sock, peer: Call(
        context.wrap_socket(sock, server_side=True), peer, provider
    )
    flags = ("--jwks", f"https://{provider.address}/keys", *provider.parties)
    trusting = start(*flags, env={"SSL_CERT_FILE": str(authority.root)})
    assert publishing(trusting, provider.token()) == 200
    assert publishing(start(*flags), provider.token()) == 503


def test_the_claims_must_fit_whichever_key_has_signed(start, provider):
    weir = start(*provider.flags, "--jwt-secret", SECRET)
    for sign in (provider.token, lambda **changes: jwt(provider.claims(**changes))):
        assert publishing(weir, sign(aud=["other", AUDIENCE], iat=time.time() + 30)) == 200
        unfit = [{"iss": None}, {"iss": APP}, {"aud": None}, {"aud": [APP]}, {"exp": 1}]
        for changes in [*unfit, {"iat": time.time() + 120}]:
            assert publishing(weir, sign(**changes)) == 401, changes
    assert publishing(weir, provider.token(exp=None)) == 401
    assert publishing(weir, jwt(provider.claims(exp=None))) == 200


def test_a_key_is_used_only_as_the_provider_allows(start, provider):
    rsa, weak, claims = key("RS256"), Key("RS256", bits=1024), provider.claims()
    provider.keys = [
        "no key",
        {"kty": "oct", "kid": "secret", "k": base64url(SECRET.encode())},
        {**key("ES256").members, "kid": "off the curve", "y": base64url(b"\1" * 32)},
        {**weak.members, "kid": "weak"},
        {**rsa.members, "kid": "any"},
        {**rsa.members, "kid": "rs", "alg": "RS256"},
        {**rsa.members, "kid": "enc", "use": "enc"},
        {**rsa.members, "kid": "wrap", "key_ops": ["wrapKey"]},
    ]
    weir = start(*provider.flags, "--token", ADMIN)
    allowed = {("any", "RS256"), ("any", "PS256"), ("rs", "RS256")}
    for kid in ("any", "rs", "enc", "wrap"):
        for algorithm in ("RS256", "PS256"):
            answer = publishing(weir, rsa.sign(claims, kid=kid, alg=algorithm))
            assert answer == (200 if (kid, algorithm) in allowed else 401), (kid, algorithm)
    own = key("EdDSA")
    for refused in [
        weak.sign(claims, kid="weak"),
        rsa.sign(claims, kid="any", crit=["exp"]),
        rsa.sign(claims, alg="none").rpartition(".")[0] + ".",
        jwt(claims),
        jwt(claims, secret=rsa.members["n"]),
        own.sign(claims, jwk=own.members, jku=f"{provider.url}/own", x5u=f"{provider.url}/own"),
    ]:
        assert publishing(weir, refused) == 401
    assert {call.path for call in provider.calls} == {"/keys"}
    metrics = weir.request("GET", "/metrics", headers=bearer(ADMIN)).body
    assert b"\nweir_provider_keys 2\n" in metrics


def test_a_request_waits_for_a_new_key_while_others_go_on(start, provider):
    weir = start(*provider.flags, "--token", ADMIN, "--threads", "1")
    old = weir.subscribe("/subjects/s/events", headers=bearer(provider.token()))
    fetched = time.monotonic()
    new = key("ES256", "new")
    provider.keys = [{**new.members, "kid": "new"}]
    rotated = new.sign(provider.claims(), kid="new")
    assert publishing(weir, rotated) == 401
    assert len(provider.calls) == 1

    give, may_answer = provider.routes["/keys"], threading.Event()
    provider.routes["/keys"] = lambda call: may_answer.wait(4) and give(call)
    time.sleep(fetched + REFETCH_S - time.monotonic())
    waiting = [weir.connection().send("POST", "/subjects/s", b"2", bearer(rotated)) for _ in "ab"]
    eventually(lambda: len(provider.calls) == 2)
    asking = weir.connection().send("GET", "/access", headers=bearer(rotated))
    assert publishing(weir, ADMIN) == 200
    asking.expect_silence(0.1)
    may_answer.set()
    assert asking.reply().json == {"admin": False}
    assert [each.reply().status for each in waiting] == [200, 200]
    assert old.values(3) == [1, 2, 2]
    assert publishing(weir, provider.token()) == 401
    assert len(provider.calls) == 2


@cases(
    ("answer", "logged"),
    {
        "an error": (lambda call: call.answer(500), "status 500"),
        "a redirect": (lambda call: call.answer(302, Location="/moved"), "status 302"),
        "too much": (lambda call: call.answer(200, b'{"keys":[]}' + b" " * MIB), "over 1MiB"),
        "a page": (lambda call: call.answer(200, b"<html>"), "not JSON"),
        "silence": (lambda call: call.rfile.read(), "over 5s"),
    },
)
def test_without_keys_weir_starts_and_such_a_token_gets_503(start, provider, answer, logged):
    provider.routes["/moved"], provider.routes["/keys"] = provider.routes["/keys"], answer
    weir = start(*provider.flags, "--token", ADMIN)
    assert publishing(weir, ADMIN) == 200
    reply = weir.request("POST", "/subjects/s", b"1", bearer(provider.token()))
    assert reply.problem(503, "unavailable") and reply.headers["retry-after"]
    assert logged in weir.log()
    assert len(provider.calls) == 1


@cases(
    ("change", "logged"),
    {
        "another issuer": ({"issuer": APP}, "--oidc must be exactly that"),
        "keys with no TLS": ({"jwks_uri": "ftp://localhost/keys"}, "must be https"),
    },
)
def test_a_discovery_document_is_not_taken_on_trust(start, provider, change, logged):
    provider.discovery.update(change)
    weir = start("--oidc", provider.url, "--jwt-audience", AUDIENCE)
    assert publishing(weir, provider.token()) == 503
    assert logged in weir.log()


def test_flags_that_would_be_unsafe_or_do_nothing_stop_the_start(provider, tmp_path):
    (tmp_path / "bad.json").write_text("{}")
    for flags, said in [
        (provider.flags[:4], "--jwt-audience"),
        (("--oidc", provider.url), "--jwt-audience"),
        ((*provider.flags, "--oidc", provider.url), "either"),
        (("--jwks", "http://keys.invalid/", *provider.parties), "https"),
        (("--jwks", str(tmp_path / "missing.json"), *provider.parties), "missing.json"),
        (("--jwks", str(tmp_path / "bad.json"), *provider.parties), "key set"),
        (("--token-cookie", "session"), "does nothing"),
        (("--jwt-secret", SECRET, "--rights", '{"subscribe":["a{sub}"]}'), "{CLAIM}"),
        (("--trust-proxy", "10.0.0.0/33"), "ranges"),
    ]:
        assert said in refusal("--memory", "--port", "0", *flags)


def test_every_token_has_the_rights_that_its_claims_fill_in(start):
    rights = json.dumps({"publish": ["inbox.{sub}", "team.{teams}.*"]})
    weir = start("--jwt-secret", SECRET, "--rights", rights)
    user = bearer(token({"publish": ["own"]}, sub="auth0|7", teams=["a", "*"]))
    expected = {"inbox.auth0:7c7": 200, "team.a.x": 200, "own": 200, "team.b.x": 403}
    assert {
        n: weir.request("POST", f"/subjects/{n}", b"1", user).status for n in expected
    } == expected
    assert publishing(weir, token({}, teams=list(range(1001)))) == 401


def test_a_cookie_counts_only_where_no_other_site_could_have_sent_it(start):
    flags = ("--jwt-secret", SECRET, "--token-cookie", "id", "--cors", f"{APP},null,*")
    weir = start("--token", ADMIN, *flags, "--anonymous", '{"subscribe":["news"]}')
    good = token({"publish": ["s"], "subscribe": ["s"]})

    def status(method, cookie=f'not_id=x; id="{good}"', path="/subjects/s", **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        target, body = (path, b"1") if method == "POST" else (f"{path}/values", None)
        return weir.request(method, target, body, {"Cookie": cookie, **headers}).status

    assert [status("POST", Origin=each) for each in (weir.url, APP)] == [200, 200]
    for origin in ("null", "https://other.example", "http://localhost:1"):
        assert status("POST", Origin=origin) == status("GET", Origin=origin) == 401
    assert (status("POST"), status("GET"), status("HEAD")) == (401, 200, 200)
    sites = ("none", "same-origin", "same-site", "cross-site")
    assert [status("GET", Sec_Fetch_Site=each) for each in sites] == [200, 200, 401, 401]

    assert status("GET", f"id={ADMIN}") == 401
    assert status("GET", Authorization=f"Bearer {token({})}") == 403
    weir.request("POST", "/subjects/news", b"1", bearer(ADMIN)).ok()
    assert [status("GET", each, "/subjects/news") for each in ("id=", "id=x")] == [200, 401]


@pytest.mark.parametrize("protocol", ["http2"])
def test_under_tls_a_cookie_does_not_count_from_the_same_host_without_it(start):
    weir = start("--jwt-secret", SECRET, "--token-cookie", "id")
    cookie = {"Cookie": f"id={token({'publish': ['s']})}"}
    for origin, status in ((weir.url, 200), (weir.url.replace("https", "http"), 401)):
        reply = weir.request("POST", "/subjects/s", b"1", {"Origin": origin, **cookie})
        assert reply.status == status
