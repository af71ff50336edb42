"""TLS: certificates, their renewal, handshakes, and HTTP/1.1 through it."""

import contextlib
import signal
import socket
import ssl
import subprocess
import time

import pytest
from always import metric
from certificates import RSA
from harness import HOST, PATIENCE_S, Connection, Stream, eventually, readable
from http2 import Http2Weir
from rigs import ADMIN, MIB, bearer, cases, command, exists, noise, refusal

pytestmark = pytest.mark.patient


@pytest.fixture
def protocol():
    return "http2"


@pytest.fixture(scope="module")
def server(authority):
    flags = ("--header-timeout", "1s", "--heartbeat", "1s")
    with contextlib.closing(Http2Weir(*flags, authority=authority)) as weir:
        yield weir


@pytest.fixture
def files(authority, tmp_path):
    return authority.issue(tmp_path / "site", "first")


def handshake(weir, context):
    return context.wrap_socket(weir.connect(), server_hostname=HOST)


def common_name(weir, authority):
    with handshake(weir, authority.client()) as sock:
        return sock.getpeercert()["subject"][0][0][1]


# Handshakes


@pytest.mark.parametrize("version", ["TLSv1_2", "TLSv1_3"])
@pytest.mark.parametrize("offer", [(), ("http/1.1",)], ids=["no ALPN", "http/1.1"])
def test_http_1_1_goes_through_tls(server, authority, version, offer):
    context = authority.client(*offer)
    context.minimum_version = context.maximum_version = ssl.TLSVersion[version]
    path, large = f"/subjects/{version}{len(offer)}", noise(MIB // 2)
    with handshake(server, context) as listener, handshake(server, context) as publisher:
        listener.sendall(f"GET {path}/events HTTP/1.1\r\nHost: {HOST}\r\n\r\n".encode())
        stream = Stream(listener)
        stream.control("subscription")
        connection = Connection(publisher, {"Host": HOST})
        for body in (b"1", f'"{large}"'.encode()):
            connection.send("POST", path, body).reply().ok()
        assert stream.values(2) == [1, large]
        connection.send("POST", f"{path}/finish").reply().ok()
        assert (stream.completion(), stream.cut_short) == ("finished", False)
        connection.close()


@cases(
    "options",
    {
        "TLS 1.1": ("-tls1_1", "-cipher", "ALL:@SECLEVEL=0"),
        "CBC": ("-tls1_2", "-cipher", "ECDHE-ECDSA-AES128-SHA"),
        "another protocol": ("-alpn", "imap"),
    },
)
def test_a_weak_or_foreign_offer_gets_an_alert_and_is_counted(server, options):
    before = metric(server, "weir_tls_failed_handshakes_total")
    client = ["openssl", "s_client", "-connect", f"{HOST}:{server.port}", *options]
    result = subprocess.run(client, input="", capture_output=True, text=True, timeout=PATIENCE_S)
    assert "SSL alert number" in result.stderr
    assert metric(server, "weir_tls_failed_handshakes_total") == before + 1


def test_plain_http_is_told_to_use_https(server):
    with server.connect() as sock:
        connection = Connection(sock, {"Host": HOST}).send("POST", "/subjects/plain", b"1")
        assert "https://" in connection.reply().problem(400, "bad_request")["detail"]
        assert connection.rest() == b""
        connection.close()
    assert not exists(server, "/subjects/plain")


def test_a_handshake_that_stalls_delays_nobody_and_times_out(server):
    with server.connect() as silent, server.connect() as stalled:
        stalled.sendall(b"\x16\x03\x01\x02")
        server.new_session().send("GET", "/healthz").reply().ok()
        assert (silent.recv(1), stalled.recv(1)) == (b"", b"")


def test_a_damaged_record_closes_the_connection(server, authority):
    with handshake(server, authority.client()) as sock:
        socket.socket.send(sock, b"\x17\x03\x03\x00\x20" + bytes(32))
        assert readable(sock, PATIENCE_S)
        with pytest.raises(ssl.SSLError, match="BAD_RECORD_MAC"):
            sock.recv(1)
    server.request("GET", "/healthz").ok()


def test_only_an_https_page_of_its_host_is_of_its_own_origin(start):
    weir = start("--token", ADMIN)
    for scheme, status in (("https", 200), ("http", 403)):
        headers = {":authority": "weir.example", "Origin": f"{scheme}://weir.example"}
        assert weir.request("GET", "/subjects", headers=headers | bearer(ADMIN)).status == status


# Files


def lock_key(files):
    locking = ["openssl", "pkey", "-in", files.key, "-aes128", "-passout", "pass:secret"]
    files.key.write_bytes(subprocess.run(locking, check=True, capture_output=True).stdout)


FAULTS = {
    "no chain": (lambda files, _: files.chain.unlink(), "site.crt: No such file"),
    "no key": (lambda files, _: files.key.unlink(), "site.key: No such file"),
    "chain cut short": (
        lambda files, _: files.chain.write_text(files.chain.read_text()[:-100]),
        "site.crt must hold a certificate",
    ),
    "empty key": (lambda files, _: files.key.write_text(""), "site.key must hold a private key"),
    "locked key": (lambda files, _: lock_key(files), "without a passphrase"),
    "another key": (
        lambda files, other: files.key.write_text(other.key.read_text()),
        "is not that of the first certificate",
    ),
}


@cases(("damage", "message"), FAULTS)
def test_a_bad_file_changes_nothing_on_sighup_and_stops_a_start(
    start, authority, files, damage, message
):
    weir = start(files=files)
    authority.issue(files.chain.with_suffix(""), "second")
    damage(files, authority.usual)
    weir.process.send_signal(signal.SIGHUP)
    eventually(lambda: message in weir.log())
    assert common_name(weir, authority) == "first"
    assert message in refusal("--memory", "--port", "0", *files.flags)


def test_one_flag_is_not_enough(files):
    assert "both --tls-cert and --tls-key" in refusal("--memory", *files.flags[:2])


def test_one_file_may_hold_both_as_an_editor_on_windows_saves_it(start, authority, files):
    text = (files.chain.read_text() + files.key.read_text()).strip().replace("\n", "\r\n")
    for file in (files.chain, files.key):
        file.write_bytes(text.encode("utf-8-sig"))
    assert common_name(start(files=files), authority) == "first"


def test_sighup_renews_the_certificate_and_open_connections_go_on(start, authority, files):
    weir = start(files=files)
    stream = weir.subscribe("/subjects/s/events")
    authority.issue(files.chain.with_suffix(""), "second", RSA)
    weir.process.send_signal(signal.SIGHUP)
    eventually(lambda: common_name(weir, authority) == "second")
    weir.publish("s", 1)
    assert stream.values(1) == [1]
    left = metric(weir, "weir_tls_certificate_expiry_seconds") - time.time()
    assert round(left / 3600) == 48


def test_weir_health_follows_the_variable(server, authority):
    port = {"WEIR_PORT": str(server.port)}
    assert command("health", WEIR_TLS_CERT=str(authority.usual.chain), **port).returncode == 0
    assert command("health", **port).returncode == 1
