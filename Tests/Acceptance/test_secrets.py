"""Definitions name secrets, and the server has their values."""

import codecs
import json
import signal

import pytest
from harness import eventually
from rigs import cases, command, refusal, stored
from signatures import BODY, NEW, PLAIN, github, post, variables, verifying

S, P = "/subjects/s", "/pipelines/p"


@pytest.fixture
def weir(with_secrets):
    return with_secrets()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "secrets").mkdir()
    return tmp_path / "secrets"


def fetching(url, **headers):
    return {"source": {"http": {"url": url, "headers": headers}}}


def sent(weir, remote):
    """The headers of the request that subscribing to the pipeline makes."""
    weir.subscribe(f"{P}/events").values(1)
    return remote.calls[-1].headers


def test_a_secret_is_a_variable_or_else_a_file_less_its_line_break(with_secrets, remote, folder):
    (folder / "PLAIN").write_text("from the file")
    (folder / "API_KEY_2").write_text("k-123\n")
    weir = with_secrets("--secrets", str(folder))
    with_prefix = {"$secret": "API_KEY_2", "prefix": "Bearer "}
    weir.put(P, fetching(f"{remote.url}/hook", A={"$secret": "PLAIN"}, Authorization=with_prefix))
    headers = sent(weir, remote)
    assert (headers["A"], headers["Authorization"]) == (PLAIN, "Bearer k-123")


@pytest.mark.conformance
@pytest.mark.parametrize("user", ["http", "sse"])
def test_a_secret_may_be_a_header_or_a_whole_url_and_is_not_shown(with_secrets, remote, user):
    weir = with_secrets(URL=f"{remote.url}/T0-hidden-path")
    remote.routes["/T0-hidden-path"] = lambda call: call.events(b"data: 1\n\n")
    target = {"url": {"$secret": "URL"}, "headers": {"X-Key": {"$secret": "PLAIN"}}}
    weir.put(P, {"source": {user: target}})
    weir.subscribe(f"{P}/events").values(1)
    call = remote.calls[0]
    assert (call.path, call.headers["X-Key"]) == ("/T0-hidden-path", PLAIN)
    shown = json.dumps([weir.get("/definitions"), weir.get(P)])
    assert json.dumps(target["url"]) in shown
    assert not [text for text in (PLAIN, "T0-hidden-path") if text in shown + weir.log()]


@pytest.mark.conformance
def test_sighup_reads_the_files_again(with_secrets, remote, folder):
    (folder / "ROTATED").write_text("before")
    weir = with_secrets("--secrets", str(folder))
    weir.put(P, fetching(f"{remote.url}/hook", A={"$secret": "ROTATED"}))
    weir.put(S, verifying("github", {"$secret": "ROTATED"}))
    assert sent(weir, remote)["A"] == "before"
    (folder / "ROTATED").write_text("after")
    weir.process.send_signal(signal.SIGHUP)
    eventually(lambda: sent(weir, remote)["A"] == "after")
    post(weir, github("before", BODY)).problem(401, "unauthorized")
    post(weir, github("after", BODY)).ok()


@pytest.mark.parametrize("name", ["MISSING", "lower", "../OUTSIDE", ""])
def test_a_name_that_is_bad_or_not_set_is_refused(with_secrets, remote, folder, name):
    for file in ("lower", "../OUTSIDE"):
        (folder / file).write_text("text")
    weir = with_secrets("--secrets", str(folder))
    weir.send("PUT", P, fetching(remote.url, A={"$secret": name})).problem(
        400, "invalid_definition"
    )


@cases(
    "source",
    {
        "a value": lambda url: {"just": NEW},
        "part of a value": lambda url: {"sequence": [{"key": NEW}]},
        "a subject's name": lambda url: {"subject": NEW},
        "all the headers": lambda url: {"http": {"url": url, "headers": NEW}},
        "a body": lambda url: {"http": {"url": url, "method": "POST", "body": {"key": NEW}}},
    },
)
def test_a_secret_anywhere_else_is_refused(weir, remote, source):
    weir.put(P, fetching(remote.url, A=NEW))
    weir.send("PUT", P, {"source": source(remote.url)}).problem(400, "invalid_definition")


def test_a_published_or_computed_value_that_looks_like_a_secret_is_only_data(weir, remote):
    weir.publish("s", NEW)
    assert stored(weir, S) == [NEW]
    for body in ({"$literal": NEW}, {"$jq": json.dumps(NEW)}):
        call = {"url": f"{remote.url}/hook", "method": "POST", "body": body}
        weir.send("POST", "/run", {"source": {"http": call}}).ok()
    assert [json.loads(call.body) for call in remote.calls] == [NEW, NEW]


def test_an_expression_cannot_name_a_secret(weir, remote):
    url = f"{remote.url}/hook"
    weir.put(P, fetching(url, A={"$secret": "PLAIN"}))
    headers = {"$jq": '{"A": {"$secret": "PLAIN"}}'}
    reply = weir.send("POST", "/run", {"source": {"http": {"url": url, "headers": headers}}})
    assert PLAIN not in reply.ok().body.decode() + "".join(str(c.headers) for c in remote.calls)


def test_a_file_to_load_that_needs_a_missing_secret_stops_the_start(tmp_path):
    file = tmp_path / "definitions.json"
    file.write_text(json.dumps({"subjects": {"s": verifying("github", {"$secret": "ABSENT"})}}))
    assert "ABSENT" in refusal("--memory", "--port", "0", "--load", str(file))


def test_simulations_and_test_files_need_no_secret_to_be_set(weir, tmp_path):
    url = "https://api.example.com/"
    call = {"url": url, "headers": {"A": {"$secret": "MISSING"}}, "expect": "json"}
    case = {"pipeline": {"source": {"http": call}}, "http": {url: [{"body": 7}]}}
    events = [{"at": 0, "value": 7}, {"at": 0, "finish": True}]
    assert weir.send("POST", "/simulate", case).ok().json["events"] == events
    file = tmp_path / "case.json"
    file.write_text(json.dumps([{"name": "calls", **case, "expect": events}]))
    assert command("test", str(file)).returncode == 0


def hang_up(weir):
    """Returns once the server has read its secrets again."""
    before = weir.log().count("read the secrets")
    weir.process.send_signal(signal.SIGHUP)
    eventually(lambda: weir.log().count("read the secrets") > before)


def test_a_file_works_as_editors_save_it(with_secrets, remote, folder):
    saved = {"BARE": b"key", "CRLF": b"key\r\n", "BOM": codecs.BOM_UTF8 + b"key\r\n"}
    for name, content in saved.items():
        (folder / name).write_bytes(content)
    (folder / "LINK").symlink_to("BARE")
    weir, names = with_secrets("--secrets", str(folder), BARE=""), [*saved, "LINK"]
    weir.put(P, fetching(f"{remote.url}/hook", **{name: {"$secret": name} for name in names}))
    headers = sent(weir, remote)
    assert [headers[name] for name in names] == ["key"] * 4


@cases(
    ("content", "cause"),
    {
        "empty": (b"\n", "is empty"),
        "UTF-16": ("hidden".encode("utf-16"), "not UTF-8"),
        "two lines": (b"hidden\r\nX-More: 1\n", "line break"),
        "too large": (b"hidden" * 20_000, "is over 64KiB"),
    },
)
def test_a_file_that_cannot_be_a_header_is_refused_with_the_cause(
    with_secrets, remote, folder, content, cause
):
    (folder / "KEY").write_bytes(content)
    weir = with_secrets("--secrets", str(folder))
    reply = weir.send("PUT", P, fetching(remote.url, A={"$secret": "KEY"}))
    reply.problem(400, "invalid_definition")
    eventually(lambda: cause in reply.body.decode() + weir.log())
    assert "hidden" not in reply.body.decode() + weir.log()


def test_a_folder_that_is_not_there_stops_the_start(folder):
    assert "--secrets" in refusal("--memory", "--port", "0", "--secrets", str(folder / "none"))


def test_on_sighup_a_secret_in_use_outlives_its_file_and_any_other_goes(
    with_secrets, remote, folder
):
    for name in ("GONE", "SPLIT", "UNUSED"):
        (folder / name).write_text("before")
    weir = with_secrets("--secrets", str(folder))
    weir.put("/subjects/*", verifying("github", {"$secret": "GONE"}))
    weir.put(P, fetching(f"{remote.url}/hook", A={"$secret": "SPLIT"}))
    (folder / "GONE").unlink()
    (folder / "UNUSED").unlink()
    (folder / "SPLIT").write_text("after\r\nX-More: 1")
    hang_up(weir)
    assert "GONE" in weir.log() and "SPLIT" in weir.log()
    post(weir, github("before", BODY)).ok()
    assert sent(weir, remote)["A"] == "before"
    weir.send("PUT", S, verifying("github", {"$secret": "UNUSED"})).problem(
        400, "invalid_definition"
    )


def test_a_stream_reconnects_with_the_new_value_unless_that_would_split_a_header(
    with_secrets, remote, folder
):
    remote.routes["/feed"] = lambda call: call.events(b"retry: 20\n\n")
    (folder / "KEY").write_text("before")
    weir = with_secrets("--secrets", str(folder))
    source = {"sse": {"url": f"{remote.url}/feed", "headers": {"A": {"$secret": "KEY"}}}}
    stream = weir.subscribe("/run", body=json.dumps({"source": source}).encode())
    (folder / "KEY").write_text("after")
    hang_up(weir)
    eventually(lambda: remote.calls and remote.calls[-1].headers["A"] == "after")
    (folder / "KEY").write_text("after\nX-More: 1")
    hang_up(weir)
    assert stream.completion() == "network"
    assert not any(call.headers["X-More"] for call in remote.calls)


@cases(
    ("path", "definition"),
    {
        "a subject": (S, verifying("github")),
        "a pattern": ("/subjects/hooks.*", verifying("github")),
        "a pipeline": (P, fetching("https://api.example/", A=NEW)),
    },
)
@pytest.mark.conformance
def test_a_stored_definition_whose_secret_has_gone_stops_the_start(
    request, lasting, store, data, path, definition
):
    weir = lasting(env=variables())
    weir.put(path, definition)
    weir.stop()
    place = (
        ("--nats", request.getfixturevalue("nats").url)
        if store == "nats"
        else ("--data", str(data))
    )
    result = command("serve", "--port", "0", *place)
    assert (result.returncode, "WEIR_SECRET_NEW" in result.stderr) == (2, True)


def test_an_error_does_not_quote_a_secret_url(with_secrets):
    weir = with_secrets(URL="http://127.0.0.1:1/hidden")
    weir.put(P, {"source": {"http": {"$secret": "URL"}}})
    error = weir.subscribe(f"{P}/events").control("completion")["error"]
    assert error["code"] == "forbidden_host"
    assert "127.0.0.1" not in error["message"] and "hidden" not in error["message"]
    reply = weir.send("PUT", P, {"source": {"http": {"$secret": "PLAIN"}}})
    reply.problem(400, "invalid_definition")
    assert PLAIN not in reply.body.decode()


def test_a_secret_is_no_parameter_and_no_initial_value(weir):
    definitions = {
        P: {"params": {"key": NEW}, "source": {"just": 1}},
        S: {"kind": "currentValue", "initial": [NEW]},
    }
    for path, definition in definitions.items():
        weir.send("PUT", path, definition).problem(400, "invalid_definition")


def test_a_simulation_sees_a_secrets_name_and_never_its_value(with_secrets):
    weir = with_secrets(URL="https://api.example/hidden")
    call = {"url": {"$secret": "URL"}, "expect": "json"}
    case = {"pipeline": {"source": {"http": call}}, "http": {"$URL": [{"body": 7}]}}
    assert weir.send("POST", "/simulate", case).ok().json["events"][0]["value"] == 7
    assert b"hidden" not in weir.send("POST", "/simulate", {**case, "http": {}}).ok().body
