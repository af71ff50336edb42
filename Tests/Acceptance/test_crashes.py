"""SIGKILL at random moments, under publishers, resuming subscribers, a group's worker, and an
`always` running sum that assigns each value on its way and is edited between the kills.

`WEIR_KILLS=200` runs it long, and `WEIR_SEED` chooses other moments.
"""

import itertools
import os
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from always import always
from groups import Worker
from harness import binary, eventually
from rigs import environment, stored
from writers import Writers, rest_of_values

KILLS = int(os.environ.get("WEIR_KILLS", "12"))
SEED = int(os.environ.get("WEIR_SEED", "1"))
EVERYTHING = {"values": 10**7, "bytes": 10**9}


def running_sum(choices):
    """One of many ways to write the same pipeline."""

    def padding():
        return choices.choice([[], [{"map": "."}], [{"filter": "true"}]])

    step = choices.choice(["$acc + .[0] + .[1]", "add + $acc"])
    scan = {choices.choice(["scan", "tryScan"]): {"initial": 0, "next": step}}
    operators = [*padding(), {"assign": "copy.s"}, *padding(), scan, *padding()]
    return always({"subject": "s"}, *operators, retain=EVERYTHING)


class Follower:
    """Reads one stream over many connections. A gap or a reset fails the test."""

    def __init__(self, path):
        self.path, self.position, self.seen, self.stream = path, None, [], None

    def connect(self, weir):
        self.stream = weir.subscribe(self.path, after=self.position)

    def read_to_the_end(self):
        self.seen += rest_of_values(self.stream)
        self.position = self.stream.last_id
        self.stream.close()

    def expect(self, weir, values):
        self.connect(weir)
        assert self.seen + self.stream.values(len(values) - len(self.seen)) == values
        self.stream.expect_silence()


def kill_while_starting(data, seconds):
    command = [binary(), "serve", "--port", "0", "--data", str(data)]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.DEVNULL) as server:
        time.sleep(seconds)
        server.kill()


def test_kills_lose_nothing_and_repeat_nothing(serve, data):
    moments, writers = random.Random(SEED), Writers("s", count=6)
    paths = ["/subjects/s/events", "/events?subject=*", "/pipelines/sum/events"]
    followers = [Follower(path) for path in paths]
    weir = serve()
    weir.put("/subjects/s", {"retain": EVERYTHING})
    weir.put("/subjects/copy.s", {"retain": EVERYTHING})
    weir.put("/pipelines/sum", running_sum(moments))
    worker = Worker()
    worker.define(weir)

    def work(server):
        while worker.turn(server):
            pass

    def kill():
        for _ in range(moments.randint(0, 2)):
            weir.put("/pipelines/sum", running_sum(moments))
        time.sleep(moments.uniform(0, 0.05))
        weir.kill()

    for _ in range(KILLS):
        with ThreadPoolExecutor(len(followers) + 1) as pool:
            for follower in followers:
                follower.connect(weir)
            readings = [pool.submit(follower.read_to_the_end) for follower in followers]
            readings.append(pool.submit(work, weir))
            writers.round([weir], moments.randint(1, 200), then=kill)
        for reading in readings:
            reading.result()
        if moments.random() < 0.25:
            kill_while_starting(data, moments.uniform(0, 0.05))
        weir = serve("--max-memory", moments.choice(["4KiB", "512MiB"]))

    log = stored(weir, "/subjects/s")
    writers.check(log)
    sums = list(itertools.accumulate(map(sum, log)))
    eventually(lambda: stored(weir, "/pipelines/sum") == sums)
    assert stored(weir, "/subjects/copy.s") == log
    worker.finish(weir, log)
    enveloped = [{"subject": "s", "value": value} for value in log]
    for follower, values in zip(followers, [log, enveloped, sums], strict=True):
        assert follower.seen
        follower.expect(weir, values)
    print(f"{KILLS} kills, {sum(writers.acknowledged)} values acknowledged, {len(log)} stored")
