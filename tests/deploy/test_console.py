"""The console of the Compose cluster, in headless Chromium."""

import json
import os
import re
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright
from support import ENVIRONMENT, compose, eventually, zoned

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=os.environ["ZONED_TEST_CHROMIUM"])


@pytest.fixture
def page(browser, cluster):
    """No page may throw, or fetch from anywhere but the gateway."""
    url, faults = f"http://{compose('port', 'gateway', '7701').strip()}/", []
    page = browser.new_page()
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda it: it.url.startswith(url) or faults.append(it.url))
    policy = page.goto(url).headers["content-security-policy"]
    assert "frame-ancestors 'none'" in policy
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def join(cluster):
    """Joins a player, and gives a function that asks it one command."""
    players = []

    def join(name):
        play = ["zoned", "play", "--token", zoned("token", name).strip()]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = ["docker-compose", "exec", "-T", "gateway", *play]
        players.append(player := subprocess.Popen(command, env=ENVIRONMENT, **pipes))

        def ask(line):
            print(line, file=player.stdin, flush=True)
            return json.loads(player.stdout.readline())

        assert ask("look")["ok"]
        return ask

    yield join
    for player in players:
        player.communicate()


def sign_in(page, token=ENVIRONMENT["ZONED_ADMIN_TOKEN"]):
    page.get_by_label("Admin token").fill(token)
    page.get_by_role("button", name="Sign in").click()


def confirm(page, button):
    page.get_by_role("dialog").get_by_role("button", name=button).click()


def node_of_town():
    [town] = [it for it in json.loads(zoned("admin", "--json", "zones")) if it["zone"] == "town"]
    return town["node"]


def test_nothing_shows_without_the_token(page):
    sign_in(page, "a guess")
    expect(page.get_by_role("alert")).to_contain_text("admin token")
    expect(page.locator("main")).to_be_hidden()

    sign_in(page)
    expect(page.locator("#totals")).to_contain_text("2 nodes")
    page.reload()
    page.get_by_role("button", name="Sign out").click()
    page.reload()
    expect(page.get_by_label("Admin token")).to_be_visible()


def test_the_map_follows_play_and_a_reset_brings_a_coin_back(page, join):
    name = "<img src=x>ann"
    ann = join(name)
    sign_in(page)
    row = page.get_by_role("row").filter(has=page.get_by_role("link", name="town"))
    expect(row).to_contain_text(re.compile(r"\d\.\d\d / \d+\.\d\d ms"))
    row.get_by_role("link").click()
    expect(page.locator("#map .wall")).to_have_count(4)
    avatar = page.locator("#map .player")
    expect(avatar).to_have_text(name)

    ann("walk 11 10")
    expect(avatar).to_have_css("transform", re.compile(r"1, (11|11\.0\d*|10\.9\d*), 10\)"))
    assert ann("use coin")["ok"]
    coin = page.locator("#records").get_by_role("row", name="coin")
    expect(coin).to_contain_text("claimed")
    expect(page.locator("#map .object.absent")).to_have_text("coin: claimed")

    page.get_by_role("button", name="Reset").click()
    confirm(page, "Cancel")
    assert "coin" not in ann("look")["objects"]
    page.get_by_role("button", name="Reset").click()
    confirm(page, "Reset")
    expect(page.get_by_role("status")).to_have_text("Reset town: 1 object changed")
    expect(coin).to_contain_text("available")
    assert ann("use coin")["ok"]

    page.get_by_label("Find a zone").fill("crypt")
    expect(row).to_have_count(0)


def test_a_drain_moves_a_zone_and_a_node_reopens(page, join):
    bob, source = join("bob"), node_of_town()
    target = "b" if source == "a" else "a"
    drained, other = (page.get_by_role("region", name=f"Node {it}") for it in (source, target))
    sign_in(page)
    drained.get_by_role("link", name="town").click()

    drained.get_by_role("button", name="Drain").click()
    confirm(page, "Drain")
    expect(page.get_by_role("status")).to_have_text(f"Drained {source}: 1 zone moved")
    expect(other.get_by_role("link", name="town")).to_be_visible()
    expect(page.locator("#zone-facts")).to_contain_text(f"on {target}")
    assert node_of_town() == target
    assert bob("use cache")["ok"]

    # The last open node's zones have nowhere to go.
    other.get_by_role("button", name="Drain").click()
    confirm(page, "Drain")
    expect(page.get_by_role("status")).to_contain_text(f"Draining {target} failed: ")

    drained.get_by_role("button", name="Reopen").click()
    expect(drained).to_contain_text("open ·")


def test_an_outage_and_a_missing_zone_are_explained(page):
    page.goto(f"{page.url}#zone=crypt%3A1")
    sign_in(page)
    expect(page.locator("#zone-facts")).to_contain_text("crypt:1")

    compose("stop", "redis")
    expect(page.get_by_role("alert")).to_contain_text("Redis")
    compose("start", "redis")
    eventually(lambda: zoned("admin", "zones"))
    expect(page.get_by_role("alert")).to_be_empty()
