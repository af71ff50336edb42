"""The defaults of `--threads` and `--max-memory` follow the cgroup's limits.

Making a real cgroup takes privileges. So each server runs in a mount namespace of its own, where
/proc tells it of a cgroup that is a plain folder. ControlGroupTests covers other layouts.
"""

import os
import re
import subprocess

import pytest
from harness import binary, eventually
from proxy import running
from rigs import MIB, cases, environment

CORES = len(os.sched_getaffinity(0))
# Root needs no user namespace, and in a chroot can have none.
UNSHARE = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
COVER_PROC = "mount --bind cgroup /proc/$$/cgroup && mount --bind mountinfo /proc/$$/mountinfo"


@pytest.fixture
def log_of_start(tmp_path):
    """Starts Weir below a cgroup with those limits. Returns its log, and its number of threads."""
    (tmp_path / "cgroup").write_text("0::/parent/weir\n")
    (tmp_path / "mountinfo").write_text(f"31 24 0:27 / {tmp_path} rw - cgroup2 cgroup2 rw\n")
    (tmp_path / "parent/weir").mkdir(parents=True)
    if subprocess.run([*UNSHARE, "sh", "-c", COVER_PROC], cwd=tmp_path, check=False).returncode:
        pytest.skip("needs a mount namespace")

    def start(cpu, memory, *flags, **variables):
        (tmp_path / "parent/cpu.max").write_text(f"{cpu} 100000\n")
        (tmp_path / "parent/memory.max").write_text(f"{memory}\n")
        serve = [binary(), "serve", "--memory", "--port", "0", *flags]
        line = [*UNSHARE, "sh", "-c", f'{COVER_PROC} && exec "$@"', "sh", *serve]
        log = tmp_path / "weir.log"
        with running(line, log, cwd=tmp_path, env=environment(**variables)) as weir:
            eventually(lambda: "listening" in log.read_text() or weir.poll() is not None)
            assert weir.poll() is None, log.read_text()
            return log.read_text(), len(os.listdir(f"/proc/{weir.pid}/task"))

    return start


def chosen(log):
    found = re.search(r"running with --threads (\d+) and --max-memory (\w+) ", log)
    assert found, log
    return int(found[1]), found[2]


@cases(
    "cpu, memory, expected",
    {
        "no limits": ("max", "max", (CORES, "512MiB")),
        "part of a core": (20_000, 256 * MIB, (1, "128MiB")),
        "rounded": (120_000, 500_000_000, (min(2, CORES), "238MiB")),
        "more than the usual": ((CORES + 1) * 100_000, 4096 * MIB, (CORES, "512MiB")),
    },
)
def test_the_defaults_follow_the_limits(log_of_start, cpu, memory, expected):
    assert chosen(log_of_start(cpu, memory)[0]) == expected


def test_flags_and_variables_win_over_the_limits(log_of_start):
    _, usual_threads = log_of_start(100_000, 256 * MIB)
    by_flags = log_of_start(100_000, 256 * MIB, "--threads", "3", "--max-memory", "1GiB")
    by_variables = log_of_start(100_000, 256 * MIB, WEIR_THREADS="3", WEIR_MAX_MEMORY="1GiB")
    for log, threads in (by_flags, by_variables):
        assert chosen(log) == (3, "1GiB")
        assert threads == usual_threads + 2


def test_the_log_gives_the_limits(log_of_start):
    log, _ = log_of_start(150_000, 256 * MIB)
    assert f"(usable cores: {CORES}, cgroup CPU limit: 1.5, cgroup memory limit: 256MiB)" in log
