"""Each of the demo's small apps, in Chromium and Firefox."""

import re

import pytest
from console import card, lane
from harness import eventually

pytestmark = pytest.mark.patient

STOPS = "ticker search signup blackjack duel colour news sensors lobby workers pressure".split()  # noqa: SIM905


@pytest.fixture
def stop(demo, visit):
    def open_stop(name):
        console = visit(demo, f"/tour/{name}")
        console.shows(f"{card('Definition')} pre", '"source"')
        eventually(lambda: demo.get("/subscriptions")["items"])
        return console

    return open_stop


def test_the_tour_leads_through_every_stop_to_demand_by_hand(demo, visit):
    console = visit(demo)
    console.follow("Take the tour")
    for name in STOPS:
        console.shows(f"{card('Definition')} a", f"demo.{name}.")
        console.page.locator(".title a").click()
    console.shows("h1", ["Demand, by hand"])


def test_the_ticker_is_alive_on_arrival(stop):
    console = stop("ticker")
    console.shows(".legend b", r"^\d+\.\d\d$")
    for share in ("ACME", "BOLT"):
        console.press(share)
        console.shows(lane(1), share)
    points = console.page.locator("polyline").first
    eventually(lambda: len(points.get_attribute("points").split()) == 80)


def test_search_finds_what_is_typed(stop):
    console = stop("search")
    console.field("Find a river").press_sequentially("MISS")
    console.shows(".chips li", ["Mississippi", "Missouri"])


def test_the_form_is_ready_only_while_every_field_is_valid(stop):
    console = stop("signup")
    console.field("Name").fill("admin")
    for label in ("A made-up password", "The same again"):
        console.field(label).fill("tall-hedge")
    eventually(lambda: len(console.texts(".rule.met")) == 2)
    console.shows(".app button:disabled", ["Sign up"])
    console.field("Name").fill("wren")
    console.press("Sign up")
    console.shows(".app output", "Welcome, wren")


def test_blackjack_scores_both_hands(stop):
    def points(hand):
        ranks = [re.match(r"\w+", text)[0] for text in console.texts(f".cards:{hand} li")]
        hard = sum(1 if r == "A" else int(r) if r.isdigit() else 10 for r in ranks)
        return hard + 10 * ("A" in ranks and hard <= 11)

    console = stop("blackjack")
    console.shows(".felt h3", "You: ")
    console.press("Stand")
    console.shows(".app output", r"\.$")
    dealer, you = points("first-of-type"), points("last-of-type")
    assert console.texts(".felt h3") == [f"Dealer: {dealer}", f"You: {you}"]
    verdict = "You win." if dealer > 21 or you > dealer else "The dealer wins."
    assert dealer >= 17
    assert console.texts(".app output") == ["A push." if you == dealer else verdict]
    console.press("Deal")
    console.shows(".app output", [""])
    console.press("Hit")
    eventually(lambda: len(console.texts(".cards:last-of-type li")) == 3)


def test_two_tabs_play_each_other_even_if_one_comes_late(stop):
    left = stop("duel")
    left.press("Rock")
    left.shows(".app .state", "Waiting for the other")
    right = stop("duel?right")
    right.shows(".app .state", "They have chosen")
    right.press("Scissors")
    left.shows(".app .figure", ["1 : 0"])
    right.shows(".app p", "Your scissors against their rock. They win")


def test_the_colour_follows_its_sliders(stop):
    console = stop("colour")
    console.shows(".swatch b", ["#108090"])
    console.field("Red").fill("255")
    console.shows(".swatch > *", ["#ff8090", "rgb(255 128 144), 66% bright", "opposite #007f6f"])


def test_the_news_holds_only_the_keywords(stop, demo):
    console = stop("news")
    console.shows(".headlines li", "(?i)river|ferry")
    console.field("Keywords").fill("Zeppelin")
    console.shows(".headlines li", "No recent headline")
    demo.publish("demo.news.headlines", "A zeppelin lands")
    console.shows(".headlines li", ["A zeppelin lands"])


def test_an_unplugged_sensor_is_reported_and_comes_back(stop):
    console = stop("sensors")
    console.shows(".sensor .state", r"\d\d\.\d °C")
    console.shows(".board .window", "")
    console.field("attic plugged in").uncheck()
    console.shows(".headlines li", "attic sensor has gone quiet")
    console.field("attic plugged in").check()
    console.shows(".headlines li", "attic sensor is back")


def test_a_guest_who_goes_offline_leaves_the_room_and_the_others_stay(stop):
    console = stop("lobby")
    console.shows(".app [role=status]", ["In the room: 3 users"])
    console.field("vole online").check()
    console.field("heron online").uncheck()
    console.shows(".sensor .state", ["here", "away", "here", "here"])
    assert console.texts(".app .chips li")[1:] == ["otter", "vole"]


def test_the_jobs_of_a_failing_worker_go_to_the_others(stop, demo):
    console = stop("workers")
    console.shows(".sensor:nth-of-type(3) .tally", r"^0 done, [1-9]\d* given back")
    console.field("The third worker fails").uncheck()
    eventually(lambda: (g := demo.get("/groups/demo.workers.crew"))["acked"] + g["dead"] == 10, 30)
    console.shows(".sensor:nth-of-type(1) .tally", r"^[1-9]\d* done, 0 given back")


def test_a_slow_consumer_blocks_its_producer_or_is_told_of_gaps(stop):
    console = stop("pressure")
    console.shows(".app .state", "Blocked")
    jobs = [int(text) for text in console.texts(".received li")]
    assert jobs == list(range(jobs[0], jobs[0] + len(jobs)))
    console.press("Drop jobs")
    console.shows(".received li", r"\d+ missed")
    console.shows(".app .state", "runs freely")
