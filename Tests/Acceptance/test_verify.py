"""Subjects that take only signed requests."""

import base64
import gzip
import json
import signal

import pytest
from harness import eventually
from rigs import ADMIN, KIB, bearer, cases, exists, noise, stored
from signatures import (
    BODY,
    NEW,
    OLD,
    OLD_WHSEC,
    PLAIN,
    SIGNERS,
    WHSEC,
    bare,
    github,
    mac,
    post,
    slack,
    standard,
    stripe,
    variables,
    verifying,
)

pytestmark = pytest.mark.conformance

S, P = "/subjects/s", "/pipelines/p"
every_scheme = pytest.mark.parametrize("scheme", SIGNERS)


@pytest.fixture
def launch(on_store):
    return lambda *flags, **secrets: on_store(*flags, env=variables(**secrets))


@pytest.fixture
def weir(launch):
    return launch()


@every_scheme
def test_a_right_signature_needs_no_token_and_nothing_else_will_do(launch, scheme):
    weir, sign = launch("--token", ADMIN), SIGNERS[scheme]
    weir.send("PUT", S, verifying(scheme), bearer(ADMIN)).ok()
    right = sign(WHSEC, BODY)
    [header] = [name for name in right if "signature" in name.lower()]
    wrong = [{}, sign(OLD_WHSEC, BODY), sign(WHSEC, BODY.strip())]
    wrong += [{**right, header: text} for text in ("", "v1,=", "t=,v1=", right[header][:-4])]
    for headers in wrong:
        post(weir, headers).problem(401, "unauthorized")
        post(weir, {**headers, **bearer(ADMIN)}).problem(401, "unauthorized")
    assert post(weir, right).ok().json["count"] == 1
    weir.request("GET", f"{S}/values", headers=right).problem(401, "unauthorized")
    post(weir, right, path="/subjects/other").problem(401, "unauthorized")
    weir.headers = bearer(ADMIN)
    assert stored(weir, S) == [json.loads(BODY)]


def test_the_example_in_githubs_manual_is_accepted(launch):
    weir = launch(EXAMPLE="It's a Secret to Everybody")
    weir.put(S, verifying("github", {"$secret": "EXAMPLE"}))
    digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    headers = {"X-Hub-Signature-256": f"sha256={digest}", "X-GitHub-Delivery": "one"}
    post(weir, headers, b"Hello, World!", f"{S}?as=text").ok()
    assert stored(weir, S) == ["Hello, World!"]


@every_scheme
def test_an_array_of_secrets_accepts_any_of_them(weir, scheme):
    for path, secret in (("/subjects/a", WHSEC), ("/subjects/b", OLD_WHSEC)):
        weir.put(path, verifying(scheme, [NEW, OLD]))
        post(weir, SIGNERS[scheme](secret, BODY), path=path).ok()
        post(weir, SIGNERS[scheme]("whsec_AAAA", BODY), path=path).problem(401, "unauthorized")


@pytest.mark.parametrize("scheme", ["stripe", "slack", "standard"])
def test_a_signed_time_must_be_within_five_minutes(weir, scheme):
    weir.put(S, verifying(scheme))
    for age in (360, -360):
        post(weir, SIGNERS[scheme](WHSEC, BODY, age)).problem(401, "unauthorized")
    for age in (240, -240):
        post(weir, SIGNERS[scheme](WHSEC, BODY, age)).ok()


def test_one_right_stripe_signature_among_several_will_do_if_it_is_v1(weir):
    weir.put(S, verifying("stripe"))
    stamp, right = stripe(WHSEC, BODY)["Stripe-Signature"].split(",v1=")
    post(weir, {"Stripe-Signature": f"{stamp},v0={right}"}).problem(401, "unauthorized")
    post(weir, {"Stripe-Signature": f"{stamp},v1={'0' * 64},v1={right},v0={'1' * 64}"}).ok()


def test_one_right_standard_signature_among_several_will_do_for_its_own_id(weir):
    weir.put(S, verifying("standard"))
    right = standard(WHSEC, BODY)
    post(weir, {**right, "webhook-id": "two"}).problem(401, "unauthorized")
    post(
        weir, {**right, "webhook-signature": f"v1a,AAAA v1,AAAA {right['webhook-signature']}"}
    ).ok()


@pytest.mark.parametrize("scheme", ["github", "standard"])
def test_a_repeated_delivery_is_published_once(weir, scheme):
    weir.put(S, verifying(scheme))
    sign = SIGNERS[scheme]
    first = post(weir, sign(WHSEC, BODY, 10)).ok().json
    assert post(weir, sign(WHSEC, BODY)).ok().json == first
    post(weir, sign(OLD_WHSEC, BODY)).problem(401, "unauthorized")
    post(weir, sign(WHSEC, b"2"), b"2").problem(422, "key_reused")
    post(weir, sign(WHSEC, b"2", name="two"), b"2").ok()
    assert stored(weir, S) == [json.loads(BODY), 2]


def test_slacks_challenge_is_answered_if_it_is_signed_and_is_not_published(weir):
    weir.put(S, verifying("slack"))
    body = json.dumps({"type": "url_verification", "challenge": "3eZbrw1a"}).encode()
    post(weir, slack(OLD_WHSEC, body), body).problem(401, "unauthorized")
    assert post(weir, slack(WHSEC, body), body).ok().json["challenge"] == "3eZbrw1a"
    assert stored(weir, S) == []


def test_a_signed_form_becomes_an_object(weir):
    weir.put(S, verifying("slack"))
    body, form = b"command=%2Fweir&text=a+b", {"Content-Type": "application/x-www-form-urlencoded"}
    post(weir, {**slack(WHSEC, body), **form}, body).ok()
    assert stored(weir, S) == [{"command": "/weir", "text": "a b"}]


def test_hmac_takes_a_header_a_prefix_and_an_encoding(weir):
    options = {"header": "X-Shop-Hmac", "prefix": "sha256=", "encoding": "base64"}
    weir.put(S, {"verify": {"scheme": "hmac", "secret": {"$secret": "PLAIN"}, **options}})
    right = base64.b64encode(mac(PLAIN, BODY)).decode()
    for text in (right, f"sha256={mac(PLAIN, BODY).hex()}"):
        post(weir, {"X-Shop-Hmac": text}).problem(401, "unauthorized")
    post(weir, {"x-shop-hmac": f"sha256={right}"}).ok()


def test_a_patterns_defaults_verify_a_subject_that_does_not_exist_yet(launch):
    weir, path = launch("--token", ADMIN), "/subjects/hooks.shop"
    weir.headers = bearer(ADMIN)
    weir.put("/subjects/hooks.*", verifying("github"))
    post(weir, {}, path=path).problem(401, "unauthorized")
    assert not exists(weir, path)
    weir.headers = {}
    post(weir, github(WHSEC, BODY), path=path).ok()
    post(weir, bearer(ADMIN), path=path).problem(401, "unauthorized")


def test_only_a_signed_request_may_come_through_a_proxy(weir):
    weir.put(S, verifying("github"))
    proxy = {"Host": "hooks.example.com", "X-Forwarded-For": "192.0.2.7"}
    post(weir, {**proxy, **github(WHSEC, BODY)}).ok()
    assert post(weir, proxy).status in (401, 403)
    post(weir, {**proxy, **github(WHSEC, BODY)}, path="/subjects/t").problem(403, "forbidden")
    weir.request("GET", f"{S}/values", headers=proxy).problem(403, "forbidden")


@pytest.mark.parametrize("method", ["POST", "PUT"])
def test_a_subject_that_verifies_takes_no_upload(weir, method):
    weir.put(S, verifying("github"))
    weir.request(method, f"{S}/stream", b"1\n", github(WHSEC, b"1\n")).problem(403, "forbidden")
    assert stored(weir, S) == []


def test_assign_still_publishes_there(weir):
    weir.put(S, verifying("github"))
    always = {"share": {"connect": "always"}}
    weir.put(P, {"source": {"subject": "t"}, "operators": [{"assign": "s"}], **always})
    weir.publish("t", 1)
    eventually(lambda: stored(weir, S) == [1])


@cases(
    "verify",
    {
        "an unknown scheme": {"scheme": "md5", "secret": NEW},
        "no secret": {"scheme": "github"},
        "a secret in the clear": {"scheme": "github", "secret": "hunter2"},
        "one in the clear in an array": {"scheme": "github", "secret": [NEW, "hunter2"]},
        "a secret that is not set": {"scheme": "github", "secret": {"$secret": "MISSING"}},
        "no secret in an array": {"scheme": "github", "secret": []},
        "a member of hmac's": {"scheme": "github", "secret": NEW, "header": "X-Signature"},
        "whsec_ and no base64": {"scheme": "standard", "secret": {**NEW, "prefix": "whsec_"}},
        "hmac with no header": {"scheme": "hmac", "secret": NEW, "encoding": "hex"},
    },
)
def test_a_bad_verify_is_refused_and_the_old_one_stays(weir, verify):
    weir.put(S, verifying("github"))
    reply = weir.send("PUT", S, {"verify": verify})
    reply.problem(400, "invalid_definition")
    assert b"hunter2" not in reply.body
    post(weir, {}).problem(401, "unauthorized")


@cases(("scheme", "member"), {"stripe": ("stripe", "id"), "slack": ("slack", "event_id")})
def test_an_event_whose_body_has_an_id_is_published_once(weir, scheme, member):
    weir.put(S, verifying(scheme))
    events = [{member: "evt_1"}, {member: "evt_1"}, {member: "evt_2"}, {}, {}]
    for age, event in enumerate(events):
        body = json.dumps(event).encode()
        post(weir, SIGNERS[scheme](WHSEC, body, age), body).ok()
    assert stored(weir, S) == events[1:]


def test_a_scheme_without_a_key_honours_an_idempotency_key(weir):
    weir.put(S, verifying("hmac"))
    for _ in range(2):
        post(weir, {**bare(WHSEC, BODY), "Idempotency-Key": "k"}).ok()
    assert len(stored(weir, S)) == 1


def test_the_signature_is_of_the_body_before_it_is_inflated(weir):
    weir.put(S, verifying("github"))
    packed, coding = gzip.compress(BODY), {"Content-Encoding": "gzip"}
    post(weir, {**github(WHSEC, BODY), **coding}, packed).problem(401, "unauthorized")
    post(weir, {**github(WHSEC, packed), **coding}, packed).ok()
    assert stored(weir, S) == [json.loads(BODY)]


def test_a_large_body_is_checked_whole(weir):
    weir.put(S, verifying("stripe"))
    body = json.dumps({"id": "evt_1", "text": noise(300 * KIB)}).encode()
    post(weir, stripe(WHSEC, body), body + b" ").problem(401, "unauthorized")
    for _ in range(2):
        post(weir, stripe(WHSEC, body), body).ok()
    assert stored(weir, S) == [json.loads(body)]


def test_only_a_signed_request_is_told_what_else_is_wrong_with_it(weir):
    weir.put(S, verifying("github"))
    xml = {"Content-Type": "text/xml"}
    post(weir, {**github(OLD_WHSEC, BODY), **xml}).problem(401, "unauthorized")
    post(weir, {**github(WHSEC, BODY), **xml}).problem(415, "unsupported_media_type")
    post(weir, github(WHSEC, b"{"), b"{").problem(400, "invalid_json")
    post(weir, github(WHSEC, BODY, name="x" * 256)).problem(400, "bad_request")


def test_a_time_that_is_no_time_is_refused_and_counted(weir):
    weir.put(S, verifying("standard"))
    stamps = ["", "-1", "1e9", "9" * 40]
    for stamp in stamps:
        post(weir, {**standard(WHSEC, BODY), "webhook-timestamp": stamp}).problem(
            401, "unauthorized"
        )
    post(weir, standard(OLD_WHSEC, BODY)).problem(401, "unauthorized")
    assert b"\nweir_refused_signatures_total 5\n" in weir.request("GET", "/metrics").body


def test_a_bad_token_does_not_spoil_a_right_signature_and_a_foreign_origin_does(launch):
    weir = launch("--token", ADMIN)
    weir.send("PUT", S, verifying("github"), bearer(ADMIN)).ok()
    post(weir, {**github(WHSEC, BODY), "Origin": "https://other.example"}).problem(403, "forbidden")
    post(weir, {**github(WHSEC, BODY), **bearer("the sender's own")}).ok()
    post(weir, github(WHSEC, b""), b"", f"{S}/finish").problem(401, "unauthorized")
    weir.request("POST", f"{S}/finish", headers=bearer(ADMIN)).ok()


def test_a_pattern_binds_every_match_without_a_definition_for_as_long_as_it_verifies(weir):
    old, new, own = (f"/subjects/hooks.shop.{name}" for name in ("old", "new", "own"))
    post(weir, {}, path=old).ok()
    weir.put(own, {})
    weir.put("/subjects/hooks.shop.*", {"kind": "replay"})
    weir.put("/subjects/hooks.**", verifying("github"))
    for path in (old, new):
        post(weir, {}, path=path).problem(401, "unauthorized")
        post(weir, github(WHSEC, BODY), path=path).ok()
        assert weir.get(path)["verify"] == verifying("github")["verify"]
    post(weir, {}, path=own).ok()

    weir.put("/subjects/hooks.**", verifying("github", OLD))
    post(weir, github(WHSEC, BODY), path=new).problem(401, "unauthorized")
    weir.request("DELETE", "/subjects/hooks.**").ok()
    post(weir, {}, path=new).ok()
    assert "verify" not in weir.get(new)


def test_requests_that_began_before_the_subject_verified_publish_nothing_after(weir):
    upload = weir.connection().upload(f"{S}/stream").chunk(b"1\n")
    slow = weir.connection().upload(S).chunk(b"2")
    eventually(lambda: exists(weir, S) and stored(weir, S) == [1])
    weir.put(S, verifying("github"))
    upload.chunk(b"3\n").reply().problem(403, "forbidden")
    slow.chunk(b"").reply().problem(401, "unauthorized")
    assert stored(weir, S) == [1]


def test_it_is_shown_and_outlives_a_restart(lasting):
    weir, settings = lasting(env=variables()), verifying("github")
    for path in (S, "/subjects/hooks.*"):
        assert weir.put(path, settings).json["verify"] == settings["verify"]
    weir.stop()
    weir = lasting(env=variables())
    assert weir.get("/definitions")["subjects"]["s"]["verify"] == settings["verify"]
    for path in (S, "/subjects/hooks.shop"):
        post(weir, {}, path=path).problem(401, "unauthorized")
        post(weir, github(WHSEC, BODY), path=path).ok()


@pytest.mark.parametrize("flags", [(), ("--token", ADMIN)], ids=["no token", "a token"])
def test_a_node_that_has_yet_to_hear_of_it_is_bound_by_it(node, flags):
    a, b = (node(*flags, env=variables()) for _ in range(2))
    a.headers = bearer(ADMIN)
    unsigned, signed = b.connection(), b.connection()
    b.freeze()
    unsigned.send("POST", "/subjects/hooks.a", b"1", bearer(ADMIN))
    signed.send("POST", "/subjects/hooks.b", b"2", github(WHSEC, b"2"))
    a.put("/subjects/hooks.*", verifying("github"))
    b.process.send_signal(signal.SIGCONT)
    unsigned.reply().problem(401, "unauthorized")
    signed.reply().ok()
    assert not exists(a, "/subjects/hooks.a")
    assert stored(a, "/subjects/hooks.b") == [2]


def test_a_node_that_lacks_the_secret_takes_nothing(node):
    a, b = node(env=variables()), node()
    b.get("/subjects")
    a.put(S, verifying("github"))
    post(b, github(WHSEC, BODY)).problem(503, "unavailable")
    post(b, {}).problem(401, "unauthorized")
