// The frame around the screens: signing in, choosing a project, and its state of saving.

import { call, post } from "./api.js";
import { button, dialog, empty, field, fill, form, guarded, h, keepingFocus } from "./dom.js";
import { finishScreen } from "./finish.js";
import { libraryScreen } from "./library.js";
import * as open from "./project.js";
import { storyboardScreen } from "./storyboard.js";
import { writeScreen } from "./write.js";

const SCREENS = { library: libraryScreen, write: writeScreen, storyboard: storyboardScreen, finish: finishScreen };
const SAVING = { saved: "Saved", saving: "Saving…", failed: "Not saved", conflict: "Not saved" };
const [top, banner, screen] = ["top", "banner", "screen"].map((id) => document.getElementById(id));
const screenName = () => (Object.hasOwn(SCREENS, location.hash.slice(1)) ? location.hash.slice(1) : open.scenes().length ? "storyboard" : "library");
let leaving = new AbortController();

async function chooseProject() {
  const leave = async (go) => ((await open.settled()) || confirm("Your last changes are not saved. Leave them?")) && (await go(), box.close());
  async function remove({ id, name }) {
    if (!confirm(`Delete the project ${name || "Untitled"}? Its footage stays.`)) return;
    await call("projects/DeleteProject", { id });
    if (id === open.project.id) open.startNew(open.project.library);
    box.close();
  }
  const rows = (await call("projects/ListProjects")).projects.map((project) =>
    h(".row", button(project.name || "Untitled", () => leave(() => open.open(project.id)), ".grow.left"), button("Delete", () => remove(project), ".quiet")));
  const fresh = button("New project", () => leave(() => (open.startNew(open.project.library), (location.hash = "write"))), ".primary");
  const box = dialog("Projects", h(".stack", rows, fresh));
  box.classList.add("narrow");
}

const name = h("input.name", { placeholder: "Untitled", "aria-label": "Project name", dir: "auto", oninput: () => open.set({ name: name.value }) });
const steps = h("nav"), status = h("span.dim.status", { role: "status" });
const undo = button("Undo", open.undo, ".quiet", { title: "Ctrl+Z" }), redo = button("Redo", open.redo, ".quiet", { title: "Ctrl+Shift+Z" });

function showState() {
  const { state, message } = open.saving;
  status.textContent = open.project.id || state !== "saved" ? SAVING[state] : "";
  [undo.disabled, redo.disabled] = [!open.canUndo(), !open.canRedo()];
  if (name.value !== open.project.name) name.value = open.project.name;
  history.replaceState(null, "", `${open.project.id ? `?project=${open.project.id}` : "/"}${location.hash}`);
  fill(
    banner,
    state === "failed" && h("span", `Your changes are not saved yet. ${message}`),
    state === "conflict" && [
      h("span", "This project was changed in another tab, so your last changes here are not saved."),
      button("Keep mine as a copy", open.keepAsCopy),
      button("Drop mine and load theirs", () => open.open(open.project.id)),
    ],
  );
}

function showScreen() {
  leaving.abort();
  leaving = new AbortController();
  document.querySelectorAll("dialog").forEach((box) => box.close());
  const shown = screenName();
  history.replaceState(null, "", `#${shown}`);
  keepingFocus(() => {
    fill(steps, Object.keys(SCREENS).map((step) => h("a", { href: `#${step}`, "aria-current": step === shown && "page", "data-key": step + "-step" }, step[0].toUpperCase() + step.slice(1))));
    const place = fill(screen, h("div")).firstChild;
    guarded(async () => {
      try {
        await SCREENS[shown](place, leaving.signal);
      } catch (error) {
        if (place.firstChild) throw error;
        fill(place, empty("This screen could not be shown", error.message, button("Try again", showScreen)));
      }
    })();
  });
}

function onKey(event) {
  const typing = event.target.matches("textarea, input:not([type=checkbox])") || document.querySelector("dialog");
  if (typing || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
  event.preventDefault();
  return event.shiftKey ? open.redo() : open.undo();
}

function askForToken(message) {
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const signIn = async () => (await post("/sign-in", token.value), location.reload());
  fill(screen, form(".panel.stack.narrow", signIn, h("h1", "plotreel studio"), message && h("p.dim", message), field("Token", token), h("button.primary", "Sign in")));
  token.focus();
}

async function start() {
  if (location.hash.startsWith("#key=")) {
    const key = location.hash.slice("#key=".length);
    history.replaceState(null, "", "/");
    await post("/sign-in", key);
  }
  const { projects } = await call("projects/ListProjects");
  const wanted = projects.find(({ id }) => id === new URLSearchParams(location.search).get("project")) ?? projects[0];
  fill(top, h("b.brand", "plotreel"), h(".row", button("Projects", chooseProject, ".quiet"), name), steps, h(".row.end", status, undo, redo));
  open.events.addEventListener("opened", showScreen);
  for (const event of ["saving", "edited"]) open.events.addEventListener(event, showState);
  addEventListener("hashchange", showScreen);
  addEventListener("keydown", guarded(onKey));
  addEventListener("focus", () => open.refresh().catch(() => {}));
  wanted ? await open.open(wanted.id) : open.startNew((await call("retrieval/ListLibraries")).libraries[0]?.name);
}

// A file dropped beside its target would replace the page.
for (const event of ["dragover", "drop"]) addEventListener(event, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());

start().catch((error) => {
  if (error.code === "UNAUTHENTICATED") askForToken(error.reason === "KEY" && error.message);
  else fill(screen, empty("The studio could not start", error.message, button("Try again", () => location.reload())));
});
