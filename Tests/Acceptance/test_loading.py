"""`--load` and SIGHUP: definitions as a file."""

import json
import signal

import pytest
from harness import eventually
from rigs import cases, exists, refusal, stored

S = "/subjects/s"


def times(factor):
    return {"source": {"subject": "s"}, "operators": [{"map": f". * {factor}"}]}


@pytest.fixture
def load(tmp_path):
    """Writes the definitions file, and returns its path."""

    def write(content):
        path = tmp_path / "definitions.json"
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return str(path)

    return write


BAD_FILES = {
    "not JSON": '{"subjects": {"half": {}}',
    "bad subject": {"subjects": {"half": {}, "t": {"kind": "nonsense"}}},
    "bad pipeline": {"subjects": {"half": {}}, "pipelines": {"p": times(3), "q": times("(")}},
}


def test_load_defines_everything_before_the_first_request(start, load):
    subjects = {"s": {"kind": "currentValue", "initial": 21}, "rooms.*": {"kind": "future"}}
    weir = start("--load", load({"subjects": subjects, "pipelines": {"p": times(2)}}))
    assert weir.subscribe("/pipelines/p/events").values(1) == [42]
    weir.publish("rooms.lab", 1)
    assert weir.get("/subjects/rooms.lab")["kind"] == "future"


@cases("content", BAD_FILES)
def test_a_bad_file_stops_the_start_and_stores_nothing(start, load, tmp_path, content):
    data = str(tmp_path / "data")
    refusal("--port", "0", "--data", data, "--load", load(content))
    assert not exists(start("--data", data), "/subjects/half")


def test_sighup_loads_the_file_again(start, load):
    weir = start("--load", load({"pipelines": {"p": times(2)}}))
    stream = weir.subscribe("/pipelines/p/events")
    load({"subjects": {"added": {"kind": "future"}}, "pipelines": {"p": times(3)}})
    weir.process.send_signal(signal.SIGHUP)
    assert stream.control("reset")["reason"] == "redefined"
    eventually(lambda: exists(weir, "/subjects/added"))
    weir.publish("s", 10)
    assert stream.values(1) == [30]


@cases("content", BAD_FILES)
def test_sighup_with_a_bad_file_changes_nothing(start, load, content):
    weir = start("--load", load({"pipelines": {"p": times(2)}}))
    stream = weir.subscribe("/pipelines/p/events")
    before = weir.get("/definitions")
    load(content)
    weir.process.send_signal(signal.SIGHUP)
    stream.expect_silence(1)
    assert weir.get("/definitions") == before
    weir.publish("s", 10)
    assert stream.values(1) == [20]


def test_definitions_can_be_loaded_into_another_server(start, load):
    first = start()
    first.put(S, {"kind": "replay", "count": 2, "retain": {"values": 50, "age": None}})
    first.put("/subjects/rooms.**", {"kind": "currentValue", "expire": None})
    first.put("/pipelines/z", {"description": "Größe", "params": {"k": 2}, **times("$k")})
    first.put("/pipelines/a", {"source": {"pipeline": "z"}, "share": {"replay": 2}})
    saved = first.get("/definitions")
    assert (set(saved["subjects"]), set(saved["pipelines"])) == ({"s", "rooms.**"}, {"a", "z"})

    second = start("--load", load(saved))
    assert second.get("/definitions") == saved
    assert second.get(S)["retain"] == first.get(S)["retain"]
    second.publish("s", 1, 2, 3)
    assert second.subscribe("/pipelines/a/events").values(2) == [4, 6]


def hang_up(weir):
    """Sends SIGHUP, and returns the line that the log then gets."""
    before = weir.log()
    weir.process.send_signal(signal.SIGHUP)
    return eventually(lambda: weir.log()[len(before) :])


def test_loading_the_same_file_again_restarts_nothing(serve, load):
    total = {"scan": {"initial": 0, "next": "$acc + ."}}
    pipeline = {"source": {"subject": "s"}, "operators": [total], "share": {"connect": "always"}}
    subjects = {"s": {"kind": "currentValue", "initial": 1}}
    path = load({"subjects": subjects, "pipelines": {"p": pipeline}})
    weir = serve("--load", path)
    weir.publish("s", 2)
    assert "loaded" in hang_up(weir)
    weir.kill()
    weir = serve("--load", path)
    weir.publish("s", 3)
    eventually(lambda: stored(weir, "/pipelines/p") == [1, 3, 6])


def test_pipelines_that_only_fit_together_change_together(start, load):
    def pair(name):
        inner = {"params": {name: ""}, "source": {"just": {"$jq": f"${name}"}}}
        outer = {"source": {"pipeline": {"name": "inner", "params": {name: name}}}}
        return {"pipelines": {"outer": outer, "inner": inner}}

    weir = start("--load", load(pair("a")))
    load(pair("b"))
    assert "loaded" in hang_up(weir)
    assert weir.subscribe("/pipelines/outer/events").values(1) == ["b"]
    load({"pipelines": {"inner": pair("c")["pipelines"]["inner"]}})
    assert 'break the pipeline "outer"' in hang_up(weir)


def test_sighup_without_a_file_is_logged_and_harmless(weir):
    assert "--load" in hang_up(weir)
    weir.publish("s", 1)


@cases(
    ("content", "words"),
    {
        "a trailing comma": ('{"subjects": {"a": {},}}', "trailing comma"),
        "a comment": ('// mine\n{"subjects": {}}', "no comments"),
        "a fence": ("```json\n{}\n```", "Markdown fence"),
        "nothing": ("", "empty"),
        "a misspelt member": ({"pipeline": {}}, 'mean "pipelines"'),
        "no unit": ({"subjects": {"a": {"retain": {"age": 60}}}}, "/subjects/a/retain/age"),
        "a cycle": (
            {"pipelines": {a: {"source": {"pipeline": b}} for a, b in ("ab", "ba")}},
            "cycle",
        ),
        "too many": ({"subjects": {"a": {}, "b": {}, "c.*": {}}}, "--max-subjects"),
    },
)
def test_a_mistake_in_the_file_is_named(load, content, words):
    path = load(content)
    message = refusal("--memory", "--port", "0", "--max-subjects", "2", "--load", path)
    assert words in message and path in message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_is_read(start, tmp_path, encoding):
    path = tmp_path / "definitions.json"
    text = '{\r\n"subjects": {"s": {"kind": "currentValue", "initial": "é"}}\r\n}\r\n'
    path.write_bytes(text.encode(encoding))
    assert stored(start("--load", str(path)), S) == ["é"]


def test_a_missing_file_stops_the_start_and_is_named(tmp_path):
    missing = str(tmp_path / "missing.json")
    assert missing in refusal("--memory", "--port", "0", "--load", missing)


def test_a_definition_in_the_file_is_held_to_the_limit(load):
    path = load({"pipelines": {"p": {"source": {"just": "x" * 2000}}}})
    assert "--max-definition" in refusal("--memory", "--max-definition", "1KiB", "--load", path)


def test_a_name_that_is_given_twice_is_refused(load):
    path = load('{"subjects": {"temps": {}, "temps": {"kind": "replay"}}}')
    assert '"temps" is given twice' in refusal("--memory", "--load", path)


def test_the_file_repairs_a_stored_pipeline_that_is_no_longer_valid(serve, data, load):
    first = serve()
    first.put("/pipelines/p", {"source": {"just": 1}, "operators": [{"map": "."}] * 3})
    first.stop()
    assert "--load" in refusal("--data", str(data), "--max-operators", "2")
    repaired = {"pipelines": {"p": {"source": {"just": 2}}}}
    serve("--max-operators", "2", "--load", load(repaired)).stop()
    assert serve("--max-operators", "2").subscribe("/pipelines/p/events").values(1) == [2]
