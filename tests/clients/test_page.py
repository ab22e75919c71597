"""The page that `zoned dev` serves, in headless Chromium."""

import os
from collections.abc import Callable, Iterator

import pytest
from conftest import Server
from playwright.sync_api import Browser, Page, expect, sync_playwright

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)

Join = Callable[[str], Page]


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=os.environ["ZONED_TEST_CHROMIUM"])


@pytest.fixture
def join(browser: Browser, server: Server) -> Iterator[Join]:
    """Opens a tab and enters a name. No tab may throw, or fetch from anywhere but the server."""
    faults: list[object] = []
    context = browser.new_context(viewport={"width": 900, "height": 600})
    context.set_default_timeout(PATIENCE_MS)
    context.on("weberror", lambda it: faults.append(it.error))
    context.on("requestfailed", lambda it: faults.append(it.url))
    context.on("request", lambda it: None if it.url.startswith(server.page) else faults.append(it))

    def join(name: str) -> Page:
        page = context.new_page()
        page.goto(server.page)
        page.get_by_label("Your name").fill(name)
        page.get_by_role("button", name="Play").click()
        return page

    yield join
    context.close()
    assert faults == []


def wait_until(page: Page, condition: str) -> None:
    page.wait_for_function(f"() => window.client?.status === 'playing' && ({condition})")


def expect_loot(page: Page) -> None:
    expect(page.get_by_title("gold: 10")).to_be_visible()
    expect(page.get_by_title("brass_key: 1")).to_be_visible()


def test_two_players_see_each_other_and_one_opens_a_chest(join: Join) -> None:
    name = "<img src=x>bob"
    ann, bob = join("ann"), join(name)
    expect(ann.locator("#players li")).to_have_text(["ann", name])
    expect(bob.locator("#players li")).to_have_text([name, "ann"])

    expect(ann.locator("#prompt")).to_contain_text("Traveller's Cache")
    ann.keyboard.press("e")
    expect_loot(ann)
    expect(bob.get_by_role("button", name="Open")).to_be_visible()
    expect(bob.get_by_title("gold")).to_have_count(0)

    bob.keyboard.down("a")
    wait_until(ann, "client.replica.others[0].segment.origin.x < 0.5")
    expect(ann.locator("#received")).not_to_have_text("0")
    bob.close()
    expect(ann.locator("#players li")).to_have_text(["ann"])


def test_clicks_walk_and_use(join: Join) -> None:
    ann = join("ann")
    ann.get_by_role("button", name="Open").click()
    expect_loot(ann)
    ann.get_by_role("button", name="Reset zone").click()
    expect(ann.get_by_role("log")).to_contain_text("Reset refused")
    ann.mouse.click(500, 320)
    wait_until(ann, "client.position().x > 7")


def test_the_page_resumes_after_a_restart(join: Join, server: Server) -> None:
    ann = join("ann")
    ann.get_by_role("button", name="Open").click()
    expect_loot(ann)
    server.kill()
    expect(ann.get_by_role("status")).to_have_text("Reconnecting")
    server.start()
    expect(ann.get_by_role("status")).to_have_text("Connected")
    expect_loot(ann)
    ann.keyboard.down("s")
    expect(ann.locator("#zone")).to_contain_text("crypt:")


def test_the_page_says_why_a_session_ended_and_plays_again(join: Join) -> None:
    expect(join("a" * 200).get_by_role("alert")).to_contain_text("unauthenticated")
    first = join("ann")
    expect(first.get_by_role("status")).to_have_text("Connected")
    second = join("ann")
    expect(first.get_by_role("alert")).to_contain_text("taken_over")
    second.close()
    first.get_by_role("button", name="Play").click()
    first.get_by_role("button", name="Open").click()
    expect_loot(first)


def walk(page: Page, x: float, y: float, z: float) -> None:
    page.evaluate(f"() => client.steer({{ target: {{ x: {x}, z: {z} }} }})")
    distance = f"(it => Math.hypot(it.x - {x}, it.y - {y}, it.z - {z}))"
    wait_until(page, f"{distance}(client.replica.avatar.segment.origin) < 0.05")


def wait_for_floor(page: Page, condition: str) -> None:
    """Tests the colour two metres east of the player, whom a small window keeps in its middle."""
    pixel = "stage.getContext('2d').getImageData(stage.width * 0.6, stage.height / 2, 1, 1).data"
    wait_until(page, f"(([red, green, , alpha]) => alpha === 255 && {condition})({pixel})")


@pytest.mark.parametrize("world", ["starter3d"])
def test_a_bridge_is_faded_from_under_it_and_solid_from_on_it(join: Join) -> None:
    ann = join("ann")
    ann.set_viewport_size({"width": 400, "height": 320})
    wait_until(ann, "true")
    walk(ann, 11, 0, 13)
    wait_for_floor(ann, "red < 80")
    walk(ann, 11, 0, 8.9)
    wait_for_floor(ann, "red > 90 && green > red")
    for point in [(11, 0, 18), (5.5, 0, 18), (5.5, 3, 8.7), (11, 3, 8.7)]:
        walk(ann, *point)
    wait_for_floor(ann, "red > 180 && red > green")
