// The open project: its edits, their undoing, and saving as it goes.

import { call, pause } from "./api.js";

const UNDO_STEPS = 100;
export const events = new EventTarget();
export let project;
// "saved", "saving", "failed" or "conflict", and for a failure its message.
export let saving = { state: "saved" };
let past = [], future = [], unsaved = false, queue = Promise.resolve(), pending = 0, lastRun;

const announce = (name) => events.dispatchEvent(new Event(name));
const setSaving = (state, message) => ((saving = { state, message }), announce("saving"));
export const canUndo = () => past.length > 0;
export const canRedo = () => future.length > 0;
export const scenes = () => project.timeline?.scenes ?? [];

function identify() {
  for (const scene of scenes()) scene.id ||= Math.random().toString(36).slice(2);
}

function show(next) {
  project = next;
  identify();
  lastRun = undefined;
  [past, future, unsaved] = [[], [], false];
  setSaving("saved");
  announce("opened");
}

export const open = async (id) => show((await call("projects/GetProject", { id })).project);
export const startNew = (library = "default") => show({ id: "", revision: 0, name: "", library, script: "", genre: "" });

// Picks up what another tab has saved, if nothing here would be lost.
export async function refresh() {
  const before = project;
  if (!project?.id || saving.state !== "saved") return;
  const latest = (await call("projects/GetProject", { id: project.id })).project;
  if (project === before && saving.state === "saved" && !pending && latest.revision > project.revision) show(latest);
}

export function keepAsCopy() {
  Object.assign(project, { id: "", revision: 0, name: `${project.name || "Untitled"} (my copy)` });
  setSaving("saved");
  announce("opened");
  return save();
}

async function save() {
  unsaved = true;
  if (saving.state !== "saved") return;
  setSaving("saving");
  // After a failure the very same is sent again, in case only the answer was lost.
  for (let saved = project, sent; (unsaved || sent) && project === saved; ) {
    if (!sent) [sent, unsaved] = [structuredClone(saved), false];
    try {
      Object.assign(saved, await call("projects/SaveProject", { project: sent }));
      sent = undefined;
    } catch (error) {
      if (error.reason === "CONFLICT") return setSaving("conflict");
      if (error.code === "INVALID_ARGUMENT") [sent, unsaved] = [undefined, true];
      setSaving("failed", error.message);
      await pause(2000);
    }
  }
  setSaving("saved");
}

// Waits for every edit to reach the server, and says whether it did.
export async function settled() {
  await queue;
  while (saving.state === "saving") await pause(20);
  return saving.state === "saved";
}

export function set(fields) {
  Object.assign(project, fields);
  save();
}

function setTimeline(timeline) {
  project.timeline = timeline;
  identify();
  set({ edited: true });
  announce("edited");
}

// Edits run in turn, since some need the server.
function inTurn(work) {
  const edited = project;
  pending++;
  const done = queue.then(() => edited === project && work()).finally(() => pending--);
  queue = done.catch(() => {});
  return done;
}

// `change` is given a copy of the timeline, and alters it or returns another. Edits of one `run` are undone together.
export const edit = (change, run) =>
  inTurn(async () => {
    const copy = structuredClone(project.timeline), edited = project;
    const next = (await change(copy)) ?? copy;
    if (edited !== project) return;
    if (project.timeline && !(run && run === lastRun)) past = [...past.slice(1 - UNDO_STEPS), project.timeline];
    [future, lastRun] = [[], run];
    setTimeline(next);
  });

// The scene is looked for when its turn comes, since earlier edits may have moved, locked or deleted it.
export const editScene = (id, change, run) =>
  edit((timeline) => {
    const at = timeline.scenes.findIndex((scene) => scene.id === id);
    if (at < 0 || timeline.scenes[at].locked) throw new Error("That scene is locked or deleted, so it was not changed.");
    return change(timeline, at);
  }, run);

function travel(from, to) {
  if (!from.length) return;
  to.push(project.timeline);
  lastRun = undefined;
  setTimeline(from.pop());
}

export const undo = () => inTurn(() => travel(past, future));
export const redo = () => inTurn(() => travel(future, past));

export const conformed = async (timeline, trim = false) => (await call("render/Conform", { timeline, trim })).timeline;

addEventListener("beforeunload", (event) => (pending || saving.state !== "saved") && event.preventDefault());
