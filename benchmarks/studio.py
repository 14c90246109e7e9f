"""The studio in Chromium, on the news library and on a storyboard of 100 scenes."""

import shutil
import subprocess
import time
from contextlib import contextmanager

from harness import PLOTREEL, data, scratch, show
from inputs import unpack
from playwright.sync_api import expect, sync_playwright

from plotreel import Client
from plotreel.v1.projects_pb2 import Project, SaveProjectRequest

WHO = "A man", "A woman", "A child", "A dog", "A crowd", "A chef", "A driver", "A singer", "A farmer", "A nurse"
DOES = "runs", "talks", "eats", "waits", "plays", "works", "dances", "looks up", "crosses a road", "stands by water"
ADDRESS = "127.0.0.1:8750"
# Timed in the page, from the click until the card has changed.
SWAP = """(number) => new Promise((done) => {
  const card = document.querySelector(`[aria-label="Scene ${number}"]`), began = performance.now();
  new MutationObserver(() => done((performance.now() - began) / 1000)).observe(card.firstChild, { childList: true });
  card.querySelector("footer button").click();
})"""


@contextmanager
def timing(name):
    began = time.monotonic()
    yield
    show(name, seconds=time.monotonic() - began)


def measure(client, page):
    script = "\n".join(f"{who} {does}." for who in WHO for does in DOES)
    with timing("planning 100 sentences"):
        timeline = client.make(None, script=script, plot_genre="drama", library="footage", plan_only=True).timeline
    project = Project(library="news", timeline=timeline)
    saved = client.stubs.projects.SaveProject(SaveProjectRequest(project=project))
    for screen, shown in {"library": ".card", "write": "textarea", "finish": "select", "storyboard": ".scene"}.items():
        page.goto("about:blank")
        with timing(f"loading {screen}"):
            page.goto(f"http://{ADDRESS}/?project={saved.id}#{screen}")
            page.wait_for_selector(shown)
    expect(page.locator(".scene")).to_have_count(100)
    for number in [n for n, scene in enumerate(timeline.scenes, 1) if scene.alternatives][:3]:
        show("a swap", seconds=page.evaluate(SWAP, number))


if __name__ == "__main__":
    with scratch() as work, Client() as connected, sync_playwright() as playwright:
        connected.index(unpack("news", work), "news")
        connected.index(data() / "footage", "footage")
        command = [*PLOTREEL, "studio", "--no-browser", "--listen", ADDRESS]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as studio:
            try:
                studio.stderr.readline()
                measure(connected, playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page())
            finally:
                studio.terminate()
