// Copying files into a library. It goes on while other screens are shown.
//
// Only the browser knows which files were chosen, so it is the browser that remembers a batch until all have arrived.

import { call, isPassing, upload } from "./api.js";
import { toast } from "./dom.js";

const CAPTIONS = /\.(srt|vtt|ass|ssa|sbv|ttml|dfxp|xml|srv\d|json3?)$/i;
export const events = new EventTarget();
// Its library, its progress, and a way to stop it.
export let current;

export const isUploading = () => Boolean(current);
const announce = () => events.dispatchEvent(new Event("progress"));
const keyOf = (library) => `upload to ${library}`;
const stampOf = ([name, file]) => `${name}:${file.size}:${file.lastModified}`;

// The names of the files that are still to come, the stamps of those that have arrived, and where those are.
export const unfinished = (library) => JSON.parse(localStorage.getItem(keyOf(library)));
export const forget = (library) => localStorage.removeItem(keyOf(library));
const remember = (library, batch) => localStorage.setItem(keyOf(library), JSON.stringify(batch));

async function* filesIn(entry) {
  if (entry.name.startsWith(".")) return;
  if (entry.isFile) return yield [entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))];
  const reader = entry.createReader();
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    for (const child of some) yield* filesIn(child);
  }
}

export const named = (files) => files.map((file) => [file.name, file]);

export async function dropped({ items, files }) {
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.length) return named([...files]);
  return (await Promise.all(entries.map((entry) => Array.fromAsync(filesIn(entry))))).flat();
}

async function sendOne([name, file], library, options) {
  try {
    return await upload(file, { name, library }, options);
  } catch (error) {
    if (error.reason !== "NAME_TAKEN") throw error;
    const captions = CAPTIONS.test(name) ? "" : " Captions that were uploaded for the old one are deleted with it.";
    if (confirm(`The library has another file named ${name}. Replace it?${captions}`)) return upload(file, { name, library, replace: 1 }, options);
  }
}

export async function indexArrived(library) {
  const { folder_uri } = unfinished(library) ?? {};
  if (folder_uri) await call("orchestrator/SubmitJob", { index: { folder_uri, library } });
  forget(library);
}

async function sendAll(files, library, batch, signal) {
  const total = files.reduce((sum, [, file]) => sum + file.size, 0);
  let sent = 0;
  for (const entry of files) {
    const [name, file] = entry;
    function onProgress(bytes) {
      current.progress = { stage: `Copying ${name}`, done: sent + bytes, total };
      announce();
    }
    onProgress(0);
    try {
      signal.throwIfAborted();
      batch.folder_uri = (await sendOne(entry, library, { signal, onProgress }))?.folder_uri ?? batch.folder_uri;
      batch.arrived.push(stampOf(entry));
    } catch (error) {
      if (signal.aborted || isPassing(error)) throw error;
      toast(`${name}: ${error.message}`, "error");
    }
    batch.missing = batch.missing.filter((other) => other !== name);
    remember(library, batch);
    sent += file.size;
  }
}

export async function send(chosen, library) {
  if (current) throw new Error("Files are being copied already. Wait for those, or cancel them.");
  const batch = unfinished(library) ?? { missing: [], arrived: [] }, stopping = new AbortController();
  const arrived = new Set(batch.arrived);
  // Captions go last, since a video that replaces another takes the old captions away.
  const files = chosen.filter((entry) => !arrived.has(stampOf(entry))).sort(([a], [b]) => CAPTIONS.test(a) - CAPTIONS.test(b));
  batch.missing = [...new Set([...batch.missing, ...files.map(([name]) => name)])];
  remember(library, batch);
  current = { library, stop: () => stopping.abort() };
  try {
    await sendAll(files, library, batch, stopping.signal);
    await indexArrived(library);
    if (batch.missing.length) remember(library, { missing: batch.missing, arrived: batch.arrived });
  } finally {
    current = undefined;
    events.dispatchEvent(new Event("ended"));
  }
}
