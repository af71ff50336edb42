"""`bucket` against a plain model of docs/time.md, on random traffic. Times are in milliseconds."""

import random
from dataclasses import dataclass, field
from typing import Any

import pytest

DAY = 86_400_000
NEVER = float("inf")


@dataclass
class Window:
    start: int
    end: int
    number: int
    members: list[tuple[int, int]]


@dataclass
class Key:
    windows: list[Window] = field(default_factory=list)
    delay: int = 0
    accepted: int = 0
    closed_end: float = -NEVER
    closed_at: float = NEVER


class Model:
    def __init__(self, every: int, size: int, gap: int | None, lateness: int) -> None:
        self.every, self.size, self.gap, self.lateness = every, size, gap, lateness
        self.keys: dict[int, Key] = {}
        self.events: list[dict[str, Any]] = []
        self.opened = 0

    def close_until(self, clock: float) -> None:
        while True:
            ranks = [
                (max(w.end + self.lateness + key.delay, key.accepted), w.end, w.number, name, w)
                for name, key in self.keys.items()
                for w in key.windows
            ]
            if not ranks or min(ranks)[0] > clock:
                return
            instant, _, _, name, window = min(ranks)
            key = self.keys[name]
            key.windows.remove(window)
            key.closed_end, key.closed_at = window.end, instant
            members = sorted(window.members) if self.gap else window.members
            bounds = {"start": window.start / 1000, "end": window.end / 1000}
            value = {"key": name, **bounds, "value": [n for _, n in members]}
            self.events.append({"at": instant, "value": value})

    def take(self, clock: int, name: int, time: int, n: int) -> None:
        self.close_until(clock)
        key = self.keys.setdefault(name, Key())
        if not key.windows and key.closed_at + DAY <= clock:
            key = self.keys[name] = Key()
        was_idle = not key.windows
        if self.gap:
            covers = [(time, time + self.gap)]
            timely = covers if time >= key.closed_end else []
        else:
            last = time // self.every * self.every
            starts = range(last - self.size + self.every, last + 1, self.every)
            covers = [(start, start + self.size) for start in starts]
            timely = [cover for cover in covers if cover[1] > key.closed_end]
        if timely != covers:
            self.events.append({"at": clock, "warning": "late"})
        if not timely:
            return
        opened = [end for start, end in timely if self.join(key, start, end, (time, n))]
        lag = max(0, clock - time)
        at_once = any(end + self.lateness + min(key.delay, lag) <= clock for end in opened)
        key.delay = lag if was_idle or at_once else min(key.delay, lag)
        key.accepted = clock
        self.close_until(clock)

    def join(self, key: Key, start: int, end: int, member: tuple[int, int]) -> bool:
        """Returns whether that opened a window."""
        self.opened += 1
        same = [
            w
            for w in key.windows
            if (w.start < end and start < w.end if self.gap else w.end == end)
        ]
        parts = [*same, Window(start, end, self.opened, [member])]
        merged = Window(
            min(w.start for w in parts),
            max(w.end for w in parts),
            min(w.number for w in parts),
            [each for w in parts for each in w.members],
        )
        key.windows = [w for w in key.windows if w not in same] + [merged]
        return not same


@pytest.mark.parametrize("shape", ["tumbling", "sliding", "sessions"])
def test_bucket_agrees_with_a_model_on_random_traffic(weir, shape):
    for seed in range(25):
        chance = random.Random(seed)
        lateness = chance.choice([0, 500, 2000])
        size, gap = 3000 if shape == "sliding" else 1000, 750 if shape == "sessions" else None
        model, script, now = Model(1000, size, gap, lateness), [], 0
        skews = [chance.choice([0, 0, -4000, -100_000, 2500]) for _ in range(4)]
        for n in range(100):
            now += DAY if chance.random() < 0.01 else chance.choice([0, 0, 125, 250, 500, 1500])
            device = chance.randrange(4)
            time = now + skews[device] - chance.choice([0, 0, 0, 250, 875, 6000, DAY])
            value = {"device": device, "at": time / 1000, "n": n}
            script.append({"at": now, "subject": "a", "value": value})
            model.take(now, device, time, n)
        model.close_until(NEVER)

        bucket = {"gap": f"{gap}ms"} if gap else {"every": "1s", "size": f"{size}ms"}
        bucket |= {"key": ".device", "time": ".at", "lateness": f"{lateness}ms"}
        operator = {"bucket": {**bucket, "initial": [], "next": "$acc + [.n]"}}
        pipeline = {"source": {"subject": "a"}, "operators": [operator]}
        scenario = {"pipeline": pipeline, "script": script, "until": now + 2 * DAY}
        events = weir.send("POST", "/simulate", scenario).ok().json["events"]
        codes = [e | {"warning": e["warning"]["code"]} if "warning" in e else e for e in events]
        assert codes == model.events, f"seed {seed}"
