"""Users in a browser: the console's page for them, and `/weir.js` with a cookie."""

import pytest
from console import card
from harness import eventually
from mocks import Remote
from rigs import ADMIN, bearer
from tokens import SECRET, token

pytestmark = pytest.mark.patient

RIGHTS = {"subscribe": ["room"], "work": ["g"]}


def test_a_connection_leads_to_its_user_who_can_be_revoked(guarded, visit):
    sub = "<b>a/b?#%"
    credential = bearer(token(RIGHTS, sub=sub))
    stream = guarded.subscribe("/subjects/room/events", headers=credential)
    guarded.subscribe("/subjects/room/events", headers=bearer(token(RIGHTS, sub="bob")))
    console = visit(guarded, f"token={ADMIN}")
    console.follow("Users")
    console.shows(f"{card('Connections')} .user", "bob")
    console.follow(sub)
    console.shows("h1", [sub])
    console.shows(f"{card('Connections')} .user", [sub])

    console.press("Revoke")
    console.press("Really revoke?")
    assert stream.control("expired") == {}
    console.shows(f"{card('Revocations')} .user", [sub])
    console.shows(f"{card('Connections')} .empty", ["This user has none."])
    console.press("Lift")
    console.shows(f"{card('Revocations')} .empty", ["Nobody is revoked."])
    guarded.subscribe("/subjects/room/events", headers=credential)

    console.field("The sub of their token").fill("bob")
    console.press("Show")
    console.shows("h1", ["bob"])


@pytest.mark.parametrize("origin", ["own", "listed"])
def test_the_client_works_with_a_cookie(start, browser, origin):
    with Remote() as site:
        site.routes["/"] = lambda call: call.answer(200, b"<p>", Content_Type="text/html")
        flags = ("--jwt-secret", SECRET, "--token-cookie", "id", "--cors", site.url)
        weir = start("--token", ADMIN, *flags)
        weir.headers = bearer(ADMIN)
        weir.put("/subjects/room", {"presence": True})
        weir.put("/groups/g", {"subject": "jobs"})
        weir.publish("jobs", "job")
        for sub in "abc":
            weir.subscribe(f"/subjects/room/events?sub={sub}")
        page = browser.new_page()
        page.goto(weir.url if origin == "own" else site.url)
        seen = page.evaluate(
            """async ([url, cookie, options]) => {
              document.cookie = `id=${cookie}`;
              const {subscribe, work} = await import(`${url}/weir.js`);
              const [seen, stop] = [[], new AbortController()];
              const watched = `${url}/subjects/room/presence/events?limit=3`;
              for await (const {join} of subscribe(watched, {...options, prefetch: 1})) {
                seen.push(join);
              }
              await work(`${url}/groups/g`, (job) => stop.abort(seen.push(job)), {
                ...options, signal: stop.signal,
              });
              return seen;
            }""",
            [weir.url, token(RIGHTS), {} if origin == "own" else {"credentials": "include"}],
        )
        page.close()
    assert seen == ["a", "b", "c", "job"]
    eventually(lambda: weir.get("/groups/g")["acked"] == 1)
