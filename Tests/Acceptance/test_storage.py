"""The store as its operator meets it: the folder, its size, backups, and a failing disk."""

import contextlib
import resource
import shutil
import sqlite3
import stat
import subprocess

import pytest
from harness import binary, eventually
from rigs import (
    KIB,
    MIB,
    bearer,
    command,
    environment,
    limited,
    memory_within,
    noise,
    refusal,
    stored,
)
from writers import Writers, expect_numbered, numbering


def size(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


def fill(weir, subject, mebibytes):
    values = [noise(32 * KIB) for _ in range(32 * mebibytes)]
    for first in range(0, len(values), 4):
        weir.publish(subject, *values[first : first + 4])
    return values


def test_with_no_flag_the_store_is_in_weir_data_and_private(tmp_path):
    serve = [binary(), "serve", "--port", "0"]
    with subprocess.Popen(serve, cwd=tmp_path, env=environment(), stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        server.terminate()
    folder = tmp_path / "weir-data"
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()} == {0o600}


def test_a_folder_may_have_any_name_and_missing_parents(start, tmp_path):
    folder = str(tmp_path / "a b" / "file:ü?mode=ro#%41") + "/"
    weir = start("--data", folder)
    weir.publish("s", 1)
    weir.kill()
    assert stored(start("--data", folder), "/subjects/s") == [1]


def test_after_a_clean_stop_the_database_is_one_file(serve, start, data, tmp_path):
    weir = serve()
    weir.publish("s", 1)
    weir.stop()
    shutil.copy(data / "weir.db", tmp_path)
    assert stored(start("--data", str(tmp_path)), "/subjects/s") == [1]


def test_a_file_in_place_of_the_folder_is_named(data):
    data.write_text("mine")
    assert str(data) in refusal("--port", "0", "--data", str(data))
    assert data.read_text() == "mine"


def test_a_store_of_a_newer_format_is_refused_and_left_untouched(serve, data):
    serve().stop()
    with contextlib.closing(sqlite3.connect(data / "weir.db")) as database:
        database.execute("PRAGMA user_version = 99")
    before = {path: path.read_bytes() for path in data.iterdir()}
    assert "newer Weir" in refusal("--port", "0", "--data", str(data))
    assert {path: path.read_bytes() for path in data.iterdir()} == before


def test_a_token_that_weir_made_is_kept(serve):
    weir = serve("--host", "0.0.0.0")
    token = eventually(lambda: weir.log().partition("admin token: ")[2].split())[0]
    weir.kill()
    serve("--host", "0.0.0.0").request("GET", "/subjects", headers=bearer(token)).ok()


@pytest.mark.parametrize("way", ["delete", "count", "bytes", "age", "expire"])
def test_what_is_no_longer_kept_gives_its_space_back(serve, data, way):
    weir = serve()
    weir.put("/subjects/*", {"expire": "2s" if way == "expire" else None})
    fill(weir, "s", 8)
    weir.kill()
    assert size(data) > 8 * MIB

    weir = serve()
    retain = {"count": {"values": 1}, "bytes": {"bytes": 1}, "age": {"age": "1ms"}}
    if way == "delete":
        weir.request("DELETE", "/subjects/s").ok()
    elif way in retain:
        weir.put("/subjects/s", {"retain": retain[way]})
    eventually(lambda: size(data) < 256 * KIB)


def test_the_store_stays_within_max_disk_and_the_largest_log_gives_way(serve, data):
    weir = serve("--max-disk", "8MiB", "--max-memory", "1MiB")
    weir.publish("small", 1, 2)
    for _ in range(24):
        newest = fill(weir, "large", 1)
        assert size(data) < 8 * MIB
    kept = stored(weir, "/subjects/large")
    assert kept[-32:] == newest and len(kept) > 4 * 32
    assert stored(weir, "/subjects/small") == [1, 2]


def test_a_failing_disk_turns_readiness_red_until_it_works(serve):
    weir = serve()
    weir.put("/subjects/volatile", {"durable": False})
    weir.publish("s", 1)
    weir.kill()
    weir = serve()
    with limited(weir, resource.RLIMIT_FSIZE, 32 * KIB):
        weir.send("POST", "/subjects/s", noise(200 * KIB)).problem(503, "unavailable")
        weir.request("GET", "/readyz").problem(503, "unavailable")
        assert command("health", WEIR_PORT=str(weir.port)).returncode == 1
        weir.send("PUT", "/pipelines/p", {"source": "never"}).problem(503, "unavailable")
        assert weir.subscribe("/subjects/s/events?from=start").values(1) == [1]
    eventually(lambda: weir.request("GET", "/readyz").status == 200)
    assert "storage fails" in weir.log() and "storage works again" in weir.log()


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=6m", "tmpfs", str(tmp_path)]
    if subprocess.run(mount, capture_output=True, check=False).returncode:
        pytest.skip("this user may not mount a file system")
    yield
    subprocess.run(["umount", "--lazy", str(tmp_path)], check=True)


def test_a_full_disk_leaves_room_to_delete(small_disk, start, data):
    weir = start("--data", str(data))
    weir.publish("kept", 1)
    eventually(lambda: weir.send("POST", "/subjects/s", noise(100 * KIB)).status == 503)
    assert "full" in weir.request("GET", "/readyz").problem(503, "unavailable")["detail"]
    assert size(data) > 4 * MIB
    weir.request("DELETE", "/subjects/s").ok()
    eventually(lambda: weir.request("GET", "/readyz").status == 200)
    weir.publish("kept", 2)
    assert stored(weir, "/subjects/kept") == [1, 2]


def test_damage_in_a_large_store_costs_a_gap_and_stops_nothing(serve, data):
    weir = serve()
    weir.put("/subjects/s", {"retain": {"bytes": 64 * MIB}})
    for first in range(0, 20_000, 500):
        weir.publish("s", *({"n": n, "pad": "x" * 1000} for n in range(first, first + 500)))
    weir.stop()
    with (data / "weir.db").open("r+b") as file:
        file.seek(300 * 4096)
        file.write(bytes(16 * 4096))

    weir = serve()
    assert weir.subscribe("/subjects/s/events?from=start").account(range(20_000))
    weir.put("/subjects/s", {"retain": {"values": 1}})
    weir.request("DELETE", "/subjects/s").ok()
    weir.publish("s", 1)
    assert "damaged" in weir.log()


def test_subscribers_keep_no_copy_of_what_they_read_from_disk(serve):
    weir, large = serve(), noise(MIB - 2)
    weir.put("/subjects/s", {"kind": "currentValue"})
    weir.publish("s", large)
    weir.stop()
    weir = serve()
    with memory_within(weir, 32 * MIB):
        for _ in range(80):
            assert weir.subscribe("/subjects/s/events").values(1) == [large]


def test_a_backup_of_a_busy_server_is_whole(serve, start, data, tmp_path):
    weir, writers, copy = serve(), Writers("s"), tmp_path / "copy"
    weir.put("/pipelines/p", numbering("s"))
    copy.mkdir()
    backup = [shutil.which("sqlite3"), data / "weir.db", f"VACUUM INTO '{copy}/weir.db'"]
    writers.round([weir], 200, then=lambda: subprocess.run(backup, check=True))

    restored = start("--data", str(copy))
    values = stored(restored, "/subjects/s")
    assert len(values) >= 200 and values == stored(weir, "/subjects/s")[: len(values)]
    expect_numbered(restored, "p", values)


@pytest.mark.parametrize(("sync", "is_flushed"), [("full", True), ("normal", False)])
def test_a_reply_follows_a_flush_unless_sync_is_normal(serve, tmp_path, sync, is_flushed):
    weir, calls = serve("--sync", sync), tmp_path / "calls"
    weir.publish("s", 0)
    trace = ["strace", "-f", "-o", calls, "-e", "fsync,fdatasync,sendto", "-p", weir.process.pid]
    with subprocess.Popen(map(str, trace), stderr=subprocess.PIPE, text=True) as tracer:
        if "attached" not in tracer.stderr.readline():
            pytest.skip("this user may not trace a process")
        for number in range(20):
            weir.publish("s", number)
        tracer.terminate()
    before_each_reply = calls.read_text().split("200 OK")[:-1]
    assert len(before_each_reply) >= 19
    assert all("sync(" in text for text in before_each_reply) == is_flushed


def test_a_browser_carries_on_across_a_crash(serve, tab):
    weir = serve()
    tab.evaluate(
        """(url) => {
          window.seen = [];
          window.source = new EventSource(url);
          for (const name of ["message", "weir-gap", "weir-reset"]) {
            source.addEventListener(name, (event) => seen.push(event.data));
          }
        }""",
        f"{weir.url}/subjects/s/events?from=start",
    )
    weir.publish("s", 1, 2)
    eventually(lambda: tab.evaluate("seen") == ["1", "2"])
    weir.kill()
    weir = serve(port=weir.port)
    weir.publish("s", 3)
    eventually(lambda: tab.evaluate("seen") == ["1", "2", "3"])
    tab.evaluate("source.close()")
