"""Driving the studio in Chromium."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from plotreel.v1.projects_pb2 import GetProjectRequest, Project, SaveProjectRequest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
expect.set_options(timeout=90_000)


@contextmanager
def chromium(*options):
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=options) as browser:
        yield browser


class Studio:
    """Every question is answered yes. A script's error, or a request to another site, is a fault."""

    def __init__(self, browser, address, client):
        self.context, self.address, self.client, self.faults = browser.new_context(), address, client, []
        self.context.set_default_timeout(90_000)
        self.context.on("weberror", lambda error: self.faults.append(error.error.stack))
        self.context.on("dialog", lambda box: box.accept() if box.type != "alert" else self.faults.append(box))
        self.context.on(
            "request",
            lambda request: (
                f"//{address}/" in request.url or request.url.startswith("data:") or self.faults.append(request.url)
            ),
        )

    def save(self, **project):
        return self.client.stubs.projects.SaveProject(SaveProjectRequest(project=Project(**project))).id

    def stored(self, project):
        return self.client.stubs.projects.GetProject(GetProjectRequest(id=project)).project

    def tab(self, screen, project):
        page = self.context.new_page()
        page.goto(f"http://{self.address}/?project={project}#{screen}")
        return page

    def open(self, screen, **project):
        project = self.save(**project)
        return self.tab(screen, project), project


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def go_to(page, screen):
    page.get_by_role("link", name=screen, exact=True).click()


def select(page, number):
    page.get_by_label(f"Scene {number}", exact=True).locator(".number").click()
    expect(page.locator(".inspector h2")).to_contain_text(f"Scene {number} ")


def reword(page, number, text):
    page.get_by_label(f"Sentence of scene {number}", exact=True).fill(text)
    page.keyboard.press("Enter")


def wait_until_saved(page):
    expect(page.get_by_role("status")).to_have_text("Saved")


def expect_lines(page, *texts):
    expect(page.locator(".scene textarea")).to_have_count(len(texts))
    for number, text in enumerate(texts):
        expect(page.locator(".scene textarea").nth(number)).to_have_value(text)


def downloaded(page, control, path):
    with page.expect_download() as download:
        control.click()
    download.value.save_as(path)
    return path


def expect_colour(page, rgb):
    """In the top left of the picture that the player shows."""
    page.wait_for_function(
        """(rgb) => {
          const pen = new OffscreenCanvas(8, 8).getContext("2d");
          pen.drawImage(document.querySelector("video") ?? new OffscreenCanvas(1, 1), 0, 0, 8, 8);
          const pixel = pen.getImageData(1, 1, 1, 1).data;
          return rgb.every((value, at) => Math.abs(value - pixel[at]) < 50);
        }""",
        arg=rgb,
        polling=100,
    )
