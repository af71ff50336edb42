"""The settings in docs/deployment.md work, with only their paths, ports and secrets changed."""

import contextlib
import http.client
import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from harness import HOST, PATIENCE_S, binary, eventually
from proxy import caddy, nginx, running
from rigs import ADMIN, MIB, bearer, environment, free_port, stored

PAGE = (Path(__file__).resolve().parents[2] / "docs/deployment.md").read_text()
NAME = "weir.example.com"  # never looked up: curl is told that it is loopback


def block(language, changes):
    """The page's one block in that language, with each of these texts replaced."""
    (text,) = re.findall(rf"^```{language}\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)
    for old, new in changes.items():
        assert old in text, f"the {language} block has no {old}"
        text = text.replace(old, str(new))
    return text


# Proxies


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """A folder with a self-signed certificate."""
    folder = tmp_path_factory.mktemp("keys")
    line = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2"
        f" -subj /CN={NAME} -addext subjectAltName=DNS:{NAME} -keyout key.pem -out cert.pem"
    )
    subprocess.run(line.split(), cwd=folder, capture_output=True, check=True)
    return folder


def nginx_settings(weir, keys, folder):
    changes = {
        "listen 443": "listen @ADDRESS@",
        "127.0.0.1:8080": f"{HOST}:{weir.port}",
        "/etc/ssl/weir": keys,
        "/var/log/nginx": folder,
    }
    return block("nginx", changes)


def caddyfile(weir, keys):
    changes = {NAME: f"{NAME}:@PORT@", "127.0.0.1:8080": f"{HOST}:{weir.port}"}
    return block("caddyfile", {**changes, "/etc/ssl/weir": keys})


class Front:
    """A proxy as curl sees it, over TLS and HTTP/2."""

    def __init__(self, port, keys, folder, cleanup):
        self.url = f"https://{NAME}:{port}"
        self._folder, self._cleanup = folder, cleanup
        self._curl = ["curl", "-q", "-sSN", "--http2", "--cacert", str(keys / "cert.pem")]
        self._curl += ["--resolve", f"{NAME}:{port}:{HOST}", "--max-time", str(PATIENCE_S)]
        self._curl += ["--write-out", r"\n%{http_version} %{http_code}"]

    def begin(self, path, *options):
        curl = subprocess.Popen(
            [*self._curl, *options, self.url + path],
            env=environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self._cleanup.enter_context(curl)
        self._cleanup.callback(curl.kill)
        return curl

    def request(self, path, *options, body=None):
        if body is not None:
            options = (*options, "--data-binary", "@-")
        return outcome(self.begin(path, *options), body)

    def logs(self):
        return "".join(path.read_text() for path in self._folder.glob("*.log"))


def outcome(curl, body=None, version="2"):
    """Ends curl's input, and returns the status and the rest of the reply."""
    text, _, summary = curl.communicate(body)[0].decode().rpartition("\n")
    assert (curl.returncode, summary.split()[0]) == (0, version), (summary, text)
    return int(summary.split()[1]), text


def next_data(curl):
    for line in curl.stdout:
        if line.startswith(b"data: "):
            return json.loads(line[6:])
    raise AssertionError("the proxy held the event back, or ended the stream")


@pytest.fixture(params=["nginx", "caddy"])
def front_of(request, keys, tmp_path):
    with contextlib.ExitStack() as cleanup:

        def put_in_front(weir):
            if request.param == "nginx":
                proxy = nginx(nginx_settings(weir, keys, tmp_path), tmp_path)
            else:
                proxy = caddy(caddyfile(weir, keys), tmp_path)
            return Front(cleanup.enter_context(proxy), keys, tmp_path, cleanup)

        yield put_in_front


@pytest.fixture
def weir(start):
    weir = start("--token", ADMIN)
    weir.headers = bearer(ADMIN)
    return weir


@pytest.fixture
def front(front_of, weir):
    return front_of(weir)


def test_events_pass_one_by_one(weir, front):
    curl = front.begin(f"/subjects/s/events?access_token={ADMIN}&limit=3")
    assert next_data(curl)["demand"] == "unlimited"
    for n in range(3):
        weir.publish("s", n)
        assert next_data(curl) == n
    assert next_data(curl) == {"status": "finished"}
    assert outcome(curl)[0] == 200


@pytest.mark.parametrize("version", ["2", "1.1"])
def test_an_endless_upload_passes_line_by_line(weir, front, version):
    stream = weir.subscribe("/subjects/s/events")
    # With `-T .`, curl goes on with the connection while its input is silent.
    curl = front.begin(f"/subjects/s/stream?access_token={ADMIN}", f"--http{version}", "-T", ".")
    for n in range(3):
        curl.stdin.write(b"%d\n" % n)
        assert stream.values(1) == [n]
    status, reply = outcome(curl, version=version)
    assert (status, json.loads(reply)["count"]) == (200, 3)


def test_a_large_body_passes(weir, front):
    values = [letter * (MIB // 2) for letter in "abcd"]
    body = "\n".join(map(json.dumps, values)).encode()
    assert front.request("/subjects/s", "--oauth2-bearer", ADMIN, body=body)[0] == 200
    assert stored(weir, "/subjects/s") == values


def test_a_page_of_the_proxys_origin_is_weirs_own(front):
    path = f"/subjects/s?access_token={ADMIN}"
    assert front.request(path, "-H", f"Origin: {front.url}", body=b"1")[0] == 200
    assert front.request(path, "-H", "Origin: https://other.example", body=b"1")[0] == 403


def test_a_weir_without_a_token_refuses_the_proxys_clients(start, front_of):
    assert front_of(start()).request("/subjects")[0] == 403


def test_no_token_or_subscription_id_is_logged(weir, front):
    curl = front.begin(f"/subjects/s/events?access_token={ADMIN}&demand=0")
    subscription = next_data(curl)["id"]
    demand = f"/subscriptions/{subscription}/demand"
    headers = ["--oauth2-bearer", ADMIN, "--referer", f"{front.url}/?access_token={ADMIN}"]
    assert front.request(demand, *headers, body=b"1")[0] == 200

    # A stream that breaks off, and a Weir that is down, go to the proxy's log of errors.
    weir.kill()
    curl.wait()
    assert front.request(demand, *headers, body=b"1")[0] == 502
    assert front.request(f"/subjects/last?access_token={ADMIN}", *headers)[0] == 502

    paths = ["/subjects/s/events", "/subscriptions/", "/subjects/last"]
    eventually(lambda: all(path in front.logs() for path in paths))
    assert ADMIN not in front.logs()
    assert subscription not in front.logs()


# systemd


@pytest.fixture
def unit(tmp_path):
    """The unit's file, beside those that it names."""
    secrets = {"ADMIN_TOKEN": ADMIN, "SIGNING_SECRET": "0123456789abcdef" * 4}
    (tmp_path / "environment").write_text(block("sh", secrets))
    (tmp_path / "definitions.json").write_text("{}")
    paths = {"/usr/local/bin/weir": binary(), "/etc/weir": tmp_path, "/var/lib": tmp_path}
    (tmp_path / "weir.service").write_text(block("ini", paths))
    return tmp_path / "weir.service"


def settings(path):
    return dict(re.findall(r"^(\w+)=(.*)$", path.read_text(), re.MULTILINE))


def test_systemd_finds_no_fault_in_the_unit(unit):
    result = subprocess.run(
        ["systemd-analyze", "verify", "--recursive-errors=no", str(unit)],
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0 and unit.name not in result.stderr, result.stderr


def test_the_units_commands_start_reload_and_stop_weir(unit, tmp_path):
    service, port, log = settings(unit), free_port(), tmp_path / "weir.log"
    variables = environment(**settings(Path(service["EnvironmentFile"])), PORT=str(port))
    (tmp_path / service["StateDirectory"]).mkdir()

    def status(path, headers):
        with contextlib.closing(http.client.HTTPConnection(HOST, port, PATIENCE_S)) as client:
            client.request("GET", path, headers=headers)
            return client.getresponse().status

    with running(shlex.split(service["ExecStart"]), log, cwd="/", env=variables) as weir:
        eventually(lambda: "listening" in log.read_text() or weir.poll() is not None)
        assert weir.poll() is None, log.read_text()
        assert status("/subjects/s", {}) == 401
        assert status("/subjects/s", bearer(ADMIN)) == 404

        (tmp_path / "definitions.json").write_text('{"subjects": {"s": {}}}')
        reload = shlex.split(service["ExecReload"])
        subprocess.run(reload, env={"MAINPID": str(weir.pid)}, check=True)
        eventually(lambda: status("/subjects/s", bearer(ADMIN)) == 200)

        weir.terminate()
        assert weir.wait(int(service["TimeoutStopSec"])) == 0
    assert (tmp_path / service["StateDirectory"] / "weir.db").exists()
