"""One of JetStream's three copies is wrong, as that of a leader that has been replaced can be."""

import base64
import contextlib
import shutil
import time

import pytest
from harness import eventually, settled
from nats import Nats, is_whole, leader, ready, rejoin, three_servers
from rigs import KIB, free_port, noise, stored
from test_cluster import grow_until_trimmed

pytestmark = pytest.mark.patient

RECOVERY_S = 60
WRONG_STAMP = b"\x01\x00\x01\x07"  # from a node that had another first entry


@pytest.fixture
def servers(tmp_path):
    with three_servers(tmp_path) as three:
        yield three


@pytest.fixture
def join(start, servers):
    flags = ("--nats", ",".join(each.url for each in servers), "--replicas", "3")
    return lambda *more: ready(start(*flags, *more), RECOVERY_S)


def faking(word):
    def change(subject, data):
        return subject, base64.b64encode(base64.b64decode(data).replace(word, b'"fake"'))

    return change


def unsealing(subject, data):
    return (
        ("weir.snapshot.part", base64.b64encode(b'"fake"'))
        if "seal" in subject
        else (subject, data)
    )


def falsify(wrong, servers, folder, change, stream="WEIR"):
    """Changes each message in one server's copy."""
    settled(lambda: servers[0].state(stream))
    [copy] = (each for each in servers[0].export() if each["config"]["name"] == stream)
    copy["config"]["num_replicas"] = 1
    for message in copy["messages"]:
        message[1:] = change(*message[1:])
    with contextlib.closing(Nats(folder)) as forger:
        forger.restore([copy])
        for server in (forger, wrong):
            server.process.terminate()
            server.process.wait()
    messages = f"jetstream/$G/streams/{stream}/msgs"
    shutil.rmtree(wrong.folder / messages)
    shutil.move(folder / messages, wrong.folder / messages)
    rejoin(wrong, servers)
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
    falsify(servers[1], servers, tmp_path / "one", faking(b'"true"'))
    falsify(servers[2], servers, tmp_path / "other", faking(b'"also"'))
    for each in servers:
        elect(each, servers)
        for _ in range(3):  # JetStream puts consumers on copies at random
            node = join()
            assert stored(node, "/subjects/s") == ["true", "also"]
            warning = f"the journal on the NATS server {each.folder.name} differs"
            assert (warning in node.log()) == (each is not servers[0])
            node.stop()


@pytest.mark.parametrize("change", [faking(b'"true"'), unsealing], ids=["part", "seal"])
def test_a_wrong_copy_of_a_snapshot_is_passed_over_even_if_it_leads(
    servers, join, tmp_path, change
):
    first = join("--snapshot-every", "64KiB")
    first.publish("s", "true")
    grow_until_trimmed(first, servers[0], servers[0].state()["last_seq"])
    first.stop()
    falsify(servers[1], servers, tmp_path / "forger", change, "WEIR_SNAPSHOTS")
    elect(servers[1], servers, "WEIR_SNAPSHOTS")
    assert stored(join(), "/subjects/s") == ["true"]


def test_a_wrong_copy_of_retained_values_is_passed_over_even_if_it_leads(servers, join, tmp_path):
    first = join("--snapshot-every", "64KiB")
    values = ["true", noise(40 * KIB)]
    first.publish("s", *values)
    grow_until_trimmed(first, servers[0], servers[0].state()["last_seq"])
    first.stop()
    falsify(servers[1], servers, tmp_path / "forger", faking(b'"true"'), "WEIR_VALUES")
    elect(servers[1], servers, "WEIR_VALUES")
    node = join()
    assert node.subscribe("/subjects/s/events?from=start").values(2) == values
    assert "is corrupt" in node.log()


def test_two_copies_of_three_outvote_a_wrong_stamp(servers, join):
    first = join()
    first.publish("s", "true")
    first.stop()
    last = servers[0].state()["last_seq"]
    assert last < 128, "the number has to fit in one byte"
    servers[0].request("weir.journal", bytes([last]) + WRONG_STAMP[1:])
    elect(servers[0], servers)
    servers[2].close()
    assert stored(join(), "/subjects/s") == ["true"]


def test_nodes_that_disagree_start_again_and_agree(start, tmp_path):
    with contextlib.closing(Nats(tmp_path)) as nats:
        node = ready(start("--nats", nats.url, port=free_port()))
        node.publish("s", "true")
        nats.request("weir.journal", WRONG_STAMP)
        eventually(lambda: "NATS has given the nodes different journals" in node.log())
        eventually(lambda: node.log().count("weir listening") == 2)
        assert stored(ready(node), "/subjects/s") == ["true"]
