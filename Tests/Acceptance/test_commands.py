"""`weir pub`, `sub`, `work` and `apply`, and the route that `apply` uses."""

import contextlib
import json
import pty
import re
import signal
import subprocess
import time

import pytest
from always import metric
from clients import Program, finish, publishes, texts, unreliable
from harness import PATIENCE_S, binary, eventually
from rigs import ADMIN, cases, command, environment, exists, free_port, stored
from tokens import token

pytestmark = pytest.mark.patient


def run(weir, *arguments, given=b"", **variables):
    """Runs a command to its end. Returns its exit status, its output and its errors."""
    result = subprocess.run(
        [binary(), *map(str, arguments)],
        input=given,
        env=environment(WEIR_URL=weir.url, **variables),
        capture_output=True,
        timeout=3 * PATIENCE_S,
        check=False,
    )
    return result.returncode, result.stdout.decode(), result.stderr.decode()


@pytest.fixture
def begin():
    """Starts a command that runs beside the test."""
    with contextlib.ExitStack() as stack:
        yield lambda weir, *arguments, **variables: stack.enter_context(
            contextlib.closing(Program([binary(), *arguments], WEIR_URL=weir.url, **variables))
        )


# All commands


@cases(
    "arguments, said",
    {
        "no subject": (["pub"], "give the name of a subject"),
        "a pattern to publish to": (["pub", "a.*"], "is not a name"),
        "retries that outlast a key": (["pub", "n", "--retry-for", "9m"], "twice"),
        "nothing to read": (["sub"], "give one name"),
        "two things to read": (["sub", "n", "--pipeline", "p"], "give one name"),
        "a path for a name": (["sub", "n/finish"], "is not a name"),
        "a bad limit": (["sub", "n", "--limit", "few"], "whole number"),
        "no scheme": (["sub", "n", "--url", "localhost"], "http://"),
        "no command": (["work", "g"], "then a command"),
        "no file": (["apply"], "give one file"),
    },
)
def test_a_mistake_on_the_command_line_is_explained(remote, arguments, said):
    result = command(*arguments, WEIR_URL=remote.url)
    assert (result.returncode, result.stdout) == (2, "")
    assert said in result.stderr and remote.calls == []


def test_a_server_that_stays_away_is_given_up(weir):
    weir.kill()
    status, _, errors = run(weir, "sub", "n", "--retry-for", "200ms")
    assert status == 1
    assert "Trying again" in errors and "gave up after 200ms" in errors and "--url" in errors


def test_a_token_comes_from_the_flag_or_the_variable(guarded):
    status, _, errors = run(guarded, "pub", "n", given=b"1")
    assert status == 1 and "401 unauthorized" in errors
    assert run(guarded, "pub", "n", "--token", token({"publish": ["n"]}), given=b"1")[0] == 0
    assert run(guarded, "sub", "n", "--from", "-1", "--limit", 1, WEIR_TOKEN=ADMIN)[1] == "1\n"
    status, _, errors = run(guarded, "apply", "-", "--token", token({}), given=b"{}")
    assert status == 1 and "403 forbidden" in errors


def test_https_needs_a_certificate_that_is_trusted(start, authority):
    weir = start(*authority.usual.flags)
    url = ("--url", f"https://localhost:{weir.port}")
    status, _, errors = run(weir, "pub", "n", *url, given=b"1")
    assert status == 1 and "certificate" in errors
    trusting = (*url, "--ca-file", authority.root)
    assert run(weir, "pub", "n", "--finish", *trusting, given=b"2") == (0, "1 published\n", "")
    assert run(weir, "sub", "n", "--from", "start", *trusting) == (0, "2\n", "")


# weir pub

VALUES = [{"a": '"}\\', "é": [1, {}]}, "x y", 12, None]
NDJSON = "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in VALUES)


def test_pub_reads_files_however_they_were_saved(weir, tmp_path):
    forms = [
        NDJSON.encode(),
        NDJSON.strip().replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        NDJSON.encode("utf-16"),
        " ".join(json.dumps(value, indent=2) for value in VALUES).encode(),
        b"",
    ]
    for index, form in enumerate(forms):
        (tmp_path / str(index)).write_bytes(form)
    files = sorted(tmp_path.iterdir())
    assert run(weir, "pub", "n", *files, "-", given=b"0") == (0, "17 published\n", "")
    assert stored(weir, "/subjects/n") == [*VALUES * 4, 0]


def test_pub_reads_lines_and_items(weir):
    assert run(weir, "pub", "n", "--as", "lines", given=b'a "b"\r\n\n1')[0] == 0
    assert run(weir, "pub", "n", "--as", "items", "--finish", given=b"[1,\n[2]]")[0] == 0
    assert stored(weir, "/subjects/n") == ['a "b"', "", "1", 1, [2]]
    assert weir.get("/subjects/n")["completion"] == {"status": "finished"}


def test_pub_keeps_values_whole_across_its_pieces_and_counts_their_lines(weir):
    values = [{"n": n, "text": '}"\\' * n} for n in range(600)]
    text = "\n".join(json.dumps(value, indent=1) for value in values) + " oops"
    status, _, errors = run(weir, "pub", "n", given=text.encode())
    assert status == 1 and "Line 2400, column 3" in errors and "600 published" in errors
    assert stored(weir, "/subjects/n") == values


def test_pub_publishes_as_input_comes_and_stops_at_a_line_that_is_cut_short(weir, begin):
    stream = weir.subscribe("/subjects/n/events")
    program = begin(weir, "pub", "n")
    for line in ("1", "[2,", "3]"):
        program.say(line)
    assert stream.values(2) == [1, [2, 3]]
    program.say('{"a":4\n{"a":5}')
    assert program.rest(status=1) == []
    assert "standard input: Line 5, column 1" in program.errors()


def test_pub_checks_its_files_before_it_publishes(weir, tmp_path):
    (tmp_path / "good").write_text("1")
    for bad, said in ((tmp_path / "gone", "No such file"), (tmp_path, "Is a directory")):
        status, _, errors = run(weir, "pub", "n", tmp_path / "good", bad)
        assert status == 1 and said in errors
    assert not exists(weir, "/subjects/n")


def test_pub_makes_its_batches_fit_and_names_the_value_that_is_refused(start):
    weir = start("--max-body", "4KiB")
    weir.put("/subjects/n", {"type": "number"})
    values = [*range(5000), "text", 0]
    status, _, errors = run(weir, "pub", "n", given=" ".join(map(json.dumps, values)).encode())
    assert status == 1 and "value 5001" in errors and "wrong_type" in errors
    assert stored(weir, "/subjects/n") == values[:5000]


def test_pub_waits_out_a_429_and_a_lost_answer(weir):
    with unreliable(weir, "/subjects/n") as proxy:
        began = time.monotonic()
        result = run(weir, "pub", "n", "--url", proxy.url + "/prefix/", given=b"1 2")
        assert time.monotonic() - began >= 1
        assert result[:2] == (0, "2 published\n") and len(publishes(proxy)) == 3
    assert stored(weir, "/subjects/n") == [1, 2]


def test_pub_shows_progress_only_on_a_terminal(weir, tmp_path):
    (tmp_path / "values").write_text("1 2 3")
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as terminal, open(theirs, "wb") as errors:
        arguments = [binary(), "pub", "n", tmp_path / "values", "--url", weir.url]
        subprocess.run(arguments, stderr=errors, env=environment(), check=True)
        assert re.match(rb"\r\[#+-*\] +\d+% +\d published", terminal.read(1000))


def test_pub_and_sub_lose_and_repeat_nothing_across_kills(serve, begin):
    weir = serve(port=free_port())
    weir.put("/subjects/n", {})
    reader = begin(weir, "sub", "n", "--from", "start")
    writer = begin(weir, "pub", "n", "--finish")
    seen = []
    for first in range(0, 15_000, 5000):
        writer.say(str(first))
        seen += reader.lines(first + 1 - len(seen))
        writer.say("\n".join(texts(range(first + 1, first + 5000))))
        time.sleep(0.01 + first / 500_000)
        weir.kill()
        weir = serve(port=weir.port)
    writer.process.stdin.close()
    assert writer.rest() == ["15000 published"]
    assert seen + reader.rest() == texts(range(15_000))


def test_pub_rides_out_an_outage_that_begins_before_its_first_value(serve, begin):
    weir = serve(port=free_port())
    before = metric(weir, "weir_connections")
    writer = begin(weir, "pub", "n")
    eventually(lambda: metric(weir, "weir_connections") > before)
    weir.kill()
    writer.say("1")
    writer.process.stdin.close()
    time.sleep(5.5)  # longer than a command waits for a server that it has never reached
    weir = serve(port=weir.port)
    assert writer.rest() == ["1 published"]
    assert stored(weir, "/subjects/n") == [1]


# weir sub


def test_sub_reports_a_gap_and_exits_by_the_completion(weir):
    for name in ("good", "bad"):
        weir.put(f"/subjects/{name}", {"retain": {"values": 1}})
        weir.request("POST", f"/subjects/{name}", b'1 2 {"n":1.50,"s":"\\u00e9"}').ok()
    finish(weir, "good")
    weir.send("POST", "/subjects/bad/fail", {"code": "broken", "message": "\x1b[2J"}).ok()
    value = '{"n":1.50,"s":"\\u00e9"}\n'
    gap = "weir: gap in good: 2 missed\n"
    assert run(weir, "sub", "good", "--from", "start") == (0, value, gap)
    status, output, errors = run(weir, "sub", "bad", "--from", "start")
    assert (status, output) == (1, value)
    assert "broken" in errors and "\x1b" not in errors


def test_sub_reads_a_pipeline_with_parameters(weir):
    weir.put(
        "/pipelines/p",
        {"params": {"text": ""}, "source": {"just": 0}, "operators": [{"map": "$text"}]},
    )
    assert run(weir, "sub", "--pipeline", "p", "--param", "text=a+b&c=é")[:2] == (0, '"a+b&c=é"\n')
    status, _, errors = run(weir, "sub", "--pipeline", "q")
    assert status == 1 and "404 not_found" in errors


def test_sub_points_out_a_pipeline_with_the_subjects_name(weir):
    weir.publish("p", 1)
    arguments = ("sub", "p", "--from", "start", "--limit", 1)
    assert run(weir, *arguments) == (0, "1\n", "")
    weir.put("/pipelines/p", {"source": {"just": 0}})
    status, output, errors = run(weir, *arguments)
    assert (status, output) == (0, "1\n")
    assert "use --pipeline p" in errors


def test_sub_counts_its_limit_over_a_pattern_across_a_kill(serve, begin):
    weir = serve(port=free_port())
    weir.publish("room.a", 1)
    program = begin(weir, "sub", "room.*", "--from", "start", "--limit", 2)
    assert program.line() == '{"subject":"room.a","value":1}'
    weir.kill()
    serve(port=weir.port).publish("room.b", 2, 3)
    assert program.rest() == ['{"subject":"room.b","value":2}']
    assert program.errors().endswith("Trying again.\nweir: Connected.\n")


def test_sub_says_how_to_go_on_when_its_token_runs_out(guarded):
    last = guarded.publish("n", 1)["id"]
    brief = token({"subscribe": ["n"]}, exp=time.time() + 1.5)
    status, output, errors = run(guarded, "sub", "n", "--from", "start", WEIR_TOKEN=brief)
    assert (status, output) == (1, "1\n")
    assert errors.endswith(f"--from {last}\n")


def test_sub_ends_when_nobody_reads_it(weir):
    weir.publish("n", 1)
    script = 'set -o pipefail; "$0" sub n --from start --url "$1" | head -1'
    arguments = ["bash", "-c", script, binary(), weir.url]
    assert subprocess.check_output(arguments, env=environment(), timeout=PATIENCE_S) == b"1\n"


# weir work


def test_work_gives_each_value_as_it_is_and_through_no_shell(weir, tmp_path):
    weir.put("/groups/g", {"subject": "n"})
    values = f'"$(touch {tmp_path}/x)"\n{{"n":1.50,"n":"\\u00e9"}}\n"{"x" * 200_000}"\n'
    weir.request("POST", "/subjects/n", values.encode() + b"4 5").ok()
    assert run(weir, "work", "g", "--limit", 3, "--", "cat") == (0, values, "")
    literal = ["$HOME", "-h", "--version", "; true"]
    assert (
        run(weir, "work", "g", "--limit", 1, "--", "echo", *literal)[1] == " ".join(literal) + "\n"
    )
    group = weir.get("/groups/g")
    assert (group["acked"], group["pending"], group["waiting"]) == (4, 0, 1)
    assert list(tmp_path.iterdir()) == []


def test_work_gives_back_what_fails_and_tells_the_command_its_attempt(weir):
    weir.put("/groups/g", {"subject": "n", "attempts": 2, "backoff": {"delay": "1ms"}})
    weir.publish("n", 1)
    script = "echo $WEIR_DELIVERY_ID $WEIR_DELIVERY_ATTEMPT $WEIR_DELIVERY_SOURCE $TZ; exit 3"
    status, output, errors = run(
        weir, "work", "g", "--jobs", 2, "--limit", 2, "--", "sh", "-c", script, TZ="Asia/Tokyo"
    )
    (dead,) = weir.get("/groups/g/dead")["items"]
    assert (status, output) == (0, "".join(f"{dead['id']} {n} n Asia/Tokyo\n" for n in (1, 2)))
    assert dead["error"]["message"] == "exit status 3" and errors.count("exit status 3") == 2


def test_work_passes_on_neither_its_sockets_nor_an_ignored_sigpipe(weir):
    weir.put("/groups/g", {"subject": "n"})
    weir.publish("n", 1, 2)
    assert run(weir, "work", "g", "--limit", 1, "--", "ls", "/proc/self/fd")[1].split() == texts(
        range(4)
    )
    errors = run(weir, "work", "g", "--limit", 1, "--", "sh", "-c", "kill -PIPE $$")[2]
    assert f"signal {signal.SIGPIPE.value}" in errors


def test_work_takes_nothing_without_a_program_or_a_group(weir):
    status, _, errors = run(weir, "work", "g", "--jobs", 3, "--", "cat")
    assert status == 1 and errors.count("404 not_found") == 1
    weir.put("/groups/g", {"subject": "n"})
    weir.publish("n", 1)
    status, _, errors = run(weir, "work", "g", "--", "no-such-program")
    assert status == 1 and "no-such-program" in errors
    assert weir.get("/groups/g")["waiting"] == 1


def gated(gate):
    """A command that prints its value, and waits until the file exists or its parent is gone."""
    return ["--", "sh", "-c", 'cat; while [ ! -e "$0" ] && kill -0 $PPID; do sleep .05; done', gate]


def test_work_runs_its_jobs_at_once_extends_them_and_ends_them_before_it_stops(
    weir, begin, tmp_path
):
    weir.put("/groups/g", {"subject": "n", "ackWithin": "1s", "attempts": 1})
    weir.publish("n", *range(5))
    program = begin(weir, "work", "g", "--jobs", 3, *gated(tmp_path / "gate"))
    assert sorted(program.lines(3)) == texts(range(3))
    program.process.terminate()
    time.sleep(1.3)
    assert weir.get("/groups/g")["pending"] == 3
    (tmp_path / "gate").touch()
    assert program.rest() == []
    group = weir.get("/groups/g")
    assert (group["acked"], group["waiting"], group["dead"]) == (3, 2, 0)


def test_work_acknowledges_across_a_kill_and_runs_nothing_twice(serve, begin, tmp_path):
    weir = serve(port=free_port())
    weir.put("/groups/g", {"subject": "n"})
    weir.publish("n", 0)
    program = begin(weir, "work", "g", "--jobs", 2, *gated(tmp_path / "gate"))
    assert program.line() == "0"
    weir.kill()
    weir = serve(port=weir.port)
    eventually(lambda: weir.get("/groups/g")["pending"] == 1)
    weir.publish("n", 1)
    assert program.line() == "1"
    weir.kill()
    (tmp_path / "gate").touch()
    weir = serve(port=weir.port)
    weir.publish("n", 2)
    eventually(lambda: weir.get("/groups/g")["acked"] == 3)
    program.process.send_signal(signal.SIGINT)
    assert program.rest() == ["2"]


def test_work_times_an_outage_from_its_start_and_not_from_that_of_the_take(weir, begin):
    weir.put("/groups/g", {"subject": "n"})
    program = begin(weir, "work", "--retry-for", "1s", "g", "--", "cat")
    eventually(lambda: weir.get("/groups/g")["workers"] == 1)
    time.sleep(1.2)
    weir.kill()
    eventually(lambda: "gave up" in program.errors())
    assert "Trying again" in program.errors()


# weir apply

TOTAL = {
    "source": {"subject": "n"},
    "operators": [{"scan": {"initial": 0, "next": "$acc + ."}}],
    "share": {"connect": "always"},
}
FILE = {
    "subjects": {"n": {"retain": {"values": 50}}, "room.*": {"kind": "currentValue"}},
    "pipelines": {"total": TOTAL},
    "groups": {"g": {"pipeline": "total"}},
}


def apply(weir, file, *flags):
    return run(weir, "apply", "-", *flags, given=json.dumps(file).encode())


@pytest.mark.conformance
def test_apply_shows_what_it_changes_and_a_dry_run_changes_nothing(weir):
    created = "create subject n\ncreate subject room.*\ncreate pipeline total\ncreate group g\n"
    assert apply(weir, FILE, "--dry-run") == (0, created + "4 would change, 0 unchanged\n", "")
    assert weir.get("/definitions") == {"subjects": {}, "pipelines": {}}
    assert apply(weir, FILE) == (0, created + "4 changed, 0 unchanged\n", "")
    loaded = weir.get("/definitions")
    for same in (FILE, loaded):
        assert apply(weir, same)[1] == "0 changed, 4 unchanged\n"

    weir.publish("n", 1, 2)
    edit = {
        "subjects": {"n": {}},
        "pipelines": {"total": {**TOTAL, "operators": [*TOTAL["operators"], {"map": "-."}]}},
        "groups": {"g": {"pipeline": "total", "attempts": 3, "from": "now"}},
    }
    updated = (
        "update subject n: retain\nupdate pipeline total: operators\nupdate group g: attempts\n"
    )
    assert apply(weir, edit, "--dry-run")[1] == updated + "3 would change, 0 unchanged\n"
    assert weir.get("/definitions") == loaded
    weir.publish("n", 3)
    eventually(lambda: stored(weir, "/pipelines/total") == [1, 3, 6])
    assert apply(weir, edit)[1] == updated + "3 changed, 0 unchanged\n"
    weir.publish("n", 4)
    eventually(lambda: stored(weir, "/pipelines/total") == [1, 3, 6, -10])


@pytest.mark.conformance
def test_apply_changes_nothing_if_any_part_is_refused_and_a_dry_run_says_so(on_store):
    weir = on_store("--max-subjects", "8")
    weir.send("POST", "/definitions", FILE).ok()
    weir.publish("n", 1)
    eventually(lambda: stored(weir, "/pipelines/total") == [1])
    before = weir.get("/definitions")
    faults = {
        "at /pipelines/p/source": {"pipelines": {"p": {"source": "nevr"}}},
        "409 has_state": {"pipelines": {"total": {**TOTAL, "operators": []}}},
        "at /groups/g/subject": {"groups": {"g": {"subject": "n"}}},
        "--max-subjects": {"subjects": {f"s{n}": {} for n in range(9)}},
        "at /pipeline:": {"pipeline": {}},
    }
    for said, fault in faults.items():
        for flags in ([], ["--dry-run"]):
            status, output, errors = apply(weir, {"subjects": {"new": {}}, **fault}, *flags)
            assert (status, output) == (1, "") and said in errors
    weir.request("POST", "/definitions", b'{"groups":{},"groups":{}}').problem(
        400, "invalid_definition"
    )
    assert weir.get("/definitions") == before


def test_apply_waits_for_a_server_that_was_killed_and_what_it_loads_is_stored(
    serve, begin, tmp_path
):
    weir = serve(port=free_port())
    weir.kill()
    (tmp_path / "file.json").write_text(json.dumps(FILE, indent=1), encoding="utf-16")
    program = begin(weir, "apply", tmp_path / "file.json", "--retry-for", "1m")
    eventually(lambda: "Trying again" in program.errors())
    weir = serve(port=weir.port)
    assert program.rest()[-1] == "4 changed, 0 unchanged"
    weir.kill()
    assert apply(serve(), FILE)[1] == "0 changed, 4 unchanged\n"
