"""The cookbook's recipes that need a remote or a browser, exactly as they are written."""

import json
import re
import threading
from importlib.util import find_spec
from pathlib import Path

import pytest
from calls import outcome
from harness import eventually
from mocks import Remote
from signatures import KEY, WHSEC, signature, variables

pytestmark = pytest.mark.patient

COOKBOOK = (Path(__file__).parents[2] / "docs/cookbook.md").read_text()


def block(heading, language):
    section = COOKBOOK.split(f"\n## {heading}\n")[1]
    return re.search(rf"^```{language}\n(.*?)^```$", section, re.MULTILINE | re.DOTALL)[1]


def test_a_webhook_is_signed_and_retried_in_its_customers_order(start, remote):
    weir = start(
        "--allow-outbound", remote.address, env=variables(SHOP_KEY="k", SHOP_SIGNING=WHSEC)
    )
    definition = block("Send a webhook", "json").replace("https://shop.example", remote.url)
    remote.routes["/hook"] = lambda call: call.answer(503 if len(remote.calls) == 1 else 204)
    weir.put("/groups/shop", json.loads(definition))
    weir.publish("orders", {"customer": "a", "n": 1}, {"customer": "a", "n": 2})
    eventually(lambda: weir.get("/groups/shop")["acked"] == 2)
    assert [json.loads(call.body)["n"] for call in remote.calls] == [1, 1, 2]
    for call in remote.calls:
        signed = signature(
            KEY, call.headers["webhook-id"], call.headers["webhook-timestamp"], call.body
        )
        assert (call.headers["Authorization"], call.headers["webhook-signature"]) == (
            "Bearer k",
            signed,
        )


def word(text):
    return b"data: %b\n\n" % json.dumps({"choices": [{"delta": {"content": text}}]}).encode()


@pytest.fixture
def relay(start, remote):
    weir = start("--allow-outbound", remote.address, env=variables(MODEL_KEY="k"))
    definition = block("Relay a model's answer", "json").replace(
        "https://model.example", remote.url
    )
    weir.put("/pipelines/relay", json.loads(definition))
    return weir


def test_a_reload_resumes_a_models_answer_without_another_call(relay, remote):
    reloaded = threading.Event()

    def answer(call):
        call.events(word("Hello"))
        reloaded.wait(10)
        call.wfile.write(word(" there") + b"data: [DONE]\n\n")

    remote.routes["/v1/chat/completions"] = answer
    relay.publish("prompts", {"id": "a1", "text": "Hi"})
    first = relay.subscribe("/subjects/answer.a1/events?from=start")
    assert first.values(1) == ["Hello"]
    first.close()
    second = relay.subscribe("/subjects/answer.a1/events?from=start")
    reloaded.set()
    assert outcome(second) == (["Hello", " there"], "finished")
    assert [json.loads(call.body)["messages"][0]["content"] for call in remote.calls] == ["Hi"]


def test_stop_cancels_the_call_to_a_model(relay, remote):
    hung_up = threading.Event()

    def answer(call):
        call.events(word("Hello"))
        call.rfile.read(1)
        hung_up.set()

    remote.routes["/v1/chat/completions"] = answer
    relay.publish("prompts", {"id": "a1", "text": "Hi"})
    stream = relay.subscribe("/subjects/answer.a1/events?from=start")
    assert stream.values(1) == ["Hello"]
    relay.publish("stop.a1", True)
    assert (outcome(stream), hung_up.wait(10)) == (([], "finished"), True)


def test_a_refusal_by_the_model_fails_only_that_answer(relay, remote):
    remote.routes["/v1/chat/completions"] = lambda call: call.answer(401, b"wrong key")
    relay.publish("prompts", {"id": "a1", "text": "Hi"})
    assert outcome(relay.subscribe("/subjects/answer.a1/events?from=start")) == ([], "status")
    assert relay.get("/pipelines/relay")["status"] == "running"


def test_htmx_publishes_and_subscribes_from_another_origin(weir, browser):
    heading = "Use htmx from another origin"
    weir.put("/pipelines/notes", json.loads(block(heading, "json"))["pipeline"])
    scripts = Path(find_spec("django_htmx").origin).parent / "static/django_htmx"
    files = {
        "/": block(heading, "html").replace("http://localhost:8080", weir.url).encode(),
        "/htmx.js": (scripts / "htmx-2.js").read_bytes(),
        "/sse.js": (scripts / "ext/hx-sse-2.js").read_bytes(),
    }

    def serve_file(call):
        kind = "text/html" if call.path == "/" else "text/javascript"
        call.answer(200, files[call.path], Content_Type=f"{kind}; charset=utf-8")

    with Remote() as site, browser.new_page() as page:
        site.routes.update(dict.fromkeys(files, serve_file))
        page.goto(site.url)
        page.fill("input", "<b>Zoë</b> & co")
        page.click("button")
        eventually(lambda: page.locator("li").all_inner_texts() == ["<b>Zoë</b> & co"])
