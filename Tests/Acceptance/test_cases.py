"""The test files of pipelines: each case stands once, holds, and fits the schema."""

import json
from collections import defaultdict
from pathlib import Path

import jsonschema
import pytest
from rigs import command, public_data
from simulation import check_files

TESTS = Path(__file__).resolve().parent.parent
# The operators' own tests also save and restore the second folder's cases at every step.
FOLDERS = ("Cases", "OperatorsTests/Cases")
FILES = [path for folder in FOLDERS for path in sorted((TESTS / folder).glob("*.json"))]


def every_case():
    """Each case, with words that say where it stands."""
    found = [
        (f"{path.relative_to(TESTS)}: {case['name']}", case)
        for path in FILES
        for case in json.loads(path.read_text())
    ]
    assert found
    return found


def test_no_case_stands_twice_under_any_name():
    places = defaultdict(list)
    for place, case in every_case():
        places[json.dumps(case | {"name": None}, sort_keys=True)].append(place)
    assert [copies for copies in places.values() if len(copies) > 1] == []


def test_weir_test_passes_the_projects_cases():
    result = command("test", *map(str, FILES))
    assert (result.returncode, result.stdout.split()[-2:]) == (0, ["0", "failed"]), result.stdout


def test_simulate_gives_each_case_its_expected_events(weir):
    check_files(weir, FILES)


def test_simulate_agrees_with_the_examples_in_the_manual_of_jq(weir):
    check_files(weir, [public_data("jq-manual.json")])


@pytest.fixture
def schema(weir):
    document = weir.get("/schema.json")
    validator = jsonschema.validators.validator_for(document)
    validator.check_schema(document)
    return validator(document)


def test_the_schema_accepts_every_pipeline_of_the_cases(schema):
    refused = [
        place
        for place, case in every_case()
        for pipeline in (case["pipeline"], *case.get("pipelines", {}).values())
        if isinstance(pipeline, dict) and not schema.is_valid(pipeline)
    ]
    assert refused == []


def test_the_schema_rejects_what_is_no_pipeline(schema):
    assert schema.is_valid({"source": {"subject": "s"}, "operators": [{"map": ". * 2"}]})
    wrong = [
        {"params": {}},
        {"source": {"subjekt": "s"}},
        {"source": "never", "operators": [{"mapp": "."}]},
        {"source": "never", "operators": [{"map": 1}]},
    ]
    assert [definition for definition in wrong if schema.is_valid(definition)] == []
