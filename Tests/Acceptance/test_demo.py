"""What the console needs of the server: its files, details in lists, questions, and `--demo`."""

import contextlib
import re
import shutil
import sqlite3
from pathlib import Path
from urllib.parse import urljoin

from harness import binary, eventually
from rigs import ADMIN, bearer, exists, refusal, stored

PUBLIC = Path(__file__).resolve().parents[2] / "Public"


def test_the_binary_alone_serves_every_file_without_a_token(start, tmp_path, monkeypatch):
    monkeypatch.setenv("WEIR", shutil.copy(binary(), tmp_path))
    weir = start("--demo", "--token", ADMIN)
    for file in (each for each in PUBLIC.rglob("*") if each.is_file()):
        path = str(file.relative_to(PUBLIC)).replace("index.html", "")
        reply = weir.request("GET", f"/{path}").ok()
        assert reply.body == file.read_bytes()
        assert file.suffix[1:].replace("js", "j") in reply.headers["content-type"].replace(
            "js", "j"
        )
        policy = reply.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy


def test_the_console_is_a_page_whose_scripts_and_styles_are_served(weir):
    page = weir.request("GET", "/").ok()
    assert page.headers["content-type"].startswith("text/html")
    text = page.body.decode()
    assert re.search(r"<!doctype html|<html", text, re.IGNORECASE)
    links = re.findall(r"""<(?:script|link)\b[^>]*?\b(?:src|href)=["']([^"']+)""", text)
    own = [link for link in links if ":" not in link and not link.startswith("//")]
    assert own
    for link in own:
        assert weir.request("GET", urljoin("/", link)).ok().body


def test_details_tell_how_values_flow_on_every_loop(start):
    weir = start("--threads", "2")
    weir.put("/subjects/s", {"retain": {"values": 4}})
    weir.put("/pipelines/p", {"source": {"subject": "s"}})
    weir.put("/pipelines/q", {"source": {"subject": "s"}, "share": {"connect": "always"}})
    weir.subscribe("/events?subject=s&demand=0&buffer=1")
    streams = [weir.subscribe(f"/{path}/events?demand=0") for path in ("subjects/s", "pipelines/p")]
    for n in range(6):
        weir.publish("s", n)
        eventually(lambda n=n: len(stored(weir, "/pipelines/q")) == n + 1)
    for stream, more in zip(streams, (1, 3), strict=True):
        weir.demand(stream, more)

    def details(path, *members):
        return sorted(
            [each[m] for m in members] for each in weir.get(f"{path}?detail=true")["items"]
        )

    assert details("/subjects", "lag", "missed", "blocked") == [[3, 4, 0]]
    assert details("/subscriptions", "kind", "name", "lag") == [
        ["many", None, 1],
        ["pipeline", "p", 1],
        ["subject", "s", 3],
    ]
    flow = ("name", "emitted", "delivered", "missed", "lag")
    assert details("/pipelines", *flow) == [["p", None, 3, 2, 1], ["q", 6, 0, 0, None]]
    weir.request("DELETE", f"/subscriptions/{streams[1].subscription}").ok()
    assert details("/pipelines", *flow)[0] == ["p", None, 3, 2, None]


def test_lists_are_searched_and_counted(weir):
    for name in ("Rooms.lab", "rooms.attic", "doors.lab"):
        stream = weir.subscribe(f"/subjects/{name}/events")
    page = weir.get("/subjects?search=ROOM&limit=1&detail=true")
    assert (page["total"], page["next"]) == (2, "Rooms.lab")
    for query, total in {"search=lab&match=doors.*": 1, "match=none": 0, "search=é": 0}.items():
        path = f"?{query.replace('é', '%C3%A9')}&detail=true"
        assert [weir.get(kind + path)["total"] for kind in ("/subjects", "/subscriptions")] == [
            total
        ] * 2
    [found] = weir.get(f"/subscriptions?search={stream.subscription}")["items"]
    assert found["id"] == stream.subscription
    weir.request("GET", "/subjects?detail=yes").problem(400, "invalid_parameter")


def test_access_and_check_answer_no_without_an_error(start):
    weir = start("--token", ADMIN)
    assert weir.get("/access") == {"admin": False}
    assert weir.get("/access?access_token=x")["problem"]["code"] == "unauthorized"
    weir.send("POST", "/check", {}).problem(401, "unauthorized")
    weir.headers = bearer(ADMIN)
    assert weir.get("/access") == {"admin": True}
    assert weir.send("POST", "/check", {"source": {"subject": "s"}}).json == {"valid": True}
    verdict = weir.send("POST", "/check", {"source": "nevr"}).ok().json
    assert (verdict["valid"], verdict["problem"]["pointer"]) == (False, "/source")
    assert not exists(weir, "/subjects/s")


def test_the_demo_leaves_nothing_in_the_store(serve, data):
    weir = serve("--demo", "--linger", "10ms")
    weir.publish("demo.mine", "kept")
    assert weir.subscribe("/pipelines/demo.ticker.averages/events").values(90)
    weir.put("/subjects/demo.duel.*", {"expire": "10ms"})
    weir.put("/subjects/demo.duel.defined", {"durable": True})
    assert weir.get("/subjects/demo.duel.defined")["durable"] is False
    weir.send("POST", "/subjects/demo.duel.gone", 1, {"Idempotency-Key": "k"}).ok()
    eventually(lambda: not exists(weir, "/subjects/demo.duel.gone"))
    weir.request("DELETE", "/subjects/demo.duel.left").ok()
    weir.put(
        "/pipelines/demo.news.wire", {"source": {"timer": "1ms"}, "share": {"connect": "always"}}
    )
    eventually(lambda: exists(weir, "/pipelines/demo.news.wire/value"))
    assert weir.stop() == 0

    with contextlib.closing(sqlite3.connect(data / "weir.db")) as database:
        rows = [line for line in database.iterdump() if line.startswith("INSERT")]
    assert len([row for row in rows if "demo" in row or b"demo".hex().upper() in row]) == 1, rows
    assert not [row for row in rows if "'~" in row], rows
    plain = serve()
    assert plain.get("/definitions") == {"subjects": {}, "pipelines": {}}
    assert [each["name"] for each in plain.get("/subjects")["items"]] == ["demo.mine"]
    assert stored(plain, "/subjects/demo.mine") == ["kept"]


def test_the_demo_gives_way_to_names_that_the_store_has(serve):
    first = serve()
    first.publish("demo.ticker.prices", "mine")
    first.stop()
    second = serve("--demo")
    second.publish("demo.ticker.prices", "mine too")
    assert "leaves out demo.ticker.**" in second.log()
    assert exists(second, "/pipelines/demo.news.feed")
    second.kill()
    assert stored(serve(), "/subjects/demo.ticker.prices") == ["mine", "mine too"]


def test_a_stored_pipeline_may_not_name_one_of_the_demos(serve):
    reply = serve("--demo").send("PUT", "/pipelines/p", {"source": {"pipeline": "demo.news.feed"}})
    assert "is not stored" in reply.problem(400, "invalid_definition")["detail"]


def test_a_simulation_starts_the_servers_runs_but_not_the_demos(demo):
    always = {
        "source": {"just": 1},
        "operators": [{"assign": "out"}],
        "share": {"connect": "always"},
    }
    demo.put("/pipelines/p", always)
    case = {"pipeline": {"source": "never"}}
    assert demo.send("POST", "/simulate", case).json["subjects"] == {"out": [1]}
    assert demo.send("POST", "/simulate?isolated=true", case).json["subjects"] == {}


def test_limits_that_are_too_low_for_the_demo_are_named():
    assert "--max-pipelines" in refusal("--demo", "--memory", "--max-pipelines", "2")
