"""One of JetStream's three copies is wrong, as that of a leader that has been replaced can be."""

import base64
import contextlib
import shutil
import time

import pytest
from harness import eventually, settled
from nats import Nats, is_whole, leader, ready, three_servers
from rigs import free_port, stored
from test_cluster import grow_until_trimmed

pytestmark = pytest.mark.patient

RECOVERY_S = 60


@pytest.fixture
def servers(tmp_path):
    with three_servers(tmp_path) as three:
        yield three


@pytest.fixture
def join(start, servers):
    flags = ("--nats", ",".join(each.url for each in servers), "--replicas", "3")
    return lambda *more: ready(start(*flags, *more), RECOVERY_S)


def falsify(wrong, servers, folder, stream="WEIR", word=b'"true"'):
    """Puts "fake" for that word in one server's copy."""
    settled(lambda: servers[0].state(stream))
    [copy] = (each for each in servers[0].export() if each["config"]["name"] == stream)
    copy["config"]["num_replicas"] = 1
    for message in copy["messages"]:
        message[2] = base64.b64encode(base64.b64decode(message[2]).replace(word, b'"fake"'))
    with contextlib.closing(Nats(folder)) as forger:
        forger.restore([copy])
        for server in (forger, wrong):
            server.process.terminate()
            server.process.wait()
    messages = f"jetstream/$G/streams/{stream}/msgs"
    shutil.rmtree(wrong.folder / messages)
    shutil.move(folder / messages, wrong.folder / messages)
    wrong.start()
    eventually(lambda: is_whole(servers) and is_whole(servers, stream), RECOVERY_S)
    assert any(b'"fake"' in each.read_bytes() for each in (wrong.folder / messages).glob("*.blk"))


def elect(server, servers, stream="WEIR"):
    deadline = time.monotonic() + RECOVERY_S
    while eventually(lambda: leader(servers, stream), RECOVERY_S) is not server:
        assert time.monotonic() < deadline
        servers[0].call(f"STREAM.LEADER.STEPDOWN.{stream}")
        time.sleep(0.5)


def test_a_wrong_copy_of_the_journal_is_passed_over_even_if_it_leads(servers, join, tmp_path):
    first = join()
    first.publish("s", "true")
    first.publish("s", "also")
    first.stop()
    falsify(servers[1], servers, tmp_path / "one")
    falsify(servers[2], servers, tmp_path / "other", word=b'"also"')
    for each in servers:
        elect(each, servers)
        for _ in range(3):  # JetStream puts consumers on copies at random
            node = join()
            assert stored(node, "/subjects/s") == ["true", "also"]
            warning = f"the journal on the NATS server {each.folder.name} differs"
            assert (warning in node.log()) == (each is not servers[0])
            node.stop()


def test_a_wrong_copy_of_a_snapshot_is_passed_over_even_if_it_leads(servers, join, tmp_path):
    first = join("--snapshot-every", "64KiB")
    first.publish("s", "true")
    grow_until_trimmed(first, servers[0], servers[0].state()["last_seq"])
    first.stop()
    falsify(servers[1], servers, tmp_path / "forger", "WEIR_SNAPSHOTS")
    elect(servers[1], servers, "WEIR_SNAPSHOTS")
    assert stored(join(), "/subjects/s") == ["true"]


def test_nodes_that_disagree_start_again_and_agree(start, tmp_path):
    with contextlib.closing(Nats(tmp_path)) as nats:
        node = ready(start("--nats", nats.url, port=free_port()))
        node.publish("s", "true")
        nats.request("weir.journal", b"\x01\x00\x01\x07")  # from one that had another first entry
        eventually(lambda: "NATS has given the nodes different journals" in node.log())
        eventually(lambda: node.log().count("weir listening") == 2)
        assert stored(ready(node), "/subjects/s") == ["true"]
