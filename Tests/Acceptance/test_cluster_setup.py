"""Starting a node: flags, credentials, TLS, tokens, `--load`, the format and the compose file."""

import contextlib
import copy
import json
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import HOST, eventually
from nats import STREAMS, Nats, is_whole, ready, three_servers
from proxy import nginx
from rigs import ADMIN, bearer, cases, command, exists, free_port, stored

pytestmark = pytest.mark.patient

DEPLOY = Path(__file__).parents[2] / "deploy"


def failure(*flags):
    result = command("serve", "--port", "0", *flags)
    assert result.returncode in (1, 2), result
    return result.stderr


@cases(
    ("flags", "reason"),
    {
        "a store too": ("--nats nats://127.0.0.1:1 --memory", "Give one of the two"),
        "the demo": ("--nats nats://127.0.0.1:1 --demo", "--demo is for a single node"),
        "no nats": ("--replicas 3", "does nothing without --nats"),
        "a wrong scheme": ("--nats http://me:secret@127.0.0.1", "nats://10.0.0.5"),
        "no credentials": ("--nats nats://127.0.0.1:1 --nats-creds none", "--nats-creds"),
        "no authorities": ("--nats nats://127.0.0.1:1 --nats-ca none", "--nats-ca"),
    },
)
def test_a_mistake_in_the_flags_is_named(flags, reason):
    message = failure(*flags.split())
    assert reason in message and "secret" not in message


def test_a_node_waits_for_nats_and_takes_any_of_its_urls(nats, start):
    nats.close()
    weir = start("--nats", f"nats://{HOST}:{free_port()},{nats.url}")
    for path in ("/readyz", "/subjects", "/subjects/s/events"):
        weir.request("GET", path).problem(503, "unavailable")
    weir.request("GET", "/healthz").ok()
    eventually(lambda: "out of reach" in weir.log())
    nats.start()
    ready(weir).publish("s", 1)


def test_there_is_one_copy_by_default(nats, node):
    node().publish("s", 1)
    assert nats.copies() == dict.fromkeys(STREAMS, 1)


def test_replicas_sets_the_number_of_copies(start, tmp_path):
    with three_servers(tmp_path) as servers:
        ready(start("--nats", servers[0].url, "--replicas", "3"), 60).publish("s", 1)
        eventually(lambda: all(is_whole(servers, stream) for stream in STREAMS))
        assert [server.copies() for server in servers] == [dict.fromkeys(STREAMS, 3)] * 3


def test_more_copies_than_servers_and_a_foreign_or_later_stream_are_refused(nats):
    assert "needs a cluster of NATS servers" in failure("--nats", nats.url, "--replicas", "3")
    for description, reason in {"mine": "not Weir's", "weir format 3 epoch 1": "format 3"}.items():
        nats.call("STREAM.DELETE.WEIR")
        nats.call("STREAM.CREATE.WEIR", {"name": "WEIR", "description": description})
        assert reason in failure("--nats", nats.url)
        assert nats.state()["messages"] == 0


def test_a_damaged_entry_stops_a_node_and_is_named(nats, node):
    node().stop()
    number = nats.request("weir.journal", b"\x00\x00\x03\x01\x01\x7f")["seq"]
    assert f"entry {number} of the journal" in failure("--nats", nats.url)


def test_a_password_gets_in_and_is_never_logged(start, tmp_path):
    with contextlib.closing(Nats(tmp_path / "nats", "--user", "weir", "--pass", "s3cret")) as nats:
        message = failure("--nats", nats.url.replace("//", "//weir:wr0ng@"))
        assert "Authorization Violation" in message and "wr0ng" not in message
        weir = ready(start("--nats", nats.url.replace("//", "//weir:s3cret@")))
        nats.close()
        eventually(lambda: "out of reach" in weir.log())
        assert "s3cret" not in weir.log()


def test_tls_checks_both_sides(start, tmp_path):
    for name in ("own", "other"):
        line = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2"
            f" -subj /CN={name} -addext subjectAltName=DNS:localhost -keyout {name}.key -out {name}"
        )
        subprocess.run(line.split(), cwd=tmp_path, capture_output=True, check=True)
    own, key, other = (str(tmp_path / name) for name in ("own", "own.key", "other"))
    flags = ("--tlsverify", "--tlscert", own, "--tlskey", key, "--tlscacert", own)
    with contextlib.closing(Nats(tmp_path / "nats", *flags)) as nats:
        url, client = f"tls://localhost:{nats.port}", ("--nats-cert", own, "--nats-key", key)
        ready(start("--nats", url, "--nats-ca", own, *client)).publish("s", 1)
        for wrong in (
            (url, "--nats-ca", other),
            (url,),
            (f"tls://{HOST}:{nats.port}", "--nats-ca", own),
        ):
            assert "cannot be used" in failure("--nats", *wrong, *client)


def test_nodes_that_make_a_token_make_the_same(nats, start):
    nodes = [start("--nats", nats.url, "--jwt-secret", "x" * 32) for _ in range(2)]
    tokens = {eventually(lambda w=w: re.search(r"admin token: (\w+)", w.log()))[1] for w in nodes}
    assert len(tokens) == 1
    nodes[1].request("GET", "/subjects", headers=bearer(tokens.pop())).ok()


def test_a_file_is_loaded_once_for_all_and_whole_or_not_at_all(nats, node, tmp_path):
    file = tmp_path / "definitions.json"
    once = {"source": {"just": 1}, "operators": [{"assign": "out"}], "share": {"connect": "always"}}
    file.write_text(json.dumps({"subjects": {"s": {}}, "pipelines": {"once": once}}))
    a, b = node("--load", str(file)), node("--load", str(file))
    eventually(lambda: exists(b, "/pipelines/once/value"))
    assert stored(b, "/subjects/out") == [1]
    file.write_text(json.dumps({"subjects": {"t": {}, "u": {"durable": False}}}))
    a.process.send_signal(signal.SIGHUP)
    eventually(lambda: "nothing was loaded" in a.log())
    assert "/subjects/u/durable" in failure("--nats", nats.url, "--load", str(file))
    assert not exists(b, "/subjects/t")


def test_the_compose_files_proxy_spreads_requests_and_gets_round_a_dead_node(node, tmp_path):
    nodes = [node("--token", ADMIN) for _ in range(3)]
    settings = (DEPLOY / "proxy.conf").read_text().replace("listen 8080", "listen @ADDRESS@")
    settings = settings.replace("8079", str(free_port()))
    for n, weir in enumerate(nodes, 1):
        assert f"  weir-{n}:" in (DEPLOY / "compose.yaml").read_text()
        settings = settings.replace(f"weir-{n}:8080", f"{HOST}:{weir.port}")
    with nginx(settings, tmp_path) as port:
        front = copy.copy(nodes[0])
        front.port, front.headers = port, bearer(ADMIN)
        stream = front.subscribe("/subjects/s/events?demand=0")
        nodes[2].kill()
        for n in range(4):
            front.publish("s", n)
            front.demand(stream, 1)
        assert stream.values(4) == [0, 1, 2, 3]
        stream.close()
