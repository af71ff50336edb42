"""ETags, and changes to definitions that depend on them."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from always import always
from calls import pipeline
from rigs import cases, exists

pytestmark = pytest.mark.conformance

S, P = "/subjects/s", "/pipelines/p"
EVENTS = f"{S}/events"

DEFINITIONS = cases(
    ("path", "one", "two"),
    {
        "subject": (S, {"kind": "replay"}, {"kind": "currentValue"}),
        "pattern": ("/subjects/a.*", {"kind": "replay"}, {"kind": "currentValue"}),
        "pipeline": (P, pipeline({"subject": "s"}), pipeline({"subject": "s"}, "count")),
    },
)


def etag(weir, path):
    return weir.request("GET", path).ok().headers["etag"]


@DEFINITIONS
def test_an_etag_follows_the_definition_and_nothing_else(weir, path, one, two):
    first = weir.put(path, one).headers["etag"]
    assert re.fullmatch(r'"[^"]*"', first)
    weir.subscribe(EVENTS if "*" in path else f"{path}/events")
    weir.publish("s", 1)
    assert etag(weir, path) == weir.put(path, one).headers["etag"] == first
    assert weir.put(path, two).headers["etag"] == etag(weir, path) != first


@DEFINITIONS
def test_if_match_refuses_an_edit_or_a_deletion_of_what_has_changed(weir, path, one, two):
    stale = {"If-Match": weir.put(path, one).headers["etag"]}
    current = weir.send("PUT", path, two, stale).ok().headers["etag"]
    weir.send("PUT", path, one, stale).problem(412, "precondition_failed")
    weir.request("DELETE", path, None, stale).problem(412, "precondition_failed")
    assert etag(weir, path) == current
    assert weir.request("DELETE", path, None, {"If-Match": current}).status == 204
    weir.send("PUT", path, one, {"If-Match": current}).problem(412, "precondition_failed")
    assert not exists(weir, path)


@DEFINITIONS
def test_if_none_match_only_creates(weir, path, one, two):
    absent = {"If-None-Match": "*"}
    assert weir.send("PUT", path, one, absent).status == 201
    before = weir.get(path)
    weir.send("PUT", path, two, absent).problem(412, "precondition_failed")
    weir.request("DELETE", path, None, absent).problem(412, "precondition_failed")
    assert weir.get(path) == before


def test_a_subject_made_by_first_use_exists_and_get_never_answers_304(weir):
    weir.publish("s", 1)
    weir.send("PUT", S, {}, {"If-None-Match": "*"}).problem(412, "precondition_failed")
    tag = etag(weir, S)
    assert weir.request("GET", S, None, {"If-None-Match": tag}).status == 200
    weir.send("PUT", S, {}, {"If-Match": f"W/{tag}"}).problem(412, "precondition_failed")
    weir.send("PUT", S, {}, {"If-Match": f'"other", {tag}'}).ok()
    weir.send("PUT", S, {"kind": "replay"}, {"If-Match": "*"}).ok()


@cases(
    ("path", "version"),
    {
        "subject": (S, lambda n: {"retain": {"values": n + 1}}),
        "pipeline": (P, lambda n: always({"subject": "s"}, {"map": f". + {n}"})),
    },
)
def test_of_edits_that_race_from_one_etag_exactly_one_is_made(weir, path, version):
    condition = {"If-Match": weir.put(path, version(0)).headers["etag"]}
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda n: weir.send("PUT", path, version(n), condition), range(1, 9))
    assert sorted(reply.status for reply in replies) == [200] + [412] * 7
