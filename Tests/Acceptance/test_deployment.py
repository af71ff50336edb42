"""The settings in docs/deployment.md work, with only their paths, ports and secrets changed."""

import contextlib
import http.client
import json
import os
import re
import shlex
import ssl
import subprocess
import textwrap
import time
from pathlib import Path

import pytest
from harness import HOST, PATIENCE_S, binary, eventually
from mocks import Remote
from proxy import caddy, nginx, running
from rigs import ADMIN, MIB, bearer, environment, free_port, stored

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/deployment.md").read_text()
NAME = "weir.example.com"  # never looked up: curl is told that it is loopback
EVENT_STREAM = ("-H", "Accept: text/event-stream")
CURL_BROKEN_OFF = {"1.1": 18, "2": 92}  # its exit status, for each version of HTTP


def changed(text, changes):
    """The text with each of these parts replaced."""
    for old, new in changes.items():
        assert old in text, f"the settings have no {old}"
        text = text.replace(old, str(new))
    return text


def block(language, changes):
    """The page's one block in that language, with those changes."""
    (text,) = re.findall(rf"^ *```{language}\n(.*?)^ *```$", PAGE, re.MULTILINE | re.DOTALL)
    return changed(textwrap.dedent(text), changes)


# Proxies


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """A folder with a self-signed certificate."""
    folder = tmp_path_factory.mktemp("keys")
    line = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2"
        f" -subj /CN={NAME} -addext subjectAltName=DNS:{NAME},DNS:localhost"
        " -keyout key.pem -out cert.pem"
    )
    subprocess.run(line.split(), cwd=folder, capture_output=True, check=True)
    return folder


def nginx_settings(weir, keys, folder):
    changes = {
        ":8079": f":{free_port()}",
        "listen 443": "listen @ADDRESS@",
        "127.0.0.1:8080": f"{HOST}:{weir.port}",
        "/etc/ssl/weir": keys,
        "/var/log/nginx": folder,
    }
    return block("nginx", changes)


def caddyfile(weir, keys, name=NAME):
    changes = {
        ":8079": f":{free_port()}",
        NAME: f"{name}:@PORT@",
        "127.0.0.1:8080": f"{HOST}:{weir.port}",
        "/etc/ssl/weir": keys,
    }
    return block("caddyfile", changes)


def compose_settings(weir):
    """The one server stands for all three nodes, so that they are down together."""
    changes = {":8079": f":{free_port()}", "listen 8080": "listen @ADDRESS@"}
    nodes = {f"weir-{n}:8080": f"{HOST}:{weir.port}" for n in (1, 2, 3)}
    return changed((ROOT / "deploy/proxy.conf").read_text(), changes | nodes)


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
    front.begin(f"/subjects/s/events?access_token={ADMIN}", *EVENT_STREAM, *headers).wait()
    assert front.request(f"/subjects/last?access_token={ADMIN}", *headers)[0] == 502

    paths = ["/subjects/s/events", "/subscriptions/", "/subjects/last"]
    eventually(lambda: all(path in front.logs() for path in paths))
    assert ADMIN not in front.logs()
    assert subscription not in front.logs()


# While Weir is down


@pytest.mark.parametrize("version", ["2", "1.1"])
def test_an_event_stream_is_told_to_retry_while_weir_is_down(weir, front, version):
    weir.kill()
    options = [f"--http{version}", "--include", "-H", "Origin: https://app.example"]
    reply = front.begin("/subjects/s/events", *EVENT_STREAM, *options).communicate()[0].decode()
    head, _, body = reply.partition("\r\n\r\n")
    assert body == f"retry: 2000\n\n{version} 200"  # curl adds the last line
    assert set(head.lower().split("\r\n")) >= {
        "content-type: text/event-stream",
        "cache-control: no-store",
        "access-control-allow-origin: https://app.example",
        "access-control-allow-credentials: true",
    }


def test_other_requests_get_a_502_while_weir_is_down(weir, front):
    weir.kill()
    assert front.request("/subjects/s/value")[0] == 502
    assert front.request("/subjects/s/events?format=ndjson")[0] == 502
    assert front.request("/subjects/s", *EVENT_STREAM, body=b"1")[0] == 502


def test_weirs_own_refusal_of_an_event_stream_passes(front):
    assert front.request("/subjects/s/events", *EVENT_STREAM)[0] == 401


@pytest.mark.parametrize("version", ["2", "1.1"])
def test_the_retry_ends_as_a_stream_does_when_weir_dies(weir, front_of, request, version):
    """Both break off, except behind a Caddy that is too old to pass a break on."""
    front = front_of(weir)
    stream = (f"/subjects/s/events?access_token={ADMIN}", f"--http{version}", *EVENT_STREAM)
    interrupted = front.begin(*stream)
    next_data(interrupted)
    weir.kill()
    status = front.begin(*stream).wait()
    assert status == interrupted.wait()
    if request.node.callspec.params["front_of"] == "nginx":
        assert status == CURL_BROKEN_OFF[version]


LISTEN = """urls => {
  window.streams = {};
  for (const [proxy, url] of Object.entries(urls)) {
    const stream = streams[proxy] = {source: new EventSource(url), values: [], errors: 0};
    stream.source.onmessage = event => stream.values.push(JSON.parse(event.data));
    stream.source.onerror = () => stream.errors++;
  }
}"""
EACH_STREAM = (
    "Object.fromEntries(Object.entries(streams).map(([proxy, stream]) => [proxy, stream.%s]))"
)


@pytest.mark.patient
@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_an_event_source_outlives_a_restart_behind_each_proxy(serve, browser, keys, tmp_path):
    """All the proxies share one restart, to save time. The page is of another origin."""
    weir = serve("--open", port=free_port())
    folders = {name: tmp_path / name for name in ("nginx", "caddy", "compose")}
    for folder in folders.values():
        folder.mkdir()
    with (
        nginx(nginx_settings(weir, keys, folders["nginx"]), folders["nginx"]) as nginx_port,
        caddy(caddyfile(weir, keys, "localhost"), folders["caddy"]) as caddy_port,
        nginx(compose_settings(weir), folders["compose"]) as compose_port,
        Remote() as site,
        browser.new_context(ignore_https_errors=True) as context,
    ):
        site.routes["/"] = lambda call: call.answer(200, b"<p>", Content_Type="text/html")
        page = context.new_page()
        page.goto(site.url)
        origins = {
            "nginx": f"https://localhost:{nginx_port}",
            "caddy": f"https://localhost:{caddy_port}",
            "compose": f"http://localhost:{compose_port}",
        }
        page.evaluate(LISTEN, {name: f"{url}/subjects/s/events" for name, url in origins.items()})

        def each(member):
            return page.evaluate(EACH_STREAM % member)

        def expect_values(values):
            def have_arrived():
                assert 2 not in each("source.readyState").values(), "an EventSource has given up"
                return all(len(got) >= len(values) for got in each("values").values())

            # nginx leaves a node of several alone for ten seconds after it has failed.
            eventually(have_arrived, 10 + PATIENCE_S)
            assert each("values") == dict.fromkeys(origins, values)

        eventually(lambda: set(each("source.readyState").values()) == {1})
        weir.publish("s", 0, 1)
        expect_values([0, 1])

        assert weir.stop() == 0
        restart_time = time.monotonic() + 5
        # These are stored while no subscriber can be connected.
        unreachable = serve()
        unreachable.publish("s", 2, 3)
        assert unreachable.stop() == 0
        # The first error is the stream's end, and the second comes of the proxy's own answer.
        eventually(lambda: min(each("errors").values()) >= 2)
        time.sleep(max(0, restart_time - time.monotonic()))

        serve("--open", port=weir.port).publish("s", 4)
        expect_values([0, 1, 2, 3, 4])


# systemd


@pytest.fixture
def unit(tmp_path):
    """The unit's file, beside those that it names."""
    secrets = {"ADMIN_TOKEN": ADMIN, "SIGNING_SECRET": "0123456789abcdef" * 4}
    (tmp_path / "environment").write_text(block("sh", secrets))
    (tmp_path / "definitions.json").write_text("{}")
    paths = {"@PREFIX@/bin/weir": binary(), "/etc/weir": tmp_path, "/var/lib": tmp_path}
    template = (ROOT / "packaging/weir.service.in").read_text()
    (tmp_path / "weir.service").write_text(changed(template, paths))
    return tmp_path / "weir.service"


def settings(path):
    return dict(re.findall(r"^(\w+)=(.*)$", path.read_text(), re.MULTILINE))


@pytest.mark.parametrize("is_alone", [False, True])
def test_systemd_finds_no_fault_in_the_unit(unit, is_alone):
    if is_alone:
        unit.write_text(f"{unit.read_text()}\n{block('ini', {})}")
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


# Weir alone


def test_the_trial_certificate_serves_curl(tmp_path):
    port, log = free_port(), tmp_path / "weir.log"
    script = block("shell", {"weir serve": f"exec {binary()} serve"})
    with running(["sh", "-ec", script], log, cwd=tmp_path, env=environment(PORT=str(port))):
        eventually(lambda: "listening on https://" in log.read_text())
        curl = ["curl", "-qsf", "--cacert", "cert.pem", f"https://localhost:{port}/healthz"]
        subprocess.run(curl, cwd=tmp_path, env=environment(), capture_output=True, check=True)


def test_the_hook_renews_the_certificate(unit, authority, tmp_path):
    port, log = free_port(), tmp_path / "weir.log"
    addition = block("ini", {"/etc/weir": tmp_path, "::": HOST, "443": port})
    variables = environment(**dict(re.findall(r"(WEIR_\w+)=(\S+)", addition)))
    hook = block("bash", {"/etc/weir": tmp_path, "weir-tls": os.getgid()})

    def renew(name, systemctl):
        files = authority.issue(tmp_path / name, name)
        files.chain.rename(tmp_path / "fullchain.pem")
        files.key.rename(tmp_path / "privkey.pem")
        script = f"systemctl() {{ {systemctl}; }}\n{hook}"
        subprocess.run(["sh", "-c", script], env=environment(RENEWED_LINEAGE=tmp_path), check=True)
        certificate = (tmp_path / "fullchain.pem").read_text()
        return lambda: certificate.startswith(ssl.get_server_certificate((HOST, port)))

    is_served = renew("first", "true")
    with running(shlex.split(settings(unit)["ExecStart"]), log, cwd="/", env=variables) as weir:
        eventually(lambda: "listening on https://" in log.read_text())
        assert is_served()
        eventually(renew("second", f"MAINPID={weir.pid} {settings(unit)['ExecReload']}"))
