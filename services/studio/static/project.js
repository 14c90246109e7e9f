// The open project, as the server last gave it. The page never alters it: it asks for changes, one at a time.

import { address, call, follow, get, patiently, post } from "./api.js";
import { beforeThumbnails } from "./clips.js";
import { toast } from "./dom.js";

const POLL_MS = 3000, CATCH_UP_MS = 700;
export const events = new EventTarget();
export let project;
// Why the server cannot be reached, while it cannot.
export let trouble = "";
export let waiting = 0;
// The latest progress of the project's jobs, by their ids.
export const progress = new Map();
// Scripts that were typed and could not be saved, by their projects' ids. They wait for the user's answer.
export const unsavedScripts = new Map();
const otherTabs = new BroadcastChannel("projects");
let queue = Promise.resolve(), catchUpTimer, catchingUp;

export const announce = (name) => events.dispatchEvent(new Event(name));
export const scenes = () => project.timeline.scenes;
export const sceneWith = (id) => scenes().find((scene) => scene.id === id);
export const clipsOf = (scene) => [scene.clip, ...scene.extra_clips].filter(Boolean);
export const lengthOf = (clip) => clip.end_seconds - clip.start_seconds;
export const secondsOf = (scene) => clipsOf(scene).reduce((sum, clip) => sum + lengthOf(clip), scene.card_seconds);
export const filmLibrary = () => project.timeline.library || project.library || "default";
export const settled = () => queue;

export function whenChanged(show, signal) {
  events.addEventListener("changed", show, { signal });
  show();
}

function setTrouble(message) {
  trouble = message;
  announce("saving");
}

// Answers may overtake each other, so only a later revision is taken.
function take(latest) {
  if (!latest || latest.id !== project.id || latest.revision <= project.revision) return;
  project = latest;
  announce("changed");
  followJobs();
}

async function send(id, change) {
  const asked = { ...change, request_id: crypto.randomUUID() };
  const answer = await patiently(() => post(`/projects/${id}`, asked), (error) => setTrouble(error.message)).finally(() => setTrouble(""));
  if (answer.project.revision > project.revision) otherTabs.postMessage(id);
  take(answer.project);
  for (const notice of answer.notices) toast(notice);
}

// Takes what jobs have made, follows moved footage, and frames new shots.
export const catchUp = () => send(project.id, {});

// One at a time, and not while there are changes to make.
function catchUpSoon() {
  function start() {
    if (waiting || catchingUp) return catchUpSoon();
    catchingUp = catchUp().catch(() => {}).finally(() => (catchingUp = undefined));
  }
  clearTimeout(catchUpTimer);
  catchUpTimer = setTimeout(start, CATCH_UP_MS);
}

// `asked` may be a function, which is called when its turn comes, and may then ask for nothing.
// `onMade` is called before the next change has its turn.
export function change(asked, onMade) {
  const { id } = project;
  async function make() {
    const now = typeof asked === "function" ? asked() : asked, { cut } = project;
    try {
      if (now) await beforeThumbnails(send(id, now));
      onMade?.();
    } catch (error) {
      if (error.reason === "CONFLICT") await poll();
      throw error;
    } finally {
      waiting--;
      announce("saving");
      if (project.cut !== cut) catchUpSoon();
    }
  }
  waiting++;
  announce("saving");
  const made = queue.then(make);
  queue = made.catch(() => {});
  return made;
}

export const edit = (scene_id, operation, undo_group) => change({ edit: { scene_id, ...operation }, undo_group });
export const undo = () => change(() => project.undo_revisions.length && { undo: project.undo_revisions.at(-1) });
export const redo = () => change(() => project.redo_revisions.length && { redo: project.redo_revisions.at(-1) });

const maskOf = (values) => Object.keys(values).join().replaceAll(/_(\w)/g, (_, letter) => letter.toUpperCase());
export const setSettings = (settings) => change({ settings: { settings, fields: maskOf(settings) } });

export function setStory(valuesFrom) {
  return change(() => {
    const story = valuesFrom(project.story);
    return { story: { story, fields: maskOf(story) } };
  });
}

async function followJob(id) {
  function onUpdate(job) {
    progress.set(id, job.progress);
    announce("progress");
  }
  const { id: projectId, planning_job } = project;
  progress.set(id, undefined);
  await follow(id, onUpdate).catch(() => {});
  if (project.id === projectId) await catchUp();
  progress.delete(id);
  if (project.id === projectId && id === planning_job && !project.planning_job) announce("planned");
}

function followJobs() {
  for (const id of [project.planning_job, project.rendering_job]) {
    if (id && !progress.has(id)) followJob(id).catch((error) => toast(error.message, "error"));
  }
}

async function poll() {
  if (!project || document.hidden) return;
  try {
    take(await get(address(`/projects/${project.id}`, { known: project.revision })));
    if (trouble && !waiting) setTrouble("");
  } catch (error) {
    setTrouble(error.message);
  }
}

export async function open(id) {
  await queue;
  project = await get(`/projects/${encodeURIComponent(id)}`);
  setTrouble("");
  // A project from an earlier release has yet to be made exact.
  if (scenes().some((scene) => !scene.id)) await catchUp();
  else if (scenes().length) catchUpSoon();
  followJobs();
}

export const create = async (library) => (await call("projects/SaveProject", { project: { library } })).id;

otherTabs.onmessage = poll;
document.addEventListener("visibilitychange", poll);
setInterval(poll, POLL_MS);
