"""Bodies that are compressed, in other charsets, under other types, or event streams."""

import gzip
import json
import re
import zlib

import pytest
from calls import JSON, NDJSON, pipeline, post
from harness import eventually
from rigs import ADMIN, CHUNKED, KIB, MIB, bearer, cases, exists, memory_within, stored
from tokens import SECRET, token

FORM = "application/x-www-form-urlencoded"
S, P = "/subjects/s", "/pipelines/p"
EVENTS, STREAM = f"{S}/events", f"{S}/stream"
COMPRESS = {"gzip": gzip.compress, "deflate": zlib.compress}


@pytest.fixture
def guarded(start):
    """Requests have no token unless they say."""
    return start("--token", ADMIN, "--jwt-secret", SECRET)


def listed(header):
    return re.split(r"\s*,\s*", header.lower())


@pytest.mark.parametrize("path", [S, STREAM])
@pytest.mark.parametrize("coding", COMPRESS)
def test_a_compressed_body_is_inflated(weir, coding, path):
    reply = post(weir, path, COMPRESS[coding](b'{"n":1}\n2\n'), Content_Encoding=coding)
    assert (reply.ok().json["count"], stored(weir, S)) == (2, [{"n": 1}, 2])


def test_a_body_is_inflated_on_every_route(weir):
    def send(method, path, value):
        headers = {"Content-Type": JSON, "Content-Encoding": "gzip"}
        return weir.request(method, path, gzip.compress(json.dumps(value).encode()), headers).ok()

    send("PUT", S, {"kind": "replay"})
    assert weir.get(S)["kind"] == "replay"
    send("PUT", P, pipeline({"just": 1}))
    assert send("POST", "/simulate", {"pipeline": "p"}).json["events"][0]["value"] == 1
    send("POST", f"{S}/fail", {"code": "boom"})
    assert weir.get(S)["completion"]["error"]["code"] == "boom"


def test_a_stream_is_inflated_as_it_arrives(weir):
    stream, packer = weir.subscribe(EVENTS), zlib.compressobj(wbits=31)
    client = weir.connection().send("POST", STREAM, headers={**CHUNKED, "Content-Encoding": "gzip"})
    for n in range(3):
        client.chunk(packer.compress(b"%d\n" % n) + packer.flush(zlib.Z_SYNC_FLUSH))
        assert stream.values(1) == [n]
    assert client.chunk(packer.flush()).chunk(b"").reply().ok().json["count"] == 3


@cases(
    ("flag", "path", "body"),
    {
        "a body": ("--max-body", S, b"1\n" * (40 * KIB)),
        "a value": ("--max-value", S, b'"%b"' % (b"x" * (80 * KIB))),
        "a line": ("--max-value", STREAM, b'"%b"\n' % (b"x" * (80 * KIB))),
    },
)
def test_limits_apply_to_the_inflated_size(start, flag, path, body):
    weir = start(flag, "64KiB")
    post(weir, path, gzip.compress(body), Content_Encoding="gzip").problem(413, "too_large")


WHOLE = gzip.compress(b"1\n2\n", mtime=0)


@pytest.mark.parametrize("path", [S, f"{STREAM}?onError=skip"])
@cases(
    "body",
    {
        "not compressed": b"1\n2\n",
        "cut short": WHOLE[:-4],
        "wrong checksum": WHOLE[:-8] + bytes(4) + WHOLE[-4:],
    },
)
def test_damaged_compression_is_a_400_that_says_so(weir, path, body):
    reply = post(weir, path, body, Content_Encoding="gzip")
    assert reply.status == 400, reply.body
    assert re.search("(?i)gzip|inflat|compress|content-encoding", reply.json["detail"]), reply.body
    assert path != S or not exists(weir, S)


@pytest.mark.parametrize("path", [S, STREAM])
def test_any_other_coding_is_a_415_that_lists_the_known_ones(weir, path):
    reply = post(weir, path, b"1\n", Content_Encoding="br")
    reply.problem(415, "unsupported_media_type")
    assert {"gzip", "deflate"} <= set(listed(reply.headers["accept-encoding"]))
    assert not exists(weir, S)


@pytest.mark.parametrize("content_type", [NDJSON, FORM, "text/plain"])
def test_objects_and_arrays_need_nothing_between_them(weir, content_type):
    post(weir, S, b'{"n":1}{"n":"}{"}[3][]{}', content_type).ok()
    assert stored(weir, S) == [{"n": 1}, {"n": "}{"}, [3], [], {}]


@pytest.mark.parametrize("content_type", [JSON, "application/xml", FORM])
def test_as_json_reads_one_or_more_values_whatever_the_type(weir, content_type):
    post(weir, f"{S}?as=json", b"[1]", content_type).ok()
    post(weir, f"{S}?as=json", b'{"n":2}\n3 "four"', content_type).ok()
    post(weir, f"{S}?as=json", b"a=1", content_type).problem(400, "invalid_json")
    assert stored(weir, S) == [[1], {"n": 2}, 3, "four"]


@pytest.mark.parametrize(
    "content_type", ["application/ndjson", "application/stream+json", "application/jsonlines"]
)
def test_other_names_for_json_lines_are_read_as_several_values(weir, content_type):
    post(weir, S, b'{"n":1}\n{"n":2}\n', content_type).ok()
    assert stored(weir, S) == [{"n": 1}, {"n": 2}]


@pytest.mark.parametrize("content_type", ["text/json", "application/csp-report"])
def test_other_names_for_json_are_read_as_one_value(weir, content_type):
    post(weir, S, b"[1, 2]", content_type).ok()
    post(weir, S, b"1\n2\n", content_type).problem(400, "invalid_json")
    assert stored(weir, S) == [[1, 2]]


@pytest.mark.parametrize("body", [b'{"n":1}\n{"n":2}\n', b"[][]"])
def test_the_refusal_of_several_values_names_as_json(weir, body):
    assert "as=json" in post(weir, S, body, JSON).problem(400, "invalid_json")["detail"]
    assert not exists(weir, S)


@cases(
    ("charset", "text"),
    {"ISO-8859-15": ("ISO-8859-15", "5 €"), "KOI8-R": ("koi8-r", "мир"), "GBK": ("GBK", "水坝")},
)
def test_text_is_decoded_in_the_charset_that_is_declared(weir, charset, text):
    post(weir, S, f'"{text}"'.encode(charset), f"{JSON}; charset={charset}").ok()
    post(weir, f"{S}?as=text", text.encode(charset), f"text/plain; charset={charset}").ok()
    assert stored(weir, S) == [text, text]


def test_a_charset_that_is_not_known_is_a_415(weir):
    post(weir, S, b"1", f"{JSON}; charset=no-such-thing").problem(415, "unsupported_media_type")
    assert not exists(weir, S)


@pytest.mark.parametrize("charset", ["latin-1", "utf-16-le"])
def test_a_charset_is_never_guessed(weir, charset):
    assert post(weir, S, '"René"'.encode(charset), JSON).status == 400


def test_as_sse_publishes_the_data_of_each_event_as_it_arrives(weir):
    stream, client = weir.subscribe(EVENTS), weir.connection().upload(f"{STREAM}?as=sse")
    client.chunk(b': hello\nretry: 5\n\nid: 7\nevent: named\ndata: {"a":\ndata: 1}\n\n')
    assert stream.values(1) == [{"a": 1}]
    client.chunk(b"data:two\r\ndata: lines\r\n\r\ndata: 3\n\n").chunk(b"")
    assert (client.reply().ok().json["count"], stream.values(2)) == (3, ["two\nlines", 3])


def test_on_abort_fails_the_subject_if_the_upload_breaks_off(weir):
    stream, client = weir.subscribe(EVENTS), weir.connection().upload(f"{STREAM}?onAbort=fail")
    client.chunk(b"1\n23")
    assert stream.values(1) == [1]
    client.close()
    assert stream.completion() == "aborted"


def test_on_abort_needs_the_right_to_complete_and_leaves_a_clean_end_alone(guarded):
    path, rights = f"{STREAM}?onAbort=fail", {"publish": ["s"]}
    post(guarded, path, b"1\n", **bearer(token(rights))).problem(403, "forbidden")
    post(guarded, path, b"2\n", **bearer(token(rights | {"complete": ["s"]}))).ok()
    guarded.headers = bearer(ADMIN)
    assert (stored(guarded, S), guarded.get(S)["completion"]) == ([2], None)


def test_a_bad_on_abort_is_a_400(weir):
    post(weir, f"{STREAM}?onAbort=perhaps", b"1\n").problem(400, "invalid_parameter")


def test_a_stream_refuses_an_idempotency_key(weir):
    assert post(weir, STREAM, b"1\n", Idempotency_Key="k").status == 400
    assert not exists(weir, S)


@pytest.mark.parametrize("path", [S, STREAM, "/simulate"])
def test_a_small_body_that_inflates_to_a_gigabyte_is_refused_with_flat_memory(weir, path):
    bomb = gzip.compress(b"1" * (8 * MIB)) * 128
    with memory_within(weir, 64 * MIB):
        post(weir, path, bomb, Content_Encoding="gzip").problem(413, "too_large")


def test_a_stream_that_inflates_a_great_deal_is_taken_a_part_at_a_time(weir):
    body = gzip.compress(b"\n" * (8 * MIB) + b"1\n") * 16
    with memory_within(weir, 32 * MIB):
        assert post(weir, STREAM, body, Content_Encoding="gzip").ok().json["count"] == 16


def test_a_retry_may_be_compressed_differently(weir):
    for moment in (1, 2):
        body = gzip.compress(b"1", mtime=moment)
        post(weir, S, body, Content_Encoding="x-gzip", Idempotency_Key="k").ok()
    assert stored(weir, S) == [1]


def test_one_weirs_stream_can_be_piped_into_another_subject(weir):
    weir.publish("a", 1, "two", {"n": 3})
    events = weir.request("GET", "/subjects/a/events?from=start&limit=3").body
    post(weir, f"{STREAM}?as=sse", events + b"data: torn\n").ok()
    assert stored(weir, S) == [1, "two", {"n": 3}]


def test_on_abort_fails_the_subject_if_the_upload_ends_in_an_error(weir):
    reply = post(weir, f"{STREAM}?onAbort=fail", b"1\n{oops\n")
    assert reply.problem(400, "invalid_json")["count"] == 1
    assert (stored(weir, S), weir.get(S)["completion"]["error"]["code"]) == ([1], "aborted")


def test_on_abort_leaves_the_subject_alone_on_a_shutdown(serve):
    weir = serve()
    client = weir.connection().upload(f"{STREAM}?onAbort=fail").chunk(b"1\n")
    eventually(lambda: exists(weir, f"{S}/value"))
    weir.stop()
    assert (client.reply().status, serve().get(S)["completion"]) == (503, None)
