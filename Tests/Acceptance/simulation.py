"""Posts test files to /simulate and judges the replies here, so that `weir test` is checked too."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from harness import Weir

JSON_TYPE = {"Content-Type": "application/json"}


class Digits(str):
    """A number, as it was spelled."""


def load(path: Path) -> Any:
    return json.loads(path.read_bytes(), parse_int=Digits, parse_float=Digits)


def dump(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(k)}:{dump(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(dump, value)) + "]"
    return str(value) if isinstance(value, Digits) else json.dumps(value)


def same(a: Any, b: Any) -> bool:
    """Equality as JSON: true is not 1, 1.0 is, and integers of 64 bits are exact."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, Digits) and isinstance(b, Digits):
        if all(n.lstrip("-").isdigit() and abs(float(n)) <= 2**63 for n in (a, b)):
            return int(a) == int(b)
        return float(a) == float(b)
    return type(a) is type(b) and a == b


def matches(expected: dict[str, Any], event: dict[str, Any]) -> bool:
    def member(key: str) -> bool:
        if key in ("fail", "warning") and isinstance(expected[key], dict):
            return all(k in event[key] and same(v, event[key][k]) for k, v in expected[key].items())
        return same(expected[key], event[key])

    return all(key in event and member(key) for key in expected)


def fault(weir: Weir, case: dict[str, Any]) -> str | None:
    request = {k: v for k, v in case.items() if k not in ("name", "expect", "expectSubjects")}
    try:
        reply = weir.request("POST", "/simulate", dump(request).encode(), JSON_TYPE)
    except OSError as error:
        raise AssertionError(f"no reply to the case: {case['name']}") from error
    if reply.status != 200:
        return f"{reply.status} {reply.body[:300]!r}"
    result = json.loads(reply.body, parse_int=Digits, parse_float=Digits)
    expected, events = case["expect"], result["events"]
    if len(expected) != len(events) or not all(map(matches, expected, events)):
        return f"expected {dump(expected)[:400]}, got {dump(events)[:400]}"
    for name, values in case.get("expectSubjects", {}).items():
        if not same(values, result["subjects"].get(name, [])):
            return f"expected {dump(values)[:400]} on {name}, got {dump(result['subjects'])[:400]}"
    return None


def check_files(weir: Weir, paths: list[Path]) -> None:
    cases = [(path, case) for path in paths for case in load(path)]
    assert cases, "no cases found"
    faults = [f"{p.name}: {c['name']}: {why}" for p, c in cases if (why := fault(weir, c))]
    assert not faults, f"{len(faults)} of {len(cases)} cases failed:\n" + "\n".join(faults[:40])
