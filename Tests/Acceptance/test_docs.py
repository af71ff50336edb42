"""The examples in the README and the manual do what they say.

A `console` block is a shell session, in which `…` stands for any text on one line.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import binary, eventually
from nats import recent_program
from rigs import ADMIN, bearer, command, environment, free_port
from tokens import SECRET

ROOT = Path(__file__).resolve().parents[2]
PAGES = {path.name: path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
MARK = "@@next@@"
# What a page says that its server and its shell have in their environment.
VARIABLES = {
    "security.md": {"WEIR_TOKEN": ADMIN, "WEIR_JWT_SECRET": SECRET},
    "webhooks.md": {"WEIR_SECRET_GITHUB": "It's a Secret to Everybody"},
    "webhook-gateway.md": {"WEIR_SECRET_GITHUB": "from-github", "WEIR_SECRET_APP": "for-my-app"},
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", PAGES[page], re.MULTILINE | re.DOTALL)


def pages_with(language):
    return sorted(page for page in PAGES if blocks(page, language))


def session(page):
    """The commands of a page, each with the output that it shows."""
    steps = []
    for line in "".join(blocks(page, "console")).splitlines():
        if line.startswith("$ "):
            steps.append([line[2:], ""])
        elif line.startswith("> "):
            steps[-1][0] += "\n" + line[2:]
        else:
            steps[-1][1] += line + "\n"
    return steps


@pytest.mark.parametrize("page", pages_with("console"))
def test_a_pages_commands_print_what_it_shows(start, tmp_path, page):
    secrets = VARIABLES.get(page, {})
    port = free_port()
    flags = ["--data", str(tmp_path / "weir-data")]
    if "--allow-outbound localhost:8080" in PAGES[page]:
        flags += ["--allow-outbound", f"localhost:{port}"]
    weir = start(*flags, env=secrets, port=port)
    steps = session(page)
    script = f"\necho {MARK}\n".join(line for line, _ in steps)
    variables = environment(HOME=str(tmp_path), **secrets)
    variables["PATH"] = f"{Path(binary()).parent}:{variables['PATH']}"
    result = subprocess.run(
        ["bash", "-c", script.replace("localhost:8080", f"localhost:{weir.port}")],
        cwd=tmp_path,
        env=variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=60,
        check=False,
    )
    for (line, shown), printed in zip(steps, result.stdout.split(MARK + "\n"), strict=True):
        pattern = ".*".join(map(re.escape, shown.rstrip().split("…")))
        assert re.fullmatch(pattern, printed.rstrip()), f"$ {line}\n{printed}"


def test_every_case_in_the_manual_holds(tmp_path):
    found = [(page, json.loads(text)) for page in PAGES for text in blocks(page, "json")]
    cases = [
        {"name": page, **case}
        for page, case in found
        if isinstance(case, dict) and "expect" in case
    ]
    (tmp_path / "cases.json").write_text(json.dumps(cases))
    result = command("test", str(tmp_path / "cases.json"))
    assert result.stdout == f"{len(cases)} passed, 0 failed\n", result.stdout + result.stderr


def test_the_readmes_script_logs_values_and_gaps(weir, tab):
    (script,) = blocks("README.md", "js")
    weir.put("/subjects/temps", {"retain": {"values": 1}})
    tab.evaluate(
        f"""() => {{
          window.logged = [];
          const console = {{log: (...words) => logged.push(words)}};
          {script.replace("http://localhost:8080", weir.url)}
          window.source = source;
        }}"""
    )
    eventually(lambda: weir.get("/subjects/temps")["subscribers"])
    weir.publish("temps", 1, 2, {"c": 3})
    eventually(lambda: tab.evaluate("logged") == [["missed", 2], [{"c": 3}]])
    tab.evaluate("source.close()")


def test_the_token_streaming_pages_script_shows_the_whole_answer(weir, tab):
    (script,) = blocks("token-streaming.md", "js")
    weir.publish("answer.a1", "Hello", ",\n")
    tab.evaluate(f"() => {{ {script.replace('http://localhost:8080', weir.url)} }}")
    weir.publish("answer.a1", " world")
    weir.request("POST", "/subjects/answer.a1/finish").ok()
    assert tab.locator("pre.finished").text_content() == "Hello,\n world"


def test_the_browser_pages_script_takes_values_until_it_breaks(weir, tab):
    script, _ = blocks("browser.md", "js")
    weir.put("/subjects/temps", {"retain": {"values": 3}})
    weir.publish("temps", *({"c": c} for c in (10, 20, 34, 40)))
    logged = tab.evaluate(
        f"""async () => {{
          const logged = [], console = {{log: (...words) => logged.push(words)}};
          {script.replace("http://localhost:8080", weir.url)}
          return logged;
        }}"""
    )
    assert logged == [["missed", 1], [{"c": 20}], [{"c": 34}]]


def test_the_browser_pages_worker_acknowledges_what_it_is_given(weir, tab):
    _, script = blocks("browser.md", "js")
    weir.put("/groups/mailers", {"subject": "mail"})
    weir.publish("mail", {"to": "desk@example.com"})
    tab.evaluate(
        f"""() => {{
          window.logged = [];
          const console = {{log: (...words) => logged.push(words)}};
          const run = async () => {{ {script.replace("http://localhost:8080", weir.url)} }};
          run().catch(() => {{}});
        }}"""
    )
    eventually(lambda: weir.get("/groups/mailers")["acked"] == 1)
    assert tab.evaluate("logged") == [["sending to", "desk@example.com", "attempt", 1]]
    weir.request("DELETE", "/groups/mailers").ok()


def test_the_security_pages_script_makes_a_token_that_works(start):
    (script,) = blocks("security.md", "python")
    made = subprocess.check_output(
        [sys.executable, "-c", script], env={"WEIR_JWT_SECRET": SECRET}, text=True
    )
    weir = start("--jwt-secret", SECRET)
    weir.headers = bearer(made.strip())
    weir.subscribe("/subjects/inbox.ann/events")
    weir.send("POST", "/subjects/inbox.ann", 1).problem(403, "forbidden")


def test_the_security_pages_commands_sign_a_user_in_through_a_provider(tmp_path):
    (script,) = blocks("security.md", "sh")
    ports = {usual: str(free_port()) for usual in ("9400", "8080")}
    script = re.sub("|".join(ports), lambda found: ports[found[0]], script)
    variables = environment(WEIR_TOKEN=ADMIN)
    folders = f"{Path(binary()).parent}:{Path(sys.executable).parent}"
    variables["PATH"] = f"{folders}:{variables['PATH']}"
    shell = ["bash", "-c", f"trap 'kill -KILL $(jobs -p)' EXIT\n{script}"]
    output = subprocess.check_output(shell, cwd=tmp_path, env=variables, text=True, timeout=90)
    assert output.split()[-3:] == ['"hello"', "403", "401"]


def test_the_cluster_pages_commands_start_two_nodes_of_one_weir_on_a_nats_that_syncs(tmp_path):
    (script,) = blocks("cluster.md", "sh")
    ports = {usual: str(free_port()) for usual in ("4222", "8222", "8081", "8082")}
    script = re.sub("|".join(ports), lambda found: ports[found[0]], script)
    a, b = (f"localhost:{ports[usual]}" for usual in ("8081", "8082"))
    wait = "curl -sf --retry 20 --retry-delay 1 --retry-all-errors -o /dev/null"
    script += f"""trap 'kill -KILL $(jobs -p)' EXIT
      {wait} {a}/readyz && {wait} {b}/readyz
      curl -s localhost:{ports["8222"]}/jsz -o jsz
      curl -s {a}/subjects/s -d 42 -o /dev/null && curl -s {b}/subjects/s/value"""
    variables = environment()
    folders = f"{Path(binary()).parent}:{Path(recent_program()).parent}"
    variables["PATH"] = f"{folders}:{variables['PATH']}"
    output = subprocess.check_output(["bash", "-c", script], cwd=tmp_path, env=variables, text=True)
    assert output.split()[-1] == "42"
    report = json.loads((tmp_path / "jsz").read_text())
    assert report["config"]["sync_always"] and report["streams"]


def test_links_within_the_manual_lead_somewhere():
    for page, text in PAGES.items():
        folder = ROOT if page == "README.md" else ROOT / "docs"
        for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", text):
            path = folder / (target or page)
            assert path.exists(), f"{page} links to {target}"
            headings = re.findall(r"^#+ (.*)", path.read_text() if anchor else "", re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
            assert not anchor or anchor in anchors, f"{page} links to {target}#{anchor}"


def test_the_architecture_page_names_only_what_is_there():
    files = [path for top in ("Sources", "Tests") for path in (ROOT / top).rglob("*.swift")]
    words = set(re.findall(r"\w+", " ".join(f"{path} {path.read_text()}" for path in files)))
    names = re.findall(r"`([A-Z][\w.]*)(?:<T>)?`", PAGES["architecture.md"])
    missing = [name for name in names if not words.issuperset(name.split("."))]
    assert len(names) > 100
    assert missing == []


def test_the_contributing_pages_commands_select_tests():
    text = (ROOT / "CONTRIBUTING.md").read_text()
    [arguments] = re.findall(r"\.venv/bin/pytest (.*)", text)
    collect = [sys.executable, "-m", "pytest", "--collect-only", *arguments.split()]
    subprocess.run(collect, cwd=ROOT, check=True, capture_output=True)
    suites = re.findall(r"swift test --filter (?:\w+\.)?(\w+)", text)
    assert suites
    assert all(any((ROOT / "Tests").rglob(f"{suite}.swift")) for suite in suites)
