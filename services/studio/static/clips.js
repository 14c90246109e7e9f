// Showing clips: thumbnails, the player, and search results.

import { call } from "./api.js";
import { clock, dialog, empty, fileName, fill, form, h } from "./dom.js";

const address = (clip, more) =>
  `/preview?${new URLSearchParams({ path: clip.path, start: clip.start_seconds, end: clip.end_seconds, ...more })}`;

// A browser opens six connections, and an edit must never wait behind thumbnails.
const LOADING_AT_ONCE = 3;
const waiting = [];
let loading = 0;

function loadMore() {
  while (loading < LOADING_AT_ONCE && waiting.length) {
    const frame = waiting.shift();
    if (!frame.isConnected) continue;
    loading++;
    const picture = h("img", { alt: "", src: frame.dataset.picture, draggable: "false" });
    picture.decode().then(() => frame.prepend(picture), () => frame.prepend(h("span", "No picture at hand"))).finally(() => (loading--, loadMore()));
  }
}

const watcher = new IntersectionObserver((entries) => {
  const seen = entries.filter((entry) => entry.isIntersecting).map((entry) => entry.target);
  seen.forEach((frame) => watcher.unobserve(frame));
  waiting.unshift(...seen);
  loadMore();
}, { rootMargin: "300px" });

export const nameOf = (clip) => clip.title || fileName(clip.path);

export function thumbnail(clip, onclick, more = {}) {
  const frame = h("button.frame", { type: "button", onclick, "aria-label": `Play ${nameOf(clip)}`, "data-picture": address(clip), ...more });
  watcher.observe(frame);
  return frame;
}

// The server makes a small H.264 copy, so any codec plays. A photo has only its poster.
export function player(clip, autoplay = true) {
  const src = address(clip, { moving: 1, track: clip.audio_track ?? 0 });
  const box = h(".player");
  async function onerror() {
    const response = await fetch(src);
    fill(box, response.ok ? h("img", { alt: nameOf(clip), src }) : h("p", (await response.json()).error.message));
  }
  return fill(box, h("video", { src, controls: true, autoplay, onerror }));
}

export const play = (clip) => dialog(nameOf(clip), player(clip), h("p.dim", { dir: "auto" }, clip.text), h("p.dim", clip.path));

export function why(clip) {
  if (clip.generated) return "Drawn by a model. It is not footage.";
  const fit = `${Math.round(100 * clip.score)}% fit`;
  return clip.matched_by === "speech" ? `${fit}: it says “${clip.text}”` : clip.matched_by ? `${fit} by what it shows` : "";
}

export const sourceLine = (clip) =>
  h("p.source", { title: clip.path }, h("bdi", nameOf(clip)), h("span.dim", `${clock(clip.start_seconds)}–${clock(clip.end_seconds)}`));

export const tile = (clip, action) =>
  h("article.card", thumbnail(clip, () => play(clip)), h(".body", sourceLine(clip), h("p.why", why(clip)), action?.(clip)));

export function searchBox(library, results, action, onClear) {
  const words = h("input", { type: "search", placeholder: "What is seen or said", "aria-label": "Search the footage", oninput: () => words.value || onClear() });
  async function search() {
    if (!words.value.trim()) return onClear();
    fill(results, h("p.dim", "Searching…"));
    const asked = words.value;
    const { rankings: [found] } = await call("retrieval/Search", { library, limit: 12, queries: [{ text: asked }] }).catch((error) => {
      onClear();
      throw error;
    });
    if (asked !== words.value) return;
    fill(results, found.weak && h("p.warning", "Nothing fits well. These are the nearest."), h(".grid", found.results.map((clip) => tile(clip, action))));
    if (!found.results.length) fill(results, empty("Nothing found", "This library has no speech or pictures to search yet."));
  }
  return form(".row", search, words, h("button", "Search"));
}
