"""Claims fail closed: a pipeline that mentions a claim is refused to whoever lacks it."""

import pytest
from always import EVENTS, P, S, chain, simulate
from rigs import bearer, cases
from tokens import token

pytestmark = pytest.mark.conformance

FOR_THE_TEAM = chain(S, {"filter": ".team == $claims.team"})


def as_user(**claims):
    return bearer(token({"pipelines": ["p"]}, **claims))


@cases("claims", {"absent": {"sub": "ann"}, "null": {"team": None}})
def test_a_token_without_a_claim_that_is_mentioned_gets_403(guarded, claims):
    guarded.put(P, FOR_THE_TEAM)
    assert guarded.open(EVENTS, as_user(**claims)).status == 403
    reply = guarded.request("GET", EVENTS, headers=as_user(**claims))
    assert "team" in reply.problem(403, "forbidden")["detail"]
    member = guarded.subscribe(EVENTS, headers=as_user(team="ops"))
    guarded.publish("s", {"text": "private"}, {"team": "ops"})
    assert member.values(1) == [{"team": "ops"}]


def test_a_simulation_without_the_claim_fails_with_forbidden(weir):
    events = simulate(weir, FOR_THE_TEAM, [{"text": "private"}], claims={"sub": "ann"})
    assert [event.get("fail", {}).get("code") for event in events] == ["forbidden"]


@cases(
    ("program", "status"),
    {
        "a question mark": ("[$claims.team?]", 200),
        "an alternative": ('$claims.team // "none"', 200),
        "on the right of an alternative": (".team // $claims.team", 403),
        "only one of two mentions": ("[$claims.team?, $claims.team]", 403),
    },
)
def test_a_claim_is_optional_only_where_every_mention_says_so(guarded, program, status):
    guarded.put(P, chain(S, {"map": program}))
    assert guarded.open(EVENTS, as_user()).status == status
