"""Three nodes on three NATS servers, of which one at a time is killed or paused under load.

The nodes retain ten times their memory, one subject blocks, a group is worked on, and the running
sum is edited.
`WEIR_FAULTS=40` runs it long, and `WEIR_SEED` chooses other faults.
"""

import contextlib
import http.client
import itertools
import json
import os
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from always import always, reaches
from groups import Worker
from harness import eventually, settled
from nats import is_whole, leader, ready, rejoin, three_servers
from rigs import KIB, MIB, free_port, noise, stored
from test_cluster import grow_until_trimmed
from test_crashes import EVERYTHING, SEED, running_sum

pytestmark = pytest.mark.patient

FAULTS = int(os.environ.get("WEIR_FAULTS", "4"))
KINDS = list(itertools.product(("weir", "nats"), ("kill", "pause")))
BROKEN = (OSError, http.client.HTTPException)
RECOVERY_S = 60
MEMORY = 2 * MIB
QUEUE = "/subjects/more.queue"


class Clients:
    """Each goes to a node at random, and to another when that fails it."""

    def __init__(self, nodes, writers):
        self.nodes = nodes
        self.acknowledged = [0] * writers
        self.seen = {
            "/subjects/s/events": [],
            "/events?subject=*": [],
            "/pipelines/sum/events": [],
        }
        self.queued, self.edits = 0, 0
        self.resumes = 0
        self.worker = Worker()
        self.writing, self.reading = threading.Event(), threading.Event()
        self.writing.set()
        self.reading.set()

    def write(self, writer):
        choices, is_settled = random.Random(f"{SEED} {writer}"), True
        while self.writing.is_set() or (not is_settled and self.reading.is_set()):
            n, is_settled = self.acknowledged[writer], False
            body, key = b"[%d,%d]" % (writer, n), {"Idempotency-Key": f"{writer}-{n}"}
            with contextlib.suppress(*BROKEN):
                reply = choices.choice(self.nodes).request("POST", "/subjects/s", body, key, 1)
                if reply.status != 503 and reply.ok().body:
                    self.acknowledged[writer], is_settled = n + 1, True
            time.sleep(0.01)

    def enqueue(self):
        """Publishes to the subject that blocks, which an `always` run copies to `more.copied`."""
        choices, is_settled = random.Random(f"{SEED} queue"), True
        while self.writing.is_set() or (not is_settled and self.reading.is_set()):
            body, key, is_settled = (
                b"%d" % self.queued,
                {"Idempotency-Key": str(self.queued)},
                False,
            )
            with contextlib.suppress(*BROKEN):
                reply = choices.choice(self.nodes).request(
                    "POST", f"{QUEUE}?wait=500ms", body, key, 1
                )
                if reply.status not in (429, 503) and reply.ok().body:
                    self.queued, is_settled = self.queued + 1, True
            time.sleep(0.01)

    def edit(self):
        choices = random.Random(f"{SEED} edits")
        while self.writing.is_set():
            body = json.dumps(running_sum(choices)).encode()
            with contextlib.suppress(*BROKEN):
                reply = choices.choice(self.nodes).request("PUT", "/pipelines/sum", body, {}, 5)
                self.edits += reply.status != 503 and bool(reply.ok())
            time.sleep(1)

    def work(self):
        choices = random.Random(f"{SEED} work")
        while self.writing.is_set():
            if not self.worker.turn(choices.choice(self.nodes)):
                time.sleep(0.1)

    def read(self, path):
        """A gap or a reset fails the test."""
        choices, position = random.Random(f"{SEED} {path}"), None
        while self.reading.is_set():
            stream = self._open(choices.choice(self.nodes), path, position)
            if not stream:
                time.sleep(0.1)
                continue
            moves_on = time.monotonic() + choices.uniform(0.5, 5)
            while time.monotonic() < moves_on and (event := stream.poll(1)):
                assert event.name in ("message", "weir-subscription"), (path, position, event)
                position = event.id
                self.resumes += event.name != "message"
                self.seen[path] += [event.json] if event.name == "message" else []
            stream.close()

    @staticmethod
    def _open(weir, path, position):
        start = f"{path}{'&' if '?' in path else '?'}from=start"
        try:
            stream = weir.open(start, {"Last-Event-ID": position} if position else {})
        except (*BROKEN, AssertionError):  # closed before the headers
            return None
        assert stream.status in (200, 503)
        return stream if stream.status == 200 else None


def test_faults_lose_nothing_repeat_nothing_and_leave_one_order(start, tmp_path):
    dice = random.Random(SEED)
    with three_servers(tmp_path) as servers, ThreadPoolExecutor(10) as pool:
        flags = ("--nats", ",".join(each.url for each in servers), "--replicas", "3")
        flags += (
            "--threads",
            "1",
            "--snapshot-every",
            "8MiB",
            "--max-memory",
            f"{MEMORY // KIB}KiB",
        )
        nodes = [ready(start(*flags, port=free_port()), RECOVERY_S) for _ in range(3)]
        nodes[0].put("/subjects/s", {"retain": EVERYTHING})
        nodes[0].put("/pipelines/sum", running_sum(random.Random(SEED)))
        for path in ("/subjects/more.ballast", "/subjects/more.copied"):
            nodes[0].put(path, {"retain": EVERYTHING})
        ballast = [noise(MEMORY // 16) for _ in range(160)]
        for value in ballast:
            nodes[0].publish("more.ballast", value)
        nodes[0].put(QUEUE, {"whenFull": "block", "retain": {"values": 2}})
        nodes[0].put(
            "/pipelines/copy", always({"subject": "more.queue"}, {"assign": "more.copied"})
        )
        clients = Clients(nodes, writers=4)
        clients.worker.define(nodes[0])
        writers = [pool.submit(clients.write, n) for n in range(4)]
        writers += [pool.submit(job) for job in (clients.enqueue, clients.edit, clients.work)]
        readers = [pool.submit(clients.read, path) for path in clients.seen]

        def expect(condition):
            eventually(
                lambda: (
                    condition() or any(job.done() and job.result() for job in writers + readers)
                ),
                RECOVERY_S,
            )

        def expect_progress():
            goal = sum(clients.acknowledged) + 100
            expect(lambda: sum(clients.acknowledged) >= goal)

        try:
            plan = (kind for _ in itertools.count() for kind in dice.sample(KINDS, len(KINDS)))
            for victim, fault in itertools.islice(plan, FAULTS):
                expect_progress()
                n = dice.randrange(3)
                process = (nodes if victim == "weir" else servers)[n].process
                process.send_signal(signal.SIGKILL if fault == "kill" else signal.SIGSTOP)
                time.sleep(dice.uniform(1, 8))
                expect_progress()
                if fault == "pause":
                    process.send_signal(signal.SIGCONT)
                elif victim == "weir":
                    process.wait()
                    nodes[n] = start(*flags, port=free_port())
                else:
                    process.wait()
                    rejoin(servers[n], servers)
                expect(lambda: is_whole(servers))
            clients.writing.clear()
            for job in writers:
                job.result(RECOVERY_S)
            total = sum(clients.acknowledged)
            expect(lambda: all(len(values) >= total for values in clients.seen.values()))
        finally:
            clients.writing.clear()
            clients.reading.clear()
        for job in readers:
            job.result()

        # Older values are in another stream, which may still be electing after the last fault.
        eventually(lambda: leader(servers, "WEIR_VALUES"), RECOVERY_S)
        log = stored(ready(nodes[0]), "/subjects/s")
        for writer, count in enumerate(clients.acknowledged):
            assert [n for k, n in log if k == writer] == list(range(count))
        sums = list(itertools.accumulate(map(sum, log)))
        assert list(clients.seen.values()) == [
            log,
            [{"subject": "s", "value": v} for v in log],
            sums,
        ]
        for weir in (*nodes, start(*flags)):
            assert (stored(ready(weir), "/subjects/s"), stored(weir, "/pipelines/sum")) == (
                log,
                sums,
            )
            assert stored(weir, "/subjects/more.ballast") == ballast
            reaches(
                lambda w=weir: stored(w, "/subjects/more.copied"),
                list(range(clients.queued)),
                RECOVERY_S,
            )
        clients.worker.finish(nodes[0], log, RECOVERY_S + total / 100)
        assert clients.queued and clients.edits
        print(
            f"{FAULTS} faults, {total} values, {clients.queued} through block, "
            f"{clients.edits} edits, {clients.resumes} resumes"
        )


def test_trimmed_streams_are_whole_after_every_nats_server_has_restarted(start, tmp_path):
    with three_servers(tmp_path) as servers:
        flags = ("--nats", ",".join(each.url for each in servers), "--replicas", "3")
        first = ready(start(*flags, "--snapshot-every", "64KiB"), RECOVERY_S)
        first.publish("s", "early")
        grow_until_trimmed(first, servers[0], servers[0].state()["last_seq"])
        first.publish("s", "late")
        first.stop()
        kept = settled(lambda: servers[0].state()["first_seq"])
        for server in servers:
            server.close()
        for server in servers:
            server.start()
        assert stored(ready(start(*flags), RECOVERY_S), "/subjects/s") == ["early", "late"]
        assert servers[0].state()["first_seq"] == kept
