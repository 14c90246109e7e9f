// The open project: its edits, their undoing, and saving as it goes.

import { call, pause } from "./api.js";

const UNDO_STEPS = 100;
export const events = new EventTarget();
export let project;
// "saved", "saving", "failed" or "conflict", and for a failure its message.
export let saving = { state: "saved" };
let past = [], future = [], unsaved = false, queue = Promise.resolve(), pending = 0;

const announce = (name) => events.dispatchEvent(new Event(name));
const setSaving = (state, message) => ((saving = { state, message }), announce("saving"));
export const canUndo = () => past.length > 0;
export const canRedo = () => future.length > 0;
export const scenes = () => project.timeline?.scenes ?? [];

function show(next) {
  project = next;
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
  for (const saved = project; unsaved && project === saved; ) {
    unsaved = false;
    try {
      Object.assign(saved, await call("projects/SaveProject", { project: saved }));
    } catch (error) {
      unsaved = true;
      if (error.reason === "CONFLICT") return setSaving("conflict");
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
  set({ timeline, edited: true });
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

// `change` is given a copy of the timeline, and alters it or returns another.
export const edit = (change) =>
  inTurn(async () => {
    const copy = structuredClone(project.timeline), edited = project;
    const next = (await change(copy)) ?? copy;
    if (edited !== project) return;
    if (project.timeline) past = [...past.slice(1 - UNDO_STEPS), project.timeline];
    future = [];
    setTimeline(next);
  });

export const undo = () => inTurn(() => past.length && (future.push(project.timeline), setTimeline(past.pop())));
export const redo = () => inTurn(() => future.length && (past.push(project.timeline), setTimeline(future.pop())));

export const conformed = async (timeline, trim = false) => (await call("render/Conform", { timeline, trim })).timeline;

addEventListener("beforeunload", (event) => (pending || saving.state !== "saved") && event.preventDefault());
