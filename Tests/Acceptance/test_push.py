"""Groups that push their values to a URL, signed as Standard Webhooks."""

import json
import signal
import threading
import time

import pytest
from groups import AT_ONCE, NEVER, G, Group
from harness import eventually, settled
from mocks import Remote
from rigs import cases, exists, free_port, refusal, stored
from signatures import KEY, NEW, OLD, OLD_KEY, PLAIN, WHSEC, signature, verifying

pytestmark = pytest.mark.conformance

S = "/subjects/s"


@pytest.fixture
def weir(with_secrets):
    return with_secrets()


@pytest.fixture
def pusher(weir, remote):
    """Defines the group `g`, which pushes to `/hook`, and then publishes the values."""

    def define(*published, push=None, **settings):
        push = {"url": f"{remote.url}/hook", **(push or {})}
        group = Group(weir).define(**{"backoff": AT_ONCE, **settings}, push=push)
        weir.publish("s", *published)
        return group

    return define


def calls(remote, count):
    eventually(lambda: len(remote.calls) >= count)
    return remote.calls[:count]


def signed_by(key, call):
    name, stamp = call.headers["webhook-id"], call.headers["webhook-timestamp"]
    return signature(key, name, stamp, call.body)


@pytest.mark.parametrize("status", [200, 202, 204])
def test_each_value_is_posted_and_a_2xx_acknowledges_it(remote, pusher, status):
    remote.routes["/hook"] = lambda call: call.answer(status)
    g = pusher({"n": 1}, "two", push={"headers": {"X-Team": "blue"}, "concurrency": 1})
    g.expect_counts(acked=2, pending=0)
    assert [json.loads(call.body) for call in remote.calls] == [{"n": 1}, "two"]
    assert len({call.headers["webhook-id"] for call in remote.calls}) == 2
    for call in remote.calls:
        assert (call.command, call.headers.get_content_type()) == ("POST", "application/json")
        assert (call.headers["X-Team"], call.headers["webhook-signature"]) == ("blue", None)
        assert abs(int(call.headers["webhook-timestamp"]) - time.time()) < 60
        assert "." not in call.headers["webhook-id"]  # Standard Webhooks joins fields with it


def test_a_group_that_pushes_has_no_other_workers(weir, pusher):
    pusher(1)
    weir.request("POST", f"{G}/take").problem(409, "in_use")
    weir.request("GET", f"{G}/events").problem(409, "in_use")


def test_a_host_that_is_not_allowed_is_refused_at_put(with_secrets, remote):
    with Remote() as other:
        weir = with_secrets(ELSEWHERE=f"{other.url}/hook")
        for url in (f"{other.url}/hook", {"$secret": "ELSEWHERE"}):
            assert weir.send("PUT", G, {"subject": "s", "push": {"url": url}}).status == 400
        assert not exists(weir, G)


@pytest.mark.parametrize("status", [302, 307, 400, 429, 500])
def test_any_other_status_is_a_failed_attempt(remote, pusher, status):
    remote.routes["/hook"] = lambda call: call.answer(status, Location=f"{remote.url}/moved")
    [dead] = pusher(1, attempts=3).dead(1)
    assert (dead["attempt"], dead["error"]["code"], dead["error"]["status"]) == (
        3,
        "status",
        status,
    )
    sent = [(call.path, call.headers["webhook-id"]) for call in remote.calls]
    assert sent == [("/hook", dead["id"])] * 3


@cases("route", {"closes": lambda call: None, "is silent": lambda call: time.sleep(20)})
def test_a_remote_that_does_not_answer_is_a_failed_attempt(remote, pusher, route):
    remote.routes["/hook"] = route
    [dead] = pusher(1, attempts=2, push={"timeout": "500ms"}).dead(1)
    assert (dead["error"]["code"], len(calls(remote, 2))) == ("network", 2)


def test_a_remote_that_is_down_is_a_failed_attempt(start):
    address = f"127.0.0.1:{free_port()}"
    weir = start("--allow-outbound", address)
    g = Group(weir).define(attempts=1, push={"url": f"http://{address}/hook"})
    weir.publish("s", 1)
    assert g.dead(1)[0]["error"]["code"] == "network"


@cases(
    ("backoff", "headers"),
    {
        "the backoff": ({"delay": "1s"}, {}),
        "a longer Retry-After": (AT_ONCE, {"Retry_After": "1"}),
        "the backoff, if Retry-After is shorter": ({"delay": "1s"}, {"Retry_After": "0"}),
    },
)
def test_the_next_attempt_is_signed_afresh_and_waits_for(remote, pusher, backoff, headers):
    times = []

    def busy_once(call):
        times.append(time.monotonic())
        call.answer(503 if len(times) == 1 else 200, **headers)

    remote.routes["/hook"] = busy_once
    pusher(1, backoff=backoff, push={"secret": NEW}).expect_counts(acked=1)
    first, second = remote.calls
    assert times[1] - times[0] > 0.98
    assert int(second.headers["webhook-timestamp"]) > int(first.headers["webhook-timestamp"])
    assert second.headers["webhook-signature"] == signed_by(KEY, second)


@cases(("push", "most"), {"16 by default": ({}, 16), "three": ({"concurrency": 3}, 3)})
def test_concurrency_limits_the_requests_in_flight(remote, pusher, push, most):
    gate = threading.Event()
    remote.routes["/hook"] = lambda call: gate.wait(20) and call.answer(200)
    g = pusher(*range(20), push=push)
    calls(remote, most)
    assert settled(lambda: len(remote.calls)) == most
    gate.set()
    g.expect_counts(acked=20)


def test_a_failing_value_holds_back_only_its_own_key(remote, pusher):
    remote.routes["/hook"] = lambda call: call.answer(500 if call.body == b'"a1"' else 200)
    pusher("a1", "a2", "b1", "b2", key=".[:1]", backoff=NEVER).expect_counts(acked=2)
    assert sorted(json.loads(call.body) for call in remote.calls) == ["a1", "b1", "b2"]


@cases(
    ("secret", "keys"),
    {
        "base64 after whsec_": (NEW, [KEY]),
        "any other as it stands": ({"$secret": "PLAIN"}, [PLAIN]),
        "each of an array": ([NEW, OLD], [KEY, OLD_KEY]),
    },
)
def test_a_push_is_signed_with_its_secret(remote, pusher, secret, keys):
    pusher({"by": "Zoë"}, push={"secret": secret})
    [call] = calls(remote, 1)
    found = call.headers["webhook-signature"].split(" ")
    assert sorted(found) == sorted(signed_by(key, call) for key in keys)


def test_a_push_that_a_crash_cut_off_is_made_again_with_the_same_id(lasting, with_secrets, remote):
    remote.routes["/hook"] = lambda call: time.sleep(20)
    weir = with_secrets()
    push = {"url": f"{remote.url}/hook", "timeout": "2s"}
    Group(weir).define(ackWithin="3s", backoff=AT_ONCE, push=push)
    weir.publish("s", 1)
    calls(remote, 1)
    weir.kill()
    remote.routes["/hook"] = lambda call: call.answer(200)
    weir = with_secrets()
    eventually(lambda: weir.get(G)["acked"] == 1, 30)
    first, second = calls(remote, 2)
    assert first.headers["webhook-id"] == second.headers["webhook-id"]


def test_what_one_weir_pushes_another_verifies(start, weir):
    weir.put(S, verifying("standard"))
    sender = start("--allow-outbound", f"127.0.0.1:{weir.port}", env={"WEIR_SECRET_NEW": WHSEC})
    g = Group(sender).define(push={"url": weir.url + S, "secret": NEW, "concurrency": 1})
    sender.publish("s", 1, [2], "three")
    g.expect_counts(acked=3)
    assert stored(weir, S) == [1, [2], "three"]


def test_a_published_value_that_looks_like_a_secret_is_only_data(remote, pusher):
    pusher(NEW)
    assert json.loads(calls(remote, 1)[0].body) == NEW


def test_a_url_and_a_header_may_be_secrets_and_are_not_shown(with_secrets, remote):
    weir = with_secrets(URL=f"{remote.url}/hook")
    headers = {"Authorization": {"$secret": "PLAIN", "prefix": "Bearer "}}
    Group(weir).define(push={"url": {"$secret": "URL"}, "headers": headers})
    weir.publish("s", 1)
    assert calls(remote, 1)[0].headers["Authorization"] == f"Bearer {PLAIN}"
    shown = json.dumps([weir.get(G), weir.get("/definitions")]) + weir.log()
    assert PLAIN not in shown and "/hook" not in shown


@cases(
    "push",
    {
        "a secret that is not set": {"secret": {"$secret": "MISSING"}},
        "a secret in the clear": {"secret": "whsec_AAAA"},
        "a header that Weir sets": {"headers": {"Webhook-ID": "1"}},
        "a header with a line break": {"headers": {"X": "a\r\nb"}},
        "no concurrency": {"concurrency": 0},
    },
)
def test_a_bad_push_is_refused(weir, remote, push):
    reply = weir.send("PUT", G, {"subject": "s", "push": {"url": remote.url, **push}})
    assert reply.problem(400, "invalid_definition")["pointer"].startswith("/push/")
    assert b"whsec_AAAA" not in reply.body


def test_a_secret_that_a_group_needs_outlasts_sighup_and_its_lack_stops_the_start(
    serve, remote, data, tmp_path
):
    remote.routes["/hook"] = lambda call: call.answer(204)
    folder = tmp_path / "secrets"
    folder.mkdir()
    (folder / "KEY").write_text(PLAIN)
    flags = ("--allow-outbound", remote.address, "--secrets", str(folder))
    weir = serve(*flags)
    Group(weir).define(push={"url": f"{remote.url}/hook", "secret": {"$secret": "KEY"}})
    (folder / "KEY").unlink()
    weir.process.send_signal(signal.SIGHUP)
    eventually(lambda: "KEY" in weir.log())
    weir.publish("s", 1)
    [call] = calls(remote, 1)
    assert call.headers["webhook-signature"] == signed_by(PLAIN, call)
    weir.stop()
    assert "KEY" in refusal("--data", str(data), *flags)
