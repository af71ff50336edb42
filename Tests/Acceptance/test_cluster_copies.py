"""One of JetStream's three copies is wrong, as that of a leader that has been replaced can be."""

import base64
import contextlib
import shutil
import signal
import time

import pytest
from harness import eventually, settled
from nats import Nats, is_whole, leader, ready, three_servers
from rigs import stored

pytestmark = pytest.mark.patient

MESSAGES = "jetstream/$G/streams/WEIR/msgs"
RECOVERY_S = 60


@pytest.fixture
def servers(tmp_path):
    with three_servers(tmp_path) as three:
        yield three


@pytest.fixture
def join(start, servers):
    flags = ("--nats", ",".join(each.url for each in servers), "--replicas", "3")
    return lambda: ready(start(*flags), RECOVERY_S)


def falsify_a_copy(servers, folder):
    """Puts "fake" for "true" in a follower's journal, and returns that server."""
    settled(lambda: servers[0].state()["last_seq"])
    wrong = next(each for each in servers if each is not leader(servers))
    journal, _ = servers[0].export()
    journal["config"]["num_replicas"] = 1
    for message in journal["messages"]:
        entry = base64.b64decode(message[2]).replace(b'"true"', b'"fake"')
        message[2] = base64.b64encode(entry)
    with contextlib.closing(Nats(folder)) as forger:
        forger.restore([journal])
        for server in (forger, wrong):
            server.process.terminate()
            server.process.wait()
    shutil.rmtree(wrong.folder / MESSAGES)
    shutil.copytree(folder / MESSAGES, wrong.folder / MESSAGES)
    wrong.start()
    eventually(lambda: is_whole(servers), RECOVERY_S)
    assert b'"fake"' in (wrong.folder / MESSAGES / "1.blk").read_bytes()
    return wrong


def test_nodes_read_the_leaders_copy_alone(servers, join, tmp_path):
    first = join()
    first.publish("s", "true")
    first.stop()
    falsify_a_copy(servers, tmp_path / "forger")
    for _ in range(15):  # JetStream puts one consumer in three on the wrong copy
        node = join()
        assert stored(node, "/subjects/s") == ["true"]
        node.stop()


def test_what_was_written_around_an_election_is_not_read_again(servers, join, tmp_path):
    first = join()
    first.publish("s", "true")
    deposed = leader(servers)
    deposed.process.send_signal(signal.SIGSTOP)
    others = [each for each in servers if each is not deposed]
    eventually(lambda: leader(others), RECOVERY_S)
    deposed.process.send_signal(signal.SIGCONT)
    eventually(lambda: any("seal" in s for s in others[0].subjects("WEIR_SNAPSHOTS")), RECOVERY_S)
    first.stop()
    wrong = falsify_a_copy(servers, tmp_path / "forger")
    deadline = time.monotonic() + RECOVERY_S
    while eventually(lambda: leader(servers), RECOVERY_S) is not wrong:
        assert time.monotonic() < deadline
        servers[0].call("STREAM.LEADER.STEPDOWN.WEIR")
        time.sleep(0.5)
    assert stored(join(), "/subjects/s") == ["true"]
