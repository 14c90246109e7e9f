// The frame around the screens: signing in, the address, and the state of saving.

import { call, get, post, request } from "./api.js";
import { chooseProject } from "./chooser.js";
import { input, updateControls } from "./controls.js";
import { button, empty, field, fill, form, guarded, h } from "./dom.js";
import { finishScreen } from "./finish.js";
import { libraryScreen } from "./library.js";
import { change, create, events, open, project, redo, scenes, settled, trouble, undo, unsavedScripts, waiting } from "./project.js";
import { storyboardScreen } from "./storyboard.js";
import { isUploading } from "./uploads.js";
import { writeScreen } from "./write.js";

const SCREENS = { library: libraryScreen, write: writeScreen, storyboard: storyboardScreen, finish: finishScreen };
// Elsewhere, undoing is for typing.
const UNDOING_SCREENS = ["storyboard", "finish"];
const [top, banner, screen] = ["top", "banner", "screen"].map((id) => document.getElementById(id));
const steps = h("nav"), status = h("span.dim.status", { role: "status" });
const undoButton = button("Undo", undo, ".quiet", { title: "Ctrl+Z" }), redoButton = button("Redo", redo, ".quiet", { title: "Ctrl+Shift+Z" });
let leaving = new AbortController(), session;

const hasUnsaved = () => waiting > 0 || unsavedScripts.size > 0 || Boolean(document.querySelector("[data-unsaved]"));
const canUndoHere = () => UNDOING_SCREENS.includes(location.hash.slice(1));

function showState() {
  const isStuck = unsavedScripts.has(project.id) || (waiting && trouble);
  status.textContent = isStuck ? "Not saved" : waiting ? "Saving…" : "Saved";
  banner.textContent = trouble && waiting ? `Your last changes are not saved yet. ${trouble}` : trouble;
  undoButton.disabled = !project.undo_revisions.length;
  redoButton.disabled = !project.redo_revisions.length;
  undoButton.parentNode.classList.toggle("unused", !canUndoHere());
  document.title = `${project.name || project.timeline.title || "Untitled"} · plotreel`;
}

async function signOut() {
  await settled();
  await post("/sign-out");
  location.replace("/");
}

function showFrame() {
  const name = input({ class: "name", placeholder: "Untitled", "aria-label": "Project name" }, () => project.name || project.timeline.title, (name) => change({ name }));
  const leave = session.can_sign_out && button("Sign out", signOut, ".quiet");
  fill(top, h("b.brand", "plotreel"), h(".row", button("Projects", chooseProject, ".quiet"), name), steps, h(".row.end", status, h(".undoing", undoButton, redoButton), leave));
}

function showSteps(current) {
  if (!steps.firstChild) fill(steps, Object.keys(SCREENS).map((step) => h("a", { href: `#${step}` }, step[0].toUpperCase() + step.slice(1))));
  for (const link of steps.children) link.ariaCurrent = link.hash === `#${current}` ? "page" : null;
}

async function projectInAddress() {
  const named = new URLSearchParams(location.search).get("project");
  if (named) return named;
  const [latest] = (await call("projects/ListProjects")).projects;
  const id = latest?.id ?? (await create((await call("retrieval/ListLibraries")).libraries[0]?.name ?? "default"));
  history.replaceState(null, "", `?project=${id}${location.hash}`);
  return id;
}

// The address says which project, library and screen are shown, so reloading and going back keep to them.
async function showAddress() {
  // What was being typed is saved as it loses the focus.
  if (screen.contains(document.activeElement)) document.activeElement.blur();
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  for (const box of document.querySelectorAll("dialog")) box.close();
  const place = fill(screen, h("div")).firstChild;
  try {
    const id = await projectInAddress();
    if (id !== project?.id) await open(id);
    if (signal.aborted) return;
    if (!Object.hasOwn(SCREENS, location.hash.slice(1))) history.replaceState(null, "", scenes().length ? "#storyboard" : "#library");
    if (!top.firstChild) showFrame();
    showSteps(location.hash.slice(1));
    showState();
    updateControls();
    await SCREENS[location.hash.slice(1)](place, signal, session);
  } catch (error) {
    if (error.name === "AbortError") return;
    const way = error.reason === "NO_PROJECT" ? h("a.button", { href: "/" }, "Open the latest project") : button("Try again", showAddress);
    fill(place, empty("This could not be shown", error.message, way));
  }
}

function onKey(event) {
  const isTyping = event.target.matches("textarea, input:not([type=checkbox], [type=range])") || document.querySelector("dialog");
  if (isTyping || !canUndoHere() || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
  event.preventDefault();
  return event.shiftKey ? redo() : undo();
}

function onPlanned() {
  if (project.planning_error || !scenes().length) return;
  if (location.hash === "#write" && !document.activeElement.matches("textarea")) location.hash = "storyboard";
}

const signIn = (secret) => request("/sign-in", { method: "POST", body: secret });

function askForToken(message) {
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  async function submit() {
    await signIn(token.value);
    location.reload();
  }
  fill(screen, form(".panel.stack.narrow", submit, h("h1", "plotreel studio"), message && h("p.dim", message), field("Token", token), h("button.primary", "Sign in")));
  token.focus();
}

async function start() {
  if (location.hash.startsWith("#key=")) {
    const key = location.hash.slice("#key=".length);
    history.replaceState(null, "", "/");
    await signIn(key);
  }
  session = await get("/session");
  for (const name of ["saving", "changed"]) events.addEventListener(name, () => top.firstChild && showState());
  events.addEventListener("planned", onPlanned);
  addEventListener("popstate", showAddress);
  addEventListener("keydown", guarded(onKey));
  addEventListener("beforeunload", (event) => (hasUnsaved() || isUploading()) && event.preventDefault());
  await showAddress();
}

// A file dropped beside its target would replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());

start().catch((error) => {
  if (error.code === "UNAUTHENTICATED") askForToken(error.reason === "KEY" && error.message);
  else fill(screen, empty("The studio could not start", error.message, button("Try again", () => location.reload())));
});
