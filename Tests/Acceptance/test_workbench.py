"""The pipeline workbench, in Chromium and Firefox."""

import json

import pytest
from always import SUM, P, S, always, expect_log
from console import card, lane
from harness import eventually
from rigs import command, exists, stored

pytestmark = pytest.mark.patient


def write(console, source, *operators):
    lines = ",\n".join(json.dumps(operator) for operator in operators)
    console.field("Definition").fill(
        f'{{"source": {json.dumps(source)}, "operators": [\n{lines}\n]}}'
    )


def test_live_marbles_show_each_stage_and_a_click_shows_a_value(weir, visit):
    console = visit(weir, "/workbench")
    console.press("Pause")
    write(console, {"subject": "in"}, {"filter": ".n > 1"}, {"map": ".n * 10"})
    console.shows(".lane b", ["subject", "filter", "map"])
    eventually(lambda: exists(weir, "/subjects/in") and weir.get("/subjects/in")["subscribers"])
    weir.publish("in", {"n": 1})
    console.shows(lane(0), ["1"])
    console.page.wait_for_timeout(400)  # events that are closer share a marble
    console.field("Value, as JSON").fill('{"n": 2, "id": 12345678901234567890}')
    console.press("Publish")
    console.shows(lane(2), ["20"])
    console.page.locator(lane(1)).click()
    console.shows(".inspector", 'filter emitted.*{"n": 2, "id": 12345678901234567890}')


def test_errors_are_marked_at_what_caused_them(weir, visit):
    console = visit(weir, "/workbench")
    write(console, {"just": "a"}, "count", {"mapp": "."})
    console.shows(".fault", '^Line 3: mapp: .*Did you mean "map"')
    console.shows(".sheet mark", ['{"mapp": "."}'])
    write(console, {"just": "a"}, {"scan": {"initial": 0, "next": "$acc +"}})
    console.shows(".sheet mark", ['"next": "$acc +"'])
    console.field("Definition").fill('{"source": "never",\n"operators": [,]}')
    console.shows(".fault", '^Line 2: Expected a value, found ","')
    write(console, {"just": "a"}, {"map": "."}, {"map": ". + 1"})
    console.shows(".fault", "^Line 3: map: .*cannot be added")
    console.shows(lane(2, "warning"), ["!"])


def test_the_catalogue_adds_an_operator_and_the_pipeline_is_saved_and_deleted(weir, visit):
    weir.put("/pipelines/taken", {"source": "never"})
    console = visit(weir, "/workbench?subject=keys")
    console.field("Search the catalogue").fill("debounce")
    console.page.locator("summary:has(b:text-is('debounce'))").click()
    console.press("Add")
    console.field("Name").fill("taken")
    console.press("Save")
    console.shows(".title output", "Save again to replace it")
    console.field("Name").fill("calm")
    console.press("Save")
    console.shows("h1", ["calm"])
    assert weir.get("/definitions")["pipelines"] == {
        "calm": {"source": {"subject": "keys"}, "operators": [{"map": "."}, {"debounce": "300ms"}]},
        "taken": {"source": "never"},
    }
    console.press("Delete")
    console.press("Really delete?")
    eventually(lambda: not exists(weir, "/pipelines/calm"))


def test_what_is_not_saved_survives_a_look_elsewhere(weir, visit):
    console = visit(weir, "/workbench")
    write(console, {"just": "draft"})
    console.go("/")
    console.go("/workbench")
    console.shows(lane(0), ["draft"])


def test_a_preview_that_has_effects_waits_for_consent(weir, visit):
    weir.put("/pipelines/inner", {"source": {"just": 1}, "operators": [{"assign": "out"}]})
    weir.put("/subjects/jobs", {"whenFull": "block"})
    console = visit(weir, "/workbench")
    write(console, {"just": 0}, {"flatMap": {"publisher": {"pipeline": "inner"}}})
    console.shows(".notice p", "publishes to out")
    assert not exists(weir, "/subjects/out")
    console.press("Run it anyway")
    console.shows(lane(1), ["1"])
    assert stored(weir, "/subjects/out") == [1]
    write(console, {"merge": [{"subject": "jobs"}, {"http": "http://localhost:1/x"}]})
    console.shows(".notice p", "calls http://localhost:1/x and may hold up the producers of jobs")
    assert weir.get("/subjects/jobs")["subscribers"] == 0
    weir.put("/pipelines/slow", {"source": "never", "share": {"whenFull": "block"}})
    for source, name in [({"pipeline": "slow"}, "slow"), ({"subject": "*"}, "jobs")]:
        write(console, source)
        console.shows(".notice p", f"This one may hold up the producers of {name}")


def test_saving_keeps_the_timeline_and_asks_before_it_replaces_a_newer_definition(weir, visit):
    weir.put("/pipelines/p", {"source": {"subject": "in"}})
    console = visit(weir, "/pipelines/p")
    console.press("Simulate")
    console.field("JSON").first.fill("4242")
    weir.put("/pipelines/p", {"source": "never"})
    write(console, {"subject": "in"}, "count")
    console.press("Save")
    console.shows(".title output", "changed since you opened it")
    assert weir.get("/pipelines/p")["definition"] == {"source": "never"}
    console.press("Save")
    console.shows(".title output", [""])
    assert weir.get("/pipelines/p")["definition"]["operators"] == ["count"]
    console.shows(lane(0), "4242")


def test_a_simulation_follows_its_timeline_and_exports_a_test_that_passes(demo, visit, tmp_path):
    demo.put("/pipelines/keys", {"source": {"subject": "in"}, "operators": [{"debounce": "500ms"}]})
    noisy = {"source": {"timer": "1s"}, "operators": [{"assign": "in"}]}
    demo.put("/pipelines/noisy", {**noisy, "share": {"connect": "manual"}})
    console = visit(demo, "/workbench")
    console.press("Simulate")
    write(console, {"pipeline": "keys"}, {"assign": "out"})
    console.shows(lane(1), ["2", "3", "5"])
    console.field("JSON").nth(2).fill("oops")
    console.shows(f"{card('Marbles')} output", "Step 3: That is not JSON")
    console.field("JSON").nth(2).fill('"ok"')
    console.press("Add a step")
    console.field("Action").last.select_option("finish")
    console.field("At, in milliseconds").last.fill("4000")
    console.shows(lane(1), ["2", "ok", "5"])
    console.shows(lane(1, "finish"), [""])
    console.press("Export as a test")
    [text] = console.texts(".stage .snippet pre")
    assert json.loads(text)[0]["expectSubjects"] == {"out": [2, "ok", 5]}
    (tmp_path / "case.json").write_text(text)
    assert command("test", str(tmp_path / "case.json")).stdout == "1 passed, 0 failed\n"
    assert not exists(demo, "/subjects/out")


def test_every_entrys_example_is_surveyed_and_simulated(weir, visit):
    console = visit(weir, "/workbench?operator=debounce")
    console.shows(lane(1), ["2", "3"])
    script = """async () => {
      const { catalogue, survey } = await import("/console/definitions.js");
      const entries = await catalogue();
      return entries.map(({ name, testCase }) => {
        const { reads, effects } = survey(testCase.pipeline, entries);
        const used = (testCase.script ?? []).map((step) => step.subject).filter(Boolean);
        return [name, effects.length > 0, used.every((subject) => reads.has(subject))];
      });
    }"""
    surveyed = console.page.evaluate(script)
    effects = {name for name, has_effects, _ in surveyed if has_effects}
    assert effects >= {"assign", "handleEvents", "print", "http", "sse"}
    assert not effects & {"map", "flatMap", "merge"}
    # These compute the name.
    assert [name for name, _, is_read in surveyed if not is_read] == ["lookup", "switchToLatest"]


def test_an_edit_that_would_lose_state_is_refused(weir, visit):
    weir.put(P, always(S, SUM))
    weir.publish("s", 1, 2)
    console = visit(weir, P)
    console.follow("Edit")
    console.field("Definition").fill(json.dumps(always(S, "count")))
    console.press("Save")
    console.shows(".title output", "rebuild")
    console.errors[:] = [error for error in console.errors if "409" not in error]
    expect_log(weir, [1, 3])
    console.field("Definition").fill(json.dumps(always(S, "count", onChange="discard")))
    console.press("Save")
    console.shows(".badge", ["running"])


def test_an_edit_is_tried_on_history_and_its_effect_on_state_is_told(weir, visit):
    weir.put(P, always(S, SUM))
    weir.publish("s", 1, 2, 30)
    expect_log(weir, [1, 3, 33])
    console = visit(weir, "/workbench/p")
    console.press("Try on history")
    console.shows(f"{card('History')} output", "gave 3 events, and the edited one 3. They agree")
    console.shows(".forecast", [])

    capped = [{"map": "[., 10] | min"}, SUM]
    console.field("Definition").fill(json.dumps(always(S, *capped)))
    console.shows(".forecast", "Saving keeps the run's state")
    console.press("Try on history")
    console.shows(f"{card('History')} td", ["33", "13"])
    console.field("Definition").fill(json.dumps(always(S, *capped, onChange="rebuild")))
    console.shows(".forecast", "drops the run's state")
    assert stored(weir, P) == [1, 3, 33]


def test_your_own_operator_is_in_the_catalogue_and_can_be_previewed(weir, visit):
    times = {"description": "<b>Scales</b>", "params": {"n": 2}, "operators": [{"map": ". * $n"}]}
    weir.put("/pipelines/times", times)
    console = visit(weir, "/workbench")
    write(console, {"just": 21})
    console.shows("summary span", "<b>Scales</b>")
    console.page.locator("summary:has(b:text-is('times'))").click()
    console.press("Add")
    console.shows(lane(1), ["42"])
    console.follow("Open it")
    console.shows(".lane b", ["subject", "map"])


def test_a_pattern_of_current_values_is_a_live_table(weir, visit):
    weir.put("/subjects/score.*", {"kind": "currentValue"})
    weir.publish("score.bo", 1, 2)
    console = visit(weir, "/subjects/score.bo")
    console.follow("score.* as a table")
    cells = f"{card('Live table')} tbody :is(th, td)"
    console.shows(cells, ["score.bo", "2"])
    weir.publish("score.ann", "<i>")
    weir.publish("score.bo", 3)
    console.shows(cells, ["score.ann", '"<i>"', "score.bo", "3"])
    weir.request("DELETE", "/subjects/score.ann").ok()
    console.shows(cells, ["score.bo", "3"])
