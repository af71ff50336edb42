"""Publishing: whatever an ordinary client sends is understood, or refused with the reason."""

import base64
import codecs
import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from rigs import (
    CHUNKED,
    MIB,
    cases,
    exists,
    items,
    public_data,
    stored,
)

JSON, NDJSON = "application/json", "application/x-ndjson"
BYTES, FORM = "application/octet-stream", "application/x-www-form-urlencoded"
S = "/subjects/s"


def post(weir, body, content_type=None, suffix="", **headers):
    labelled = {"Content-Type": content_type} if content_type else {}
    return weir.request("POST", S + suffix, body, {**labelled, **headers})


def expect_published(weir, reply, values):
    assert reply.status == 200, reply.body
    log = items(weir, S)
    assert [item["value"] for item in log] == values
    assert (reply.json["count"], reply.json["id"]) == (len(values), log[-1]["id"])


@pytest.mark.parametrize(
    "content_type",
    [JSON, "Application/JSON; charset=UTF-8", "application/cloudevents+json", "model/gltf+json"],
)
def test_a_json_body_is_exactly_one_value(weir, content_type):
    post(weir, b"1\n2\n", content_type).problem(400, "invalid_json")
    expect_published(weir, post(weir, b"[1,\r\n 2]\r\n", content_type), [[1, 2]])


@pytest.mark.parametrize(
    "content_type",
    [NDJSON, "application/jsonl", None, "text/plain;charset=UTF-8", BYTES, FORM],
)
def test_other_json_types_are_values_with_white_space_around(weir, content_type):
    body = b'\r\n{\r\n  "a": [\r\n    1\r\n  ]\r\n}\r\n\r\n \n[2] "x y"\t3.5\nnull'
    expect_published(weir, post(weir, body, content_type), [{"a": [1]}, [2], "x y", 3.5, None])


@cases(
    ("body", "value"),
    {
        "strings": (b"room=lab&c=21.5", {"room": "lab", "c": "21.5"}),
        "escapes": (b"a+b=x+y%2B%26%3D&%C3%A9=%E2%82%AC", {"a b": "x y+&=", "é": "€"}),
        "repeated key": (b"t=1&u=&t=2&t=3", {"t": ["1", "2", "3"], "u": ""}),
        "JSON object with =": (b'{"q":"a=1+2&b=%20"}', {"q": "a=1+2&b=%20"}),
        "JSON array with =": (b'["a=b"]', ["a=b"]),
        "JSON string with =": (b'"a=b"', "a=b"),
        "JSON number": (b"1e+2", 100),
    },
)
def test_a_real_form_becomes_an_object_and_json_labelled_as_one_does_not(weir, body, value):
    expect_published(weir, post(weir, body, FORM), [value])


@pytest.mark.parametrize("content_type", [JSON, FORM, "application/xml"])
@cases(
    ("mode", "body", "values"),
    {
        "text": ("text", ' {"é=1\r\n\0b\n'.encode(), [' {"é=1\r\n\0b\n']),
        "lines": ("lines", b'a=1\r\n\r\n 2 \n"c"\n', ["a=1", "", " 2 ", '"c"']),
        "items": ("items", b'[1, [2], {"a": "="}, null]', [1, [2], {"a": "="}, None]),
    },
)
def test_as_overrides_the_type(weir, content_type, mode, body, values):
    expect_published(weir, post(weir, body, content_type, f"?as={mode}"), values)


def test_as_request_keeps_the_exact_body_and_the_headers_less_credentials(start):
    weir = start("--token", "hook-token")
    weir.headers["Authorization"] = "Bearer hook-token"
    body = '{ "a" :\t1.0, "é": "\\u00e9" }\r\n'
    headers = {"X-Hub-Signature-256": "sha256=AbC", "Cookie": "who=me"}
    assert post(weir, body.encode(), JSON, "?as=request", **headers).ok().json["count"] == 1
    value = weir.get(f"{S}/value")
    assert value["body"] == body
    assert value["headers"]["x-hub-signature-256"] == "sha256=AbC"
    assert value["headers"]["content-type"] == JSON
    assert all(name == name.lower() for name in value["headers"])
    assert not {"authorization", "cookie"} & set(value["headers"])


@cases(
    ("content_type", "mark", "encoding", "text"),
    {
        "UTF-8 mark": (JSON, codecs.BOM_UTF8, "utf-8", "é€😀"),
        "UTF-8 mark as a form": (FORM, codecs.BOM_UTF8, "utf-8", "é=€"),
        "UTF-16LE mark": (JSON, codecs.BOM_UTF16_LE, "utf-16-le", "é€😀"),
        "UTF-16BE mark": (NDJSON, codecs.BOM_UTF16_BE, "utf-16-be", "é€😀"),
        "UTF-16LE mark as a form": (FORM, codecs.BOM_UTF16_LE, "utf-16-le", "é=€"),
        "Latin-1": (f"{JSON}; charset=ISO-8859-1", b"", "latin-1", "é°ÿ"),
        "Latin-1 quoted": ('text/plain;charset="iso-8859-1"', b"", "latin-1", "é°ÿ"),
        "Windows-1252": (f"{JSON}; charset=windows-1252", b"", "cp1252", "é€“”"),
    },
)
def test_marked_and_declared_encodings_are_understood(weir, content_type, mark, encoding, text):
    body = mark + f'{{"t": "{text}"}}\r\n'.encode(encoding)
    expect_published(weir, post(weir, body, content_type), [{"t": text}])


@pytest.mark.parametrize("suffix", ["", "?as=text"])
@pytest.mark.parametrize(
    "bad", [b"\xe9", b"\xc0\xaf", b"\xed\xa0\x80"], ids=["Latin-1", "overlong", "surrogate"]
)
def test_other_bytes_are_a_400_that_gives_their_position(weir, bad, suffix):
    reply = post(weir, b'"' + b"a" * 736 + bad + b'"', JSON, suffix)
    assert reply.status == 400
    assert re.search(rb"\b73[789]\b", reply.body), reply.body  # as an offset or as a column
    assert not exists(weir, S)


@cases(
    ("sent", "arrives"),
    {
        "member order": ('{ "z": 1, "10": {"y": 2, "b": 3}, "2": 4 }', None),
        "digits": ("[1.10, 100.0, -0.0, 1E+2, 0.1000000000000000055511, 1e400]", None),
        "big integers": ("[9007199254740993, -123456789012345678901234567890]", None),
        "escapes": (r'["\u00e9", "é", "\/", "\ud83d\ude00", "\n"]', None),
        "inner space": ('{\r\n\t" a " : " \\"  b\\\\" }', '{" a ":" \\"  b\\\\"}'),
    },
)
def test_a_value_arrives_as_it_was_sent_less_white_space(weir, sent, arrives):
    arrives = arrives or sent.replace(" ", "")
    stream = weir.subscribe(f"{S}/events")
    post(weir, sent.encode(), JSON).ok()
    post(weir, f"[{sent}]".encode(), JSON, "?as=items").ok()
    post(weir, re.sub("[\r\n]", "", sent).encode(), JSON, "/stream").ok()
    assert [stream.next().data for _ in range(3)] == [arrives] * 3
    assert weir.request("GET", f"{S}/value").body.decode().strip() == arrives
    assert weir.request("GET", f"{S}/values").body.decode().count(arrives) == 3


@cases(
    ("content_type", "body"),
    {
        "plain words": ("text/plain", b"hello world"),
        "curl -d words": (FORM, b"hello"),
        "cut short": (JSON, b'{"a": 1'),
        "Windows shell quotes": (FORM, b"'{room:lab}'"),
        "Windows shell quotes with =": (FORM, b'\'{"url":"/?a=b"}\''),
        "broken JSON with =": (FORM, b"{a=1}"),
    },
)
def test_broken_json_is_never_taken_as_text_and_the_reply_names_as_text(weir, content_type, body):
    assert "as=text" in post(weir, body, content_type).problem(400, "invalid_json")["detail"]
    assert not exists(weir, S)


@cases(
    ("content_type", "body", "line", "column"),
    {
        "first line": (JSON, b'{"a": ?}', 1, 7),
        "pretty-printed": (JSON, b'{\n  "a": 1,\n  "b": ?\n}', 3, 8),
        "CRLF": (JSON, b'{\r\n  "a": 1,\r\n  "b": ?\r\n}', 3, 8),
        "in a batch": (NDJSON, b"1\n\n2\n[3, ?]\n4\n", 4, 5),
    },
)
def test_a_syntax_error_gives_its_line_and_column(weir, content_type, body, line, column):
    problem = post(weir, body, content_type).problem(400, "invalid_json")
    assert (problem["line"], problem["column"]) == (line, column)


@pytest.mark.parametrize(
    "content_type", ["application/xml", "text/csv", "multipart/form-data; boundary=x"]
)
def test_any_other_type_is_a_415(weir, content_type):
    post(weir, b"1", content_type).problem(415, "unsupported_media_type")
    assert not exists(weir, S)


@cases(
    ("content_type", "suffix", "body"),
    {
        "empty JSON": (JSON, "", b""),
        "empty form": (FORM, "", b""),
        "empty text": (None, "?as=text", b""),
        "only white space": (NDJSON, "", b" \r\n\n"),
        "items of an object": (JSON, "?as=items", b'{"a":1}'),
        "unknown as": (JSON, "?as=yaml", b"1"),
    },
)
def test_a_body_with_nothing_to_publish_is_a_400(weir, content_type, suffix, body):
    reply = post(weir, body, content_type, suffix)
    assert reply.status == 400
    reply.problem(400, reply.json["code"])
    assert not exists(weir, S)


@cases(
    ("suffix", "body"),
    {
        "values": ("", b"1\n" * 50_000 + b"{oops}\n2\n"),
        "items": ("?as=items", b"[1, 2, oops]"),
        "lines": ("?as=lines", b"a\nb\n\xff\n"),
    },
)
def test_a_batch_is_all_or_nothing(weir, suffix, body):
    stream = weir.subscribe(f"{S}/events")
    assert post(weir, body, NDJSON, suffix).status == 400
    expect_published(weir, post(weir, b'"next"'), ["next"])
    assert stream.values(1) == ["next"]


def test_a_body_that_is_cut_off_publishes_nothing(weir):
    client = weir.connection().send("POST", S, headers={"Content-Length": 100})
    client.socket.sendall(b"1\n2\n")
    client.socket.shutdown(socket.SHUT_WR)
    assert not client.rest().startswith(b"HTTP/1.1 2")
    expect_published(weir, post(weir, b'"next"'), ["next"])


@pytest.mark.parametrize("method", ["POST", "PUT"])
def test_a_stream_publishes_each_line_as_it_arrives(weir, method):
    stream = weir.subscribe(f"{S}/events")
    headers = {**CHUNKED, "Content-Type": "image/png"}
    client = weir.connection().send(method, f"{S}/stream", headers=headers)
    client.chunk(b'1\r\n\r\n{"a":')
    assert stream.values(1) == [1]
    client.chunk(b"2}\n3")
    assert stream.values(1) == [{"a": 2}]
    client.chunk(b"4").chunk(b"")
    expect_published(weir, client.reply(), [1, {"a": 2}, 34])
    assert weir.get(S)["completion"] is None


def test_a_stream_of_lines_publishes_strings(weir):
    reply = post(weir, b"GET /\r\n\n{oops\n1", None, "/stream?as=lines")
    expect_published(weir, reply, ["GET /", "", "{oops", "1"])


def test_a_stream_has_no_limit_on_its_total(start):
    weir = start("--max-body", "64KiB")
    body = b"".join(b'"%01000d"\n' % n for n in range(1000))
    assert post(weir, body, None, "/stream").ok().json["count"] == 1000
    assert [int(value) for value in stored(weir, S)] == list(range(1000))


@pytest.mark.parametrize("bad", [b"{oops", b"3 4", b'"\xff"'])
def test_a_stream_stops_at_the_first_bad_line_and_earlier_values_stay(weir, bad):
    client = weir.connection().upload(f"{S}/stream?finish=true")
    client.chunk(b"1\n\n2\n" + bad + b"\n5\n")
    reply = client.reply()
    assert (reply.status, reply.json["line"], reply.json["count"]) == (400, 4, 2)
    assert stored(weir, S) == [1, 2]
    assert weir.get(S)["completion"] is None


def test_a_stream_can_skip_bad_lines(weir):
    reply = post(weir, b'1\n{"a":\n2\n\n"\xff"\n3\n', None, "/stream?onError=skip")
    expect_published(weir, reply, [1, 2, 3])
    assert reply.json["skipped"] == 2


def test_a_stream_can_finish_the_subject(weir):
    stream = weir.subscribe(f"{S}/events")
    post(weir, b"1\n2\n", None, "/stream?finish=true").ok()
    assert (stream.values(2), stream.control("completion")) == ([1, 2], {"status": "finished"})
    post(weir, b"3\n", None, "/stream").problem(409, "completed")


def test_a_stream_that_breaks_off_keeps_whole_lines_and_finishes_nothing(weir):
    stream = weir.subscribe(f"{S}/events")
    client = weir.connection().upload(f"{S}/stream?finish=true")
    client.chunk(b"1\n23")
    assert stream.values(1) == [1]
    client.close()
    stream.expect_silence()
    weir.publish("s", "next")
    assert stream.values(1) == ["next"]


@pytest.mark.parametrize("query", ["onError=ignore", "finish=perhaps"])
def test_a_bad_stream_option_is_a_400(weir, query):
    post(weir, b"1\n", None, f"/stream?{query}").problem(400, "invalid_parameter")
    assert not exists(weir, S)


@pytest.mark.parametrize(("method", "path"), [("POST", S), ("PUT", f"{S}/stream")])
def test_expect_100_continue_is_answered(weir, method, path):
    client = weir.connection().send(method, path, headers={**CHUNKED, "Expect": "100-continue"})
    assert client.reply().status == 100
    client.chunk(b"1\n").chunk(b"")
    expect_published(weir, client.reply(), [1])


def test_a_client_that_sends_its_whole_body_first_still_sees_an_early_error(weir):
    post(weir, b"x" * (8 * MIB), "image/png").problem(415, "unsupported_media_type")


def test_a_chunked_body_may_be_cut_anywhere_and_have_extensions_and_trailers(weir):
    body = '{"t": "é😀"}\r\n12.5'.encode()
    client = weir.connection().upload(S)
    for byte in body:
        client.chunk(bytes([byte]))
    client.socket.sendall(b"A;note=x\r\n\n123456789\r\n0\r\nX-Checksum: none\r\n\r\n")
    expect_published(weir, client.reply(), [{"t": "é😀"}, 12.5, 123456789])


def keyed(weir, body, key="k", subject="s"):
    return weir.request("POST", f"/subjects/{subject}", body, {"Idempotency-Key": key})


def test_the_same_key_gets_the_first_reply_and_publishes_nothing(weir):
    first = keyed(weir, b"1\n2\n").ok().json
    weir.publish("s", 3)
    assert keyed(weir, b"1\n2\n").ok().json == first
    keyed(weir, b"1\n9\n").problem(422, "key_reused")
    assert stored(weir, S) == [1, 2, 3]


def test_a_key_belongs_to_one_subject_and_a_body_to_no_key(weir):
    for key, subject in (("k", "s"), ("other", "s"), ("k", "t")):
        keyed(weir, b"1", key, subject).ok()
    assert (stored(weir, S), stored(weir, "/subjects/t")) == ([1, 1], [1])


def test_a_key_is_kept_only_on_success(weir):
    keyed(weir, b"{oops").problem(400, "invalid_json")
    expect_published(weir, keyed(weir, b"1"), [1])


@pytest.mark.parametrize("store", ["memory", "sqlite"])
def test_simultaneous_retries_publish_once(weir):
    numbers = sorted([*range(10)] * 8)
    with ThreadPoolExecutor(8) as pool:
        ids = list(pool.map(lambda n: keyed(weir, b"%d" % n, f"k{n}").ok().json["id"], numbers))
    assert len(set(zip(numbers, ids, strict=True))) == 10
    assert sorted(stored(weir, S)) == list(range(10))


def test_a_retry_is_known_by_its_body_whatever_its_other_headers(weir):
    replies = [
        post(weir, b"same", JSON, "?as=request", **{"Idempotency-Key": "k", "X-Attempt": attempt})
        for attempt in "12"
    ]
    assert replies[0].ok().json == replies[1].ok().json


def test_an_initial_value_that_could_never_fit_defines_nothing(weir):
    settings = {
        "kind": "currentValue",
        "initial": "long",
        "whenFull": "block",
        "retain": {"bytes": 2},
    }
    assert weir.send("PUT", S, settings).problem(400, "invalid_definition")["pointer"] == "/initial"
    assert not exists(weir, S)


@pytest.mark.parametrize("body", [b'```json\n{"q":"a=b"}\n```', b"// a=b\n{}", b"/* a=b */ {}"])
def test_json_in_a_fence_or_after_a_comment_is_no_form(weir, body):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    weir.request("POST", "/subjects/s", body, headers).problem(400, "invalid_json")


def corpus(valid):
    """The documents of JSONTestSuite, by Nicolas Seriot, that have this verdict."""
    found = json.loads(public_data("json-parsing.json").read_text())
    return {c["name"]: base64.b64decode(c["base64"]) for c in found if c["valid"] == valid}


def with_digits(text):
    return json.loads(text, parse_int=lambda n: (n,), parse_float=lambda n: (n,))


def test_every_valid_document_of_the_corpus_arrives_equal(weir):
    documents = corpus(valid=True)
    stream = weir.subscribe(f"{S}/events")
    assert documents
    for name, body in documents.items():
        assert post(weir, body, JSON).status == 200, name
        assert with_digits(stream.next().data) == with_digits(body.decode()), name


def test_every_invalid_document_of_the_corpus_is_a_400(weir):
    # The one that starts with a whole byte order mark has nothing after it, so it is empty.
    statuses = {name: post(weir, body, JSON).status for name, body in corpus(valid=False).items()}
    assert statuses
    assert {name: status for name, status in statuses.items() if status != 400} == {}
    assert not exists(weir, S)
