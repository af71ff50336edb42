"""Starting a node: flags, credentials, permissions, TLS, `--load`, the format, the compose file."""

import contextlib
import copy
import json
import os
import re
import shlex
import signal
import socket
import ssl
import subprocess
import threading
import time
from pathlib import Path
from urllib.parse import quote

import pytest
from calls import run
from harness import HOST, PATIENCE_S, Weir, eventually
from mocks import is_open
from nats import (
    STREAMS,
    Nats,
    await_cluster,
    is_whole,
    ready,
    recent_program,
    signed_in,
    three_servers,
)
from proxy import nginx
from rigs import ADMIN, KIB, bearer, cases, command, environment, exists, free_port, noise, stored
from test_cluster import grow_until_trimmed
from test_cluster_copies import WRONG_STAMP
from test_docs import blocks

pytestmark = pytest.mark.patient

DEPLOY = Path(__file__).parents[2] / "deploy"
(PERMISSIONS,) = blocks("cluster.md", "conf")
MANUALS_USER = "weir:change-me"


def make_certificate(path: Path) -> None:
    """It is for localhost and signs itself. Its key goes in `PATH.key`."""
    line = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2 -subj"
        f" /CN={path.name} -addext subjectAltName=DNS:localhost -keyout {path.name}.key"
        f" -out {path.name}"
    )
    subprocess.run(line.split(), cwd=path.parent, capture_output=True, check=True)


def sockets(weir: Weir) -> set[str]:
    """The inodes of the process's sockets."""
    links = (each.resolve().name for each in Path(f"/proc/{weir.process.pid}/fd").iterdir())
    return {link for link in links if link.startswith("socket:")}


def cause_flow_control(weir: Weir) -> None:
    """JetStream asks for a reply after about a megabyte, and waits for it after two."""
    weir.put("/subjects/large", {"retain": {"values": 1}})
    for _ in range(12):
        weir.publish("large", noise(256 * KIB))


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
        "a bare comma": ("--nats nats://127.0.0.1:secret,x@127.0.0.1:1", "percent-encoded"),
        "a bare slash": ("--nats nats://me:secret/x@127.0.0.1:1", "percent-encoded"),
        "no credentials": ("--nats nats://127.0.0.1:1 --nats-creds none", "--nats-creds"),
        "no authorities": ("--nats nats://127.0.0.1:1 --nats-ca none", "--nats-ca"),
    },
)
def test_a_mistake_in_the_flags_is_named(flags, reason):
    message = failure(*flags.split())
    assert reason in message and "secret" not in message


@cases(("version", "is_taken"), {"old": ("2.9.10", False), "recent": ("2.10.0", True)})
def test_the_installed_nats_server_is_tested_with_if_it_is_recent(tmp_path, version, is_taken):
    recent_program()  # so that the script has nothing left to download
    installed = tmp_path / "nats-server"
    installed.write_text(f"#!/bin/sh\necho 'nats-server: v{version}'\n")
    installed.chmod(0o755)
    folders = f"{tmp_path}:{os.environ['PATH']}"
    script = DEPLOY.parent / "scripts/find-nats-server"
    found = subprocess.check_output([script], env=environment(PATH=folders), text=True)
    assert (found == f"{installed}\n") == is_taken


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


@cases(
    ("password", "written"),
    {
        "the manual's": ("p/w,x", "p%2Fw%2Cx"),
        "decoded only once": ("pw%41", "pw%2541"),
        "awkward": ('p@w: "é\\\t+', "p%40w%3a%20%22%C3%A9%5C%09+"),
        "not encoded": ("p@w:é+", "p@w:é+"),
        "a stray percent sign": ("50%off", "50%off"),
        "a stray one beside an escape": ("pw%41%", "pw%41%"),
        "an escape that is no text": ("pw%ab", "pw%ab"),
    },
)
def test_a_password_may_be_percent_encoded(start, tmp_path, password, written):
    with contextlib.closing(Nats(tmp_path / "nats", "--user", "weir", "--pass", password)) as nats:
        weir = ready(start("--nats", signed_in(nats, f"weir:{written}")))
        weir.publish("s", 1)
        assert stored(weir, "/subjects/s") == [1]
    eventually(lambda: "out of reach" in weir.log())
    assert password not in weir.log() and written not in weir.log()


@cases(
    "settings", {"user": {"user": "me:@/you", "password": "p,w%"}, "token": {"token": "t:o,k/%41"}}
)
def test_each_of_several_urls_has_its_own_encoded_secrets(nats_with, start, settings):
    nats = nats_with(f"authorization {json.dumps(settings)}")
    secrets = ":".join(quote(each, safe="") for each in settings.values())
    others = [f"nats://other:n%2Fo@{HOST}:{free_port()}" for _ in range(2)]
    weir = ready(start("--nats", ",".join([others[0], signed_in(nats, secrets), others[1]])))
    nats.close()
    eventually(lambda: "out of reach" in weir.log())
    for secret in (secrets, *settings.values(), "n%2Fo", "n/o"):
        assert secret not in weir.log()


def test_a_secret_that_a_comma_splits_into_two_urls_is_not_logged(nats, start):
    first_half = f"{HOST}:{nats.port}"
    weir = ready(start("--nats", f"nats://{first_half},rest@localhost:{nats.port}"))
    nats.close()
    eventually(lambda: "out of reach" in weir.log())
    assert first_half not in weir.log() and "rest" not in weir.log()


@pytest.mark.parametrize("copies", [1, 3])
def test_the_manuals_permissions_are_enough(start, tmp_path, copies):
    file = tmp_path / "nats.conf"
    # The test itself looks into NATS without signing in.
    file.write_text(f"{PERMISSIONS}no_auth_user: weir\n")
    with contextlib.ExitStack() as stack:
        if copies == 1:
            alone = Nats(tmp_path / "nats", "-c", str(file))
            servers = [stack.enter_context(contextlib.closing(alone))]
        else:
            servers = stack.enter_context(three_servers(tmp_path, "-c", str(file)))
        urls = ",".join(signed_in(each, MANUALS_USER) for each in servers)

        def join(replicas):
            flags = ("--nats", urls, "--replicas", str(replicas), "--snapshot-every", "64KiB")
            return ready(start(*flags), 60)

        a, b = join(1), join(copies)
        stream = a.subscribe("/subjects/s/events?demand=0")
        b.publish("s", 1)
        b.demand(stream, 1)
        assert stream.values(1) == [1]
        cause_flow_control(a)
        grow_until_trimmed(a, servers[0], servers[0].state()["last_seq"])
        late = join(copies)
        assert stored(late, "/subjects/s") == [1]
        assert not any("permission" in each.log() for each in (a, b, late))
        assert not any("Violation" in (each.folder / "log").read_text() for each in servers)


@cases(
    ("grant", "missing"),
    {
        "the journal": ('"weir.journal"', "publish to weir.journal"),
        "the API": ('"$JS.API.STREAM.INFO.*"', "publish to $JS.API.STREAM.INFO.WEIR"),
        "questions": ('"weir.question", ', "subscribe to weir.question"),
        "replies": (', "_INBOX.>"', "subscribe to _INBOX.>"),
    },
)
def test_a_missing_permission_is_named_once(nats_with, start, grant, missing):
    nats = nats_with(PERMISSIONS.replace(grant, ""))
    weir = start("--nats", signed_in(nats, MANUALS_USER))
    line = f"the NATS user lacks the permission to {missing}\n"
    eventually(lambda: line in weir.log())
    # On reconnecting, the node tries all of it again.
    nats.close()
    nats.start()
    eventually(lambda: "Violation" in (nats.folder / "log").read_text())
    time.sleep(0.3)
    assert weir.log().count(line) == 1 and "change-me" not in weir.log()


def test_subjects_that_are_new_each_time_are_named_once_by_their_wildcard(nats_with, start):
    nats = nats_with(PERMISSIONS.replace('"$JS.FC.>"', ""))
    weir = ready(start("--nats", signed_in(nats, MANUALS_USER)))

    def has_been_refused_two_subjects():
        weir.send("POST", "/subjects/large", noise(256 * KIB))
        return len(set(re.findall(r"\$JS\.FC\.\S+", (nats.folder / "log").read_text()))) > 1

    eventually(has_been_refused_two_subjects, 60)
    time.sleep(0.3)
    assert re.findall("lacks the permission to (.*)", weir.log()) == ["publish to $JS.FC.>"]


def test_tls_names_the_server_if_libnats_can(start, tmp_path):
    make_certificate(tmp_path / "own")
    context, names = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    context.load_cert_chain(tmp_path / "own", tmp_path / "own.key")
    context.sni_callback = lambda _socket, name, _context: names.append(name)
    with socket.create_server((HOST, 0)) as listener:
        listener.settimeout(PATIENCE_S)
        url = f"tls://localhost:{listener.getsockname()[1]}"
        start("--nats", url, "--nats-ca", str(tmp_path / "own"))
        plain, _ = listener.accept()
        plain.settimeout(PATIENCE_S)
        plain.sendall(b'INFO {"tls_required":true,"proto":1}\r\n')
        with context.wrap_socket(plain, server_side=True) as secure, secure.makefile() as lines:
            libnats = json.loads(lines.readline().removeprefix("CONNECT"))["version"]
    can = [int(number) for number in libnats.split(".")[:2]] >= [3, 9]
    assert names == ["localhost" if can else None]


def test_tls_checks_both_sides(start, tmp_path):
    for name in ("own", "other"):
        make_certificate(tmp_path / name)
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


def test_a_node_that_starts_again_ends_all_its_connections(nats, start, remote):
    done = threading.Event()
    remote.routes["/"] = lambda call: (call.events(b"data: 1\n\n"), done.wait(60))
    weir = ready(start("--nats", nats.url, "--allow-outbound", remote.address, port=free_port()))
    with contextlib.ExitStack() as stack:
        stack.callback(done.set)
        client = stack.enter_context(weir.connect())
        run(weir, {"sse": {"url": f"{remote.url}/"}}).values(1)
        before = sockets(weir)
        assert is_open(client) and is_open(remote.calls[0].connection)
        nats.request("weir.journal", WRONG_STAMP)
        eventually(lambda: weir.log().count("weir listening") == 2)
        eventually(lambda: not is_open(client) and not is_open(remote.calls[0].connection))
        assert not before & sockets(weir)
    ready(weir).publish("s", 1)


def test_the_compose_files_nats_servers_form_a_cluster_that_syncs_every_write(start, tmp_path):
    compose = (DEPLOY / "compose.yaml").read_text()
    assert int(re.search(r"image: nats:2\.(\d+)-", compose)[1]) >= 10
    source, target = re.search(r"&nats-conf (\S+):(\S+):ro", compose).groups()
    line = re.search(r"exec nats-server (.*?)\n\n", compose, re.DOTALL)[1]
    line = line.replace(target, shlex.quote(str(DEPLOY / source)))
    routes = {f"nats-{n}": f"{HOST}:{free_port()}" for n in (1, 2, 3)}
    for name, route in routes.items():
        assert re.search(rf"^  {name}: .*\*nats-conf", compose, re.MULTILINE)
        line = line.replace(f"{name}:6222", route)
    with contextlib.ExitStack() as stack:
        servers = []
        for name, route in routes.items():
            changes = {"/data": str(tmp_path / name), "$$HOSTNAME": name}
            changes["nats://0.0.0.0:6222"] = f"nats://{route}"
            flags = [changes.get(word, word) for word in shlex.split(line)]
            server = Nats(tmp_path / name, *flags, executable=recent_program())
            servers.append(stack.enter_context(contextlib.closing(server)))
        await_cluster(servers)
        urls = ",".join(each.url for each in servers)
        ready(start("--nats", urls, "--replicas", "3"), 60).publish("s", 1)
        assert all(server.report()["config"]["sync_always"] for server in servers)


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
