"""What Weir says of itself: its log, its metrics and its OpenAPI document."""

import json
import re
import subprocess

import pytest
from harness import binary, eventually
from openapi_spec_validator import OpenAPIV31SpecValidator
from prometheus_client.parser import text_string_to_metric_families
from rigs import command, environment, rest


def scrape(weir):
    reply = weir.request("GET", "/metrics").ok()
    assert reply.headers["content-type"].startswith("text/plain")
    families = text_string_to_metric_families(reply.body.decode())
    samples = [sample for family in families for sample in family.samples]
    series = {"/".join([s.name, *s.labels.values()]): s.value for s in samples}
    assert len(series) == len(samples), "a series is repeated"
    return series


def test_metrics_count_what_happened_in_the_same_few_series(serve):
    weir = serve()
    before = scrape(weir)
    weir.put("/subjects/s", {"retain": {"values": 3}})
    weir.put("/pipelines/p", {"source": {"subject": "t"}, "operators": [{"map": "1 / ."}]})
    paused, piped = (
        weir.subscribe("/subjects/s/events?demand=0"),
        weir.subscribe("/pipelines/p/events"),
    )
    weir.publish("s", 1, 2, 3, 4, 5)
    weir.publish("t", 0)
    piped.control("warning")
    weir.demand(paused, 1)
    assert (paused.control("gap")["missed"], paused.values(1)) == (2, [3])
    weir.request("GET", "/subjects/none").problem(404, "not_found")

    expected = {
        "weir_published_total": 6,
        "weir_delivered_total": 1,
        "weir_missed_total": 2,
        "weir_skipped_total": 1,
        "weir_lag_values": 2,
        "weir_lag_max_values": 2,
        "weir_subscriptions": 2,
        "weir_connections": 3,
        "weir_commit_seconds_count": 2,
        "weir_commit_seconds_bucket/+Inf": 2,
        "weir_http_errors_total/404": 1,
        "weir_ready": 1,
    }
    after = eventually(lambda: (series := scrape(weir))["weir_connections"] == 3 and series)
    assert {name: after[name] for name in expected} == expected
    assert after["weir_memory_bytes/logs"] > 0 and after["process_resident_memory_bytes"] > 10**6
    assert after.keys() == before.keys()


@pytest.mark.parametrize("format", ["text", "json"])
def test_a_value_cannot_forge_a_line_of_the_log(start, format):
    weir = start("--log", format)
    printing = {"source": {"just": 'a\n"b"\x1b'}, "operators": [{"print": "tag\ny"}]}
    weir.put("/pipelines/p", printing)
    rest(weir.subscribe("/pipelines/p/events"))
    weir.stop()
    lines = weir.log().splitlines()[1:]
    assert "running with --threads" in lines[0]
    assert len(lines[1:]) == 3 and "\x1b" not in weir.log()
    assert any("tag" in line for line in lines)
    if format == "json":
        assert all(set(json.loads(line)) == {"time", "level", "message"} for line in lines)


def test_a_start_that_fails_says_why_in_the_format_of_the_log():
    result = command("serve", "--memory", "--log", "json", "--load", "missing.json")
    assert "missing.json" in json.loads(result.stderr)["message"]


def test_a_log_that_nobody_reads_holds_nothing_up():
    serve = [binary(), "serve", "--memory", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    noisy = {"source": {"sequence": {"$jq": "[range(20000)]"}}, "operators": ["print", "count"]}
    with subprocess.Popen(serve, env=environment(), text=True, **pipes) as server:
        try:
            url = server.stdout.readline().split()[-1]
            run = ["curl", "-sm5", f"{url}/run?format=ndjson", "-d", json.dumps(noisy)]
            assert subprocess.check_output(run) == b"20000\n"
        finally:
            server.kill()


def test_the_openapi_document_is_valid_and_has_the_version(weir):
    document = weir.get("/openapi.json")
    OpenAPIV31SpecValidator(document).validate()
    assert command("--version").stdout == f"weir {document['info']['version']}\n"


ROUTES = {
    "/subjects": "get",
    "/subjects/{}": "get put post delete",
    "/subjects/{}/stream": "post put",
    **{f"/subjects/{{}}/{route}": "post" for route in ("finish", "fail")},
    **{f"/subjects/{{}}/{route}": "get" for route in ("events", "value", "values")},
    "/pipelines": "get",
    "/pipelines/{}": "get put delete",
    **{f"/pipelines/{{}}/{route}": "post" for route in ("connect", "disconnect")},
    **{f"/pipelines/{{}}/{route}": "get" for route in ("events", "value", "values")},
    "/subscriptions": "get",
    "/subscriptions/{}": "get delete",
    **dict.fromkeys(["/subscriptions/{}/demand", "/run", "/simulate"], "post"),
    **dict.fromkeys(["/events", "/definitions", "/operators", "/schema.json"], "get"),
    **dict.fromkeys(["/healthz", "/readyz", "/metrics"], "get"),
}


def test_the_openapi_document_lists_the_routes(weir):
    document = weir.get("/openapi.json")
    paths = {re.sub(r"\{[^}]*\}", "{}", path): item for path, item in document["paths"].items()}
    wanted = [(method, path) for path, methods in ROUTES.items() for method in methods.split()]
    assert [(method, path) for method, path in wanted if method not in paths.get(path, {})] == []
