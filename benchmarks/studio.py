"""The studio in Chromium, on a storyboard of 100 scenes."""

import shutil
import subprocess
import time
from statistics import median

from harness import PLOTREEL, data, scratch, show
from playwright.sync_api import sync_playwright

from plotreel import Client
from plotreel.v1.projects_pb2 import Project, SaveProjectRequest

WHO = "A man", "A woman", "A child", "A dog", "A crowd", "A chef", "A driver", "A singer", "A farmer", "A nurse"
DOES = "runs", "talks", "eats", "waits", "plays", "works", "dances", "looks up", "crosses a road", "stands by water"
ADDRESS = "127.0.0.1:8750"
SCENES = range(7, 100, 10)
# Both are timed in the page. An edit is timed until the frame after the server's answer is drawn.
EDIT = """async ([selector, text]) => {
  const { events } = await import("/static/project.js"), control = document.querySelector(selector);
  const began = performance.now();
  const changed = new Promise((done) => events.addEventListener("changed", done, { once: true }));
  if (text) control.value += text, control.dispatchEvent(new Event("change"));
  else if (control.role === "slider") control.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft" }));
  else control.click();
  await changed;
  await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
  return (performance.now() - began) / 1000;
}"""
PLAY = """async (number) => {
  const video = document.querySelector("video"), began = performance.now();
  document.querySelector(`[aria-label="Scene ${number}"]`).click();
  document.querySelector(".toggle").click();
  const start = video.currentTime;
  while (video.currentTime < start + 0.03) await new Promise((wake) => setTimeout(wake, 5));
  video.pause();
  return (performance.now() - began) / 1000;
}"""
EDITS = {
    "swap": ('.inspector [aria-label^="Use "]', ""),
    "move a cut": ('.cut-handle[tabindex="0"]', ""),
    "move": ('[aria-label="Move later"]', ""),
    "reword": ("[aria-current=true] textarea", " Again."),
    "delete": ('[aria-label="Delete the scene"]', ""),
    "undo": ('[title="Ctrl+Z"]', ""),
}


def report(name, times):
    show(name, median=median(times), slowest=max(times))


def measure(page, project_id):
    began = time.monotonic()
    page.goto(f"http://{ADDRESS}/?project={project_id}#storyboard")
    page.wait_for_selector(".scene")
    show("opening", seconds=time.monotonic() - began)
    page.wait_for_function("() => document.querySelector('video').readyState > 1")
    show("its first picture", seconds=time.monotonic() - began)
    starts = []
    for number in SCENES:
        page.wait_for_timeout(2000)
        starts.append(page.evaluate(PLAY, number))
    report("playing from a scene that was never played", starts)
    for name, control in EDITS.items():
        times = []
        for number in SCENES[::2]:
            page.get_by_label(f"Scene {number}", exact=True).locator(".number").click()
            page.wait_for_timeout(2500)
            times.append(page.evaluate(EDIT, control))
        report(name, times)


def save_project(client):
    script = "\n".join(f"{who} {does}." for who in WHO for does in DOES)
    timeline = client.make(None, script=script, plot_genre="drama", library="footage", plan_only=True).timeline
    return client.stubs.projects.SaveProject(SaveProjectRequest(project=Project(timeline=timeline))).id


if __name__ == "__main__":
    with scratch(), Client() as connected, sync_playwright() as playwright:
        connected.index(data() / "footage", "footage")
        saved = save_project(connected)
        command = [*PLOTREEL, "studio", "--no-browser", "--listen", ADDRESS]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as studio:
            try:
                studio.stderr.readline()
                measure(playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(), saved)
            finally:
                studio.terminate()
