"""Running Weir: flags, variables, signals and health."""

import contextlib
import http.client
import json
import socket
import subprocess
import time

import pytest
from harness import HOST, binary, eventually
from rigs import (
    ADMIN,
    KIB,
    bearer,
    cases,
    command,
    environment,
    exists,
    expect_service,
    free_port,
    refusal,
    rest,
    stored,
)
from tokens import SECRET, token

S = "/subjects/s"


def test_each_flag_is_also_a_variable(start, tmp_path):
    file = tmp_path / "definitions.json"
    file.write_text(json.dumps({"pipelines": {"p": {"source": {"subject": "s"}}}}))
    variables = {
        "WEIR_TOKEN": ADMIN,
        "WEIR_JWT_SECRET": SECRET,
        "WEIR_LOAD": str(file),
        "WEIR_MAX_VALUE": "1KiB",
        "WEIR_HEARTBEAT": "100ms",
    }
    weir = start(env=variables)
    weir.send("POST", S, 1).problem(401, "unauthorized")
    weir.send("POST", S, 1, bearer(token({"publish": ["s"]}))).ok()
    weir.headers = bearer(ADMIN)
    weir.send("POST", S, "x" * KIB).problem(413, "too_large")
    streams = [weir.subscribe(f"{path}/events") for path in (S, "/pipelines/p")]
    eventually(lambda: all(each.poll(0.1) is None and each.comments >= 3 for each in streams))


@pytest.mark.parametrize("variable", ["PORT", "WEIR_PORT"])
def test_with_only_a_port_variable_weir_serves_loopback_from_weir_data(tmp_path, variable):
    port, out = free_port(), tmp_path / "out"
    with out.open("w") as file:
        process = subprocess.Popen(
            [binary(), "serve"], env=environment(**{variable: str(port)}), cwd=tmp_path, stdout=file
        )
    try:
        eventually(lambda: "\n" in out.read_text() or process.poll() is not None)
        assert out.read_text().startswith(f"weir listening on http://127.0.0.1:{port}\n")
        socket.create_connection((HOST, port)).close()
        assert (tmp_path / "weir-data").is_dir()
    finally:
        process.kill()
        process.wait()


def test_variables_that_platforms_set_do_not_stop_the_start(start):
    expect_service(start(env={"WEIR_NATS": "false"}))
    port = str(start().port)
    assert command("health", WEIR_PORT="tcp://127.0.0.1:1", PORT=port).returncode == 0


@pytest.mark.parametrize("operator", ["collect", "count"])
def test_sigterm_closes_streams_without_a_completion(weir, operator):
    weir.put("/pipelines/p", {"source": {"subject": "s"}, "operators": [operator]})
    paths = (f"{S}/events", "/pipelines/p/events", "/events?subject=s")
    streams = [weir.subscribe(path) for path in paths]
    assert weir.stop() == 0
    assert [rest(stream) for stream in streams] == [[], [], []]


@pytest.mark.parametrize("store", ["memory", "sqlite"])
def test_sigterm_answers_a_request_that_was_accepted(weir, serve, store):
    weir.publish("s", 0)
    stream = weir.subscribe(f"{S}/events")
    headers = {"Content-Length": 1, "Expect": "100-continue"}
    client = weir.connection().send("POST", S, headers=headers)
    assert client.reply().status == 100
    weir.process.terminate()
    stream.poll(0.3)  # long enough for the signal to arrive
    client.socket.sendall(b"1")
    reply = client.reply()
    assert weir.process.wait(10) == 0
    if reply.status == 200:
        assert reply.json["count"] == 1
        if store == "sqlite":
            assert stored(serve(), S) == [0, 1]
    else:
        reply.problem(503, "unavailable")


def test_sigterm_exits_within_five_seconds_whatever_clients_do(weir):
    weir.subscribe(f"{S}/events", receive_buffer=4096)
    weir.publish("s", *["x" * (64 * KIB)] * 128)
    weir.connection()
    weir.connection().send("POST", "/subjects/t", headers={"Content-Length": 100})
    upload = weir.connection().upload("/subjects/t/stream")
    upload.chunk(b"1\n")
    eventually(lambda: exists(weir, "/subjects/t/value"))
    began = time.monotonic()
    assert weir.stop() == 0
    assert time.monotonic() - began < 5 + 1


SERVE_FLAGS = """--host --port --threads --data --memory --sync --linger --heartbeat --load --log
--token --jwt-secret --anonymous --open --cors --nats --replicas --demo --allow-outbound
--max-value --max-body --max-subjects --max-memory --max-disk"""


@cases(
    ("arguments", "words"),
    {
        "weir": ((), "serve test token health --version"),
        "token": (("token",), "--publish --complete --subscribe --pipelines --claim --ttl"),
        "serve": (("serve",), SERVE_FLAGS),
    },
)
def test_help_names_the_commands_and_flags(arguments, words):
    result = command(*arguments, "--help", WEIR_PORT="0")
    assert result.returncode == 0
    assert [word for word in words.split() if word not in result.stdout] == []


@pytest.mark.parametrize(
    "flags",
    [
        "--prot 8080",
        "--port http",
        "--port 70000",
        "--threads -1",
        "--max-value lots",
        "--max-memory 512",
        "--host 127.0.0.1:80",
        "--linger soon",
        "--sync never",
        "--log xml",
        "--anonymous everything",
        "--nats nats://localhost",
        "--data somewhere",
        "--token",
    ],
)
def test_a_bad_flag_stops_the_start_and_is_named(flags):
    port = [] if "--port" in flags else ["--port", "0"]
    assert flags.split()[0] in refusal("--memory", *port, *flags.split())


def test_a_port_in_use_stops_the_start_and_is_named(weir):
    assert str(weir.port) in refusal("--memory", "--port", str(weir.port))
    expect_service(weir)


def test_a_restart_can_use_the_same_port_at_once(start):
    first = start()
    first.subscribe(f"{S}/events")
    first.stop()
    expect_service(start(port=first.port))


def test_weir_health_says_whether_the_local_server_is_ready(start):
    weir = start("--token", ADMIN)
    variables = {"PORT": str(weir.port), "WEIR_PORT": str(weir.port)}
    assert command("health", **variables).returncode == 0
    weir.stop()
    assert 0 < command("health", **variables).returncode < 128


def has_ipv6_loopback():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.skipif(not has_ipv6_loopback(), reason="this machine has no IPv6")
@pytest.mark.parametrize("host", ["::1", "[::1]"])
def test_the_host_may_be_ipv6(start, host):
    weir = start("--host", host)
    assert weir.log().startswith(f"weir listening on http://[::1]:{weir.port}\n")
    with contextlib.closing(http.client.HTTPConnection("::1", weir.port, timeout=10)) as client:
        client.request("POST", S, b"1")
        assert client.getresponse().status == 200
    assert command("health", WEIR_HOST=host, WEIR_PORT=str(weir.port)).returncode == 0


def test_the_catalogue_and_the_schema_need_no_token(start):
    weir = start("--token", ADMIN)
    assert {"subject", "debounce"} <= {item["name"] for item in weir.get("/operators")["items"]}
    assert weir.get("/schema.json")["anyOf"] == [
        {"required": ["source"]},
        {"required": ["operators"]},
    ]
