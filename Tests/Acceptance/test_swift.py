"""`WeirClient`, as another package gets it from a git URL, against a real server.

One program is built, from the manual's package and examples and from Tests/ClientApp.
"""

import fcntl
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from clients import Program, finish, texts, unreliable
from harness import eventually, settled
from rigs import ADMIN, bearer, environment, free_port, stored
from tokens import SECRET, token

pytestmark = pytest.mark.patient

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/swift.md").read_text()
MANIFEST, DECLARATIONS, *EXAMPLES = re.findall(r"^```swift\n(.*?)^```$", PAGE, re.M | re.S)


def build(folder):
    repository, package = folder / "weir", folder / "app"
    for name in ("Plugins", "Public", "Sources", "Tests"):
        shutil.copytree(ROOT / name, repository / name, ignore=shutil.ignore_patterns("Acceptance"))
    shutil.copy(ROOT / "Package.swift", repository)
    # SwiftPM refuses unsafe flags only in a dependency that is asked for by its version.
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in ("init -q", "add .", "commit -qm test", "tag 0.2.0"):
        subprocess.run([*git, *step.split()], cwd=repository, check=True)

    shutil.copytree(ROOT / "Tests/ClientApp", package / "Sources/app")
    (package / "Package.swift").write_text(MANIFEST.replace('"URL"', f'"{repository.as_uri()}"'))
    cases = "".join(f'case "{n}":\ndo {{\n{text}}}\n' for n, text in enumerate(EXAMPLES))
    (package / "Sources/app/Examples.swift").write_text(
        f"{DECLARATIONS}\nfunc runExample(_ number: String, on weir: Weir) async throws {{\n"
        f"switch number {{\n{cases}default: break\n}}\n}}\n".replace(
            '"http://localhost:8080"', "CommandLine.arguments[1]"
        )
    )
    result = subprocess.run(
        ["swift", "build", "--cache-path", folder / "cache", "-Xswiftc", "-gnone"],
        cwd=package,
        env=environment(PKG_CONFIG_LIBDIR="/nonexistent"),
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    (folder / "log").write_text(result.stdout + result.stderr)


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The folder of the build, which the processes of a parallel run share."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with (base / "swift.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (base / "swift").exists():
            build(base / "swift")
    assert (base / "swift/log").exists(), "the build has failed in another test"
    return base / "swift"


@pytest.fixture
def app(built):
    """Starts a scenario against a URL."""
    programs = []

    def start_one(url, *arguments):
        line_buffered = ["stdbuf", "-oL", built / "app/.build/debug/app"]
        programs.append(Program([*line_buffered, url, *arguments]))
        return programs[-1]

    yield start_one
    for program in programs:
        program.close()


def test_another_package_builds_the_client_and_nothing_of_the_server(built):
    products = built / "app/.build/debug"
    compiled = {path.relative_to(products).parts[0] for path in products.rglob("*.o")}
    assert compiled == {"WeirClient.build", "app.build"}
    assert "warning" not in (built / "log").read_text()
    needed = subprocess.check_output(["readelf", "--dynamic", products / "app"], text=True)
    assert "libFoundation" in needed
    assert not re.search(r"lib(event|pcre2|sqlite3|nats|curl|crypto|z)\b", needed)


# The manual


def test_the_first_example_sends_a_reading_and_prints_it(weir, app):
    program = app(weir.url, "example", 0)
    assert program.line() == 'Reading(room: "lab", c: 21.5)'
    finish(weir, "temps")
    assert program.rest() == ["done"]


def test_the_examples_of_events_pipelines_and_groups(weir, app):
    weir.put("/groups/loggers", {"subject": "temps"})
    hot = [{"filter": ".c > $above"}, {"map": ".room"}]
    source = {"subject": "temps"}
    weir.put("/pipelines/hot", {"params": {"above": 0}, "source": source, "operators": hot})
    ids = [weir.publish("temps", {"room": r, "c": c})["id"] for r, c in (("lab", 2), ("attic", 34))]
    finish(weir, "temps")
    assert app(weir.url, "example", 1).rest() == [f"lab {ids[0]}", f"attic {ids[1]}", "done"]
    assert app(weir.url, "example", 2).rest() == ["attic", "done"]
    assert sorted(app(weir.url, "example", 3).lines(2)) == ["attic attempt 1", "lab attempt 1"]
    eventually(lambda: weir.get("/groups/loggers")["acked"] == 2)


def test_the_example_of_tokens_and_settings(guarded, app):
    guarded.publish("visits", "2026-01-02T03:04:05Z")
    program = app(guarded.url, "example", 4)
    assert program.line() == "token?"
    program.say(token({"subscribe": ["visits"]}))
    assert program.line() == "2026-01-02 03:04:05 +0000"
    guarded.kill()
    assert program.line().startswith("trying again after")
    assert len(EXAMPLES) == 5


# Reading


def test_a_loop_resumes_after_the_server_is_killed_in_mid_stream(serve, app):
    weir = serve(port=free_port())
    weir.publish("n", *range(100))
    program = app(weir.url, "step", 8)
    program.say("\n" * 9)
    assert program.lines(11) == texts(range(11))
    weir.kill()
    program.say("\n" * 200)
    weir = serve(port=weir.port)
    weir.publish("n", *range(100, 150))
    finish(weir, "n")
    assert program.rest() == [*texts(range(11, 150)), "done"]


@pytest.mark.parametrize("prefetch", [1, 5])
def test_a_slow_loop_never_has_more_than_prefetch_ahead(weir, app, prefetch):
    def asked():
        (subscription,) = weir.get("/subscriptions")["items"]
        return subscription["delivered"] + subscription["demand"]

    weir.publish("n", *range(100))
    program = app(weir.url, "step", prefetch)
    for taken in range(12):
        assert program.line() == str(taken)
        assert taken < settled(asked, 0.03) <= taken + prefetch
        program.say("break" if taken == 11 else "")
    eventually(lambda: weir.get("/subscriptions")["items"] == [])
    assert program.process.poll() is None


def test_cancelling_the_task_ends_the_loop_and_the_subscription(weir, app):
    weir.publish("n", 1)
    program = app(weir.url, "cancel-read")
    assert program.line() == "1"
    program.say()
    assert program.rest() == ["CancellationError"]


def test_values_throws_on_a_gap_and_events_gives_it(weir, app):
    weir.put("/subjects/n", {"retain": {"values": 1}})
    first = weir.publish("n", 1)["id"]
    last = weir.publish("n", 2, 3, 4)["id"]
    weir.send("POST", "/subjects/n/fail", {"code": "broken", "message": "It broke."}).ok()
    assert app(weir.url, "read").rest() == ["Values were missed: 3."]
    gap, value, failure = app(weir.url, "events", first).rest()
    assert re.fullmatch(r'gap\(.*missed: Optional\(2\), subject: Optional\("n"\)\)\)', gap)
    assert value == f'value(4, id: "{last}")'
    assert failure == "The stream failed with broken: It broke."


def test_values_throws_on_a_reset_and_events_gives_it(start, app):
    weir = start(port=free_port())
    old = weir.publish("n", 1)["id"]
    program = app(weir.url, "read")
    assert program.line() == "1"
    weir.kill()
    weir = start(port=weir.port)
    assert program.rest() == ["The stream was reset: restarted."]
    assert re.fullmatch(r'reset\(.*reason: "restarted"\)\)', app(weir.url, "events", old).line())


def test_each_start_begins_where_it_says(weir, app):
    first = weir.publish("n", 1)["id"]
    weir.publish("n", 2, 3)
    assert app(weir.url, "starts", first).rest() == ["3", "1", "1", "2", "done"]


def test_a_value_of_another_type_ends_the_loop(weir, app):
    weir.publish("n", 1, "two" * 100_000)
    assert app(weir.url, "read").rest() == ["1", "DecodingError"]


def test_many_loops_share_one_client(weir, app):
    assert app(weir.url, "many").rest() == ["55"] * 12 + ["done"]


# Tokens


def test_a_token_that_runs_out_is_renewed_and_nothing_is_missed(start, app):
    weir = start("--token", ADMIN, "--jwt-secret", SECRET)
    weir.headers = bearer(ADMIN)
    rights = {"subscribe": ["n"], "publish": ["copies"]}
    weir.publish("n", 1)
    program = app(weir.url, "renew")
    assert program.line() == "token?"
    program.say(token(rights, exp=time.time() + 2))
    assert program.lines(2) == ["1", "token?"]
    weir.publish("n", 2, 3)
    finish(weir, "n")
    program.say(token(rights))
    assert program.rest() == ["2", "3", "done"]
    assert stored(weir, "/subjects/copies") == [1, 2, 3]


def test_a_token_that_is_refused_ends_the_loop(guarded, app):
    program = app(guarded.url, "renew")
    program.say(token({"subscribe": ["n"]}, exp=1))
    assert program.rest() == ["token?", "refused 401 unauthorized"]
    assert app(guarded.url, "fixed-token", token({})).rest() == ["refused 403 forbidden"]


# Sending


def test_sends_across_a_kill_are_each_published_once(serve, app):
    weir = serve(port=free_port())
    weir.put("/subjects/n", {})
    program = app(weir.url, "send", 300)
    eventually(lambda: weir.get("/subjects/n")["published"] > 10)
    weir.kill()
    weir = serve(port=weir.port)
    assert program.rest() == ["done"]
    assert stored(weir, "/subjects/n") == list(range(300))


def test_a_send_waits_out_a_429_and_a_lost_answer(weir, app):
    with unreliable(weir, "/subjects/n") as proxy:
        began = time.monotonic()
        assert app(proxy.url + "/prefix/", "send", 2).rest() == ["done"]
        assert time.monotonic() - began >= 1
        assert len(proxy.calls) == 4
    assert stored(weir, "/subjects/n") == [0, 1]


def test_a_send_that_cannot_succeed_throws(weir, app, remote):
    assert "is not a name" in app(weir.url, "send-to", "n/finish").line()
    remote.routes["/subjects/n"] = lambda call: call.answer(302, Location=f"{weir.url}/subjects/n")
    assert app(remote.url, "send-to", "n").rest() == ["refused 302 status"]
    remote.routes["/subjects/n"] = lambda call: call.answer(503)
    assert app(remote.url, "send-briefly").rest() == ["refused 503 status"]


# Groups


def test_work_acknowledges_extends_and_gives_back(weir, app):
    weir.put("/groups/g", {"subject": "n", "ackWithin": "1s", "attempts": 1})
    weir.publish("n", 1500, -1, "text", 0)
    program = app(weir.url, "work")
    assert sorted(program.lines(3)) == ["-1", "0", "1500"]
    eventually(lambda: weir.get("/groups/g")["acked"] == 2)
    dead = {d["value"]: d["error"]["message"] for d in weir.get("/groups/g/dead")["items"]}
    assert list(dead) == [-1, "text"]
    assert "Negative" in dead[-1] and "typeMismatch" in dead["text"]


def test_a_cancelled_worker_gives_its_value_back_at_once(weir, app):
    assert app(weir.url, "work").rest() == ["refused 404 not_found"]
    weir.put("/groups/g", {"subject": "n", "backoff": {"delay": "1h"}})
    weir.publish("n", 60_000)
    program = app(weir.url, "work")
    assert program.line() == "60000"
    program.say()
    assert program.rest() == ["CancellationError"]
    assert weir.request("POST", "/groups/g/take?wait=5s").ok().json["items"]
