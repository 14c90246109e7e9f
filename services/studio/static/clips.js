// Showing clips: thumbnails, previews, and search results.

import { address, call } from "./api.js";
import { clock, dialog, empty, fileName, fill, form, h } from "./dom.js";

// The digest is there so that a file that has been replaced is not shown from the browser's cache.
function previewAddress({ path, start_seconds, end_seconds, audio_track, microphones, source }, isMoving) {
  const clip = { path, start_seconds, end_seconds, source: { digest: source?.digest } };
  return isMoving ? address("/preview", { clip: JSON.stringify({ ...clip, audio_track, microphones }), moving: 1 }) : address("/preview", { clip: JSON.stringify(clip) });
}

export const stillAddress = (clip) => previewAddress(clip, false);

// A browser opens six connections, and an edit must never wait behind thumbnails.
const LOADING_AT_ONCE = 2;
const waiting = [];
let loading = 0, urgent = 0;

// No more thumbnails are asked for until this work is done, since the server makes them on the same cores.
export async function beforeThumbnails(work) {
  urgent++;
  try {
    return await work;
  } finally {
    urgent--;
    setTimeout(loadMore, 30);
  }
}

async function load(frame) {
  const image = h("img", { alt: "", src: frame.dataset.picture, draggable: "false" });
  loading++;
  await image.decode().then(() => frame.prepend(image), () => frame.prepend(h("span.none", "No picture")));
  loading--;
  loadMore();
}

function loadMore() {
  while (!urgent && loading < LOADING_AT_ONCE && waiting.length) {
    const frame = waiting.shift();
    if (frame.isConnected) load(frame);
  }
}

function onSeen(entries) {
  const seen = entries.filter((entry) => entry.isIntersecting).map((entry) => entry.target);
  for (const frame of seen) watcher.unobserve(frame);
  waiting.unshift(...seen);
  loadMore();
}

const watcher = new IntersectionObserver(onSeen, { rootMargin: "200px" });

export const nameOf = (clip) => clip.title || fileName(clip.path);

export function picture(clip) {
  const frame = h("span.frame", { "data-picture": stillAddress(clip) });
  watcher.observe(frame);
  return frame;
}

export const thumbnail = (clip, onclick) => h("button.thumbnail", { type: "button", onclick, "aria-label": `Play ${nameOf(clip)}` }, picture(clip));

// The server makes a small H.264 copy, so any codec plays. A photo has only its still.
export function preview(clip, autoplay = true) {
  const src = previewAddress(clip, true), box = h(".player");
  async function onerror() {
    const response = await fetch(src);
    fill(box, response.ok ? h("img", { alt: nameOf(clip), src }) : h("p", (await response.json()).error.message));
  }
  return fill(box, h("video", { src, controls: true, autoplay, onerror }));
}

export const play = (clip) => dialog("", nameOf(clip), preview(clip), h("p.dim", { dir: "auto" }, clip.text), h("p.dim", clip.path));

export function why(clip) {
  if (clip.generated) return "Drawn by a model. It is not footage.";
  if (!clip.matched_by) return "";
  const fit = `${Math.round(100 * clip.score)}% fit`;
  return clip.matched_by === "speech" ? `${fit}: it says “${clip.text}”` : fit;
}

export const sourceLine = (clip) =>
  h("p.source", { title: clip.path }, h("bdi", nameOf(clip)), h("span.dim", `${clock(clip.start_seconds)}–${clock(clip.end_seconds)}`));

export const tile = (clip, actions) =>
  h("article.card", thumbnail(clip, () => play(clip)), h(".body", sourceLine(clip), h("p.why", { title: why(clip) }, why(clip)), h(".row.tight", actions?.(clip))));

// `scope` holds more fields of the request.
export function searchBox(scope, results, actions, onClear) {
  const words = h("input", { type: "search", placeholder: "What is seen or said", "aria-label": "Search the footage", oninput: () => words.value || onClear() });
  async function search() {
    const asked = words.value;
    if (!asked.trim()) return onClear();
    fill(results, h("p.dim", "Searching…"));
    const { rankings: [found] } = await call("retrieval/Search", { ...scope, limit: 12, queries: [{ text: asked }] }).catch((error) => {
      onClear();
      throw error;
    });
    if (asked !== words.value) return;
    fill(results, found.weak && h("p.warning", "Nothing fits well. These are the nearest."), h(".grid", found.results.map((clip) => tile(clip, actions))));
    if (!found.results.length) fill(results, empty("Nothing found", "This library has no speech or pictures to search yet."));
  }
  return form(".row.tight", search, words, h("button", "Search"));
}
