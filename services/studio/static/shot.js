// Dialogs for one shot: trimming it, moving its crop, and banning it.

import { call } from "./api.js";
import { nameOf, preview, stillAddress } from "./clips.js";
import { button, dialog, field, form, h, options, toast } from "./dom.js";
import { catchUp, edit, filmLibrary, project } from "./project.js";
import { FITS } from "./settings.js";

const HANDLE_SECONDS = 4, CROP_STEP = 0.02;
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export function trimDialog(sceneId, shot, clip) {
  const from = Math.max(0, clip.start_seconds - HANDLE_SECONDS);
  const screen = preview({ ...clip, start_seconds: from, end_seconds: clip.end_seconds + HANDLE_SECONDS }, false), video = screen.firstChild;
  const time = (value) => h("input", { type: "number", step: "any", min: 0, required: true, value: Number(value.toFixed(2)) });
  const start = time(clip.start_seconds), end = time(clip.end_seconds);
  video.currentTime = clip.start_seconds - from;

  async function apply(operation) {
    await edit(sceneId, { shot, shot_path: clip.path, ...operation });
    box.close();
  }
  function edge(label, input) {
    const mark = () => (input.value = (from + video.currentTime).toFixed(2));
    return h(".row.bottom", field(`${label}, in seconds`, input), button("At playhead", mark, "", { "aria-label": `${label} at playhead` }));
  }
  const trim = () => apply({ trim: { start_seconds: Number(start.value), end_seconds: Number(end.value) } });
  const slip = () => apply({ slip_seconds: from + video.currentTime - clip.start_seconds });
  const hint = h("small", "If the line needs more time than the shot has, another shot follows it.");
  const controls = form(".stack", trim, edge("In", start), edge("Out", end), h("button.primary", "Trim"), hint, button("Start at the playhead, and keep its length", slip));
  const box = dialog("", `Trim ${nameOf(clip)}`, h(".halves", screen, controls));
}

// `window` is what the film shows of the source now.
export function cropDialog(sceneId, shot, clip, window) {
  const { width, height } = project.timeline.settings;
  const image = h("img", { src: stillAddress(clip), alt: "", draggable: "false", onload: () => place(x, y) });
  const fit = h("select", { value: clip.framing?.fit || "crop" }, options(FITS.slice(1)));
  let [x, y] = window ? [(window.left + window.right) / 2, (window.top + window.bottom) / 2] : [0.5, 0.5];

  function place(across, down) {
    const wider = image.naturalWidth / image.naturalHeight / (width / height);
    const wide = Math.min(1, 1 / wider), high = Math.min(1, wider), percent = (share) => `${100 * share}%`;
    [x, y] = [clamp(across, wide / 2, 1 - wide / 2), clamp(down, high / 2, 1 - high / 2)];
    Object.assign(frame.style, { left: percent(x - wide / 2), top: percent(y - high / 2), width: percent(wide), height: percent(high) });
  }
  function onPointer(event) {
    if (!event.buttons) return;
    const area = image.getBoundingClientRect();
    fit.value = "crop";
    place((event.clientX - area.left) / area.width, (event.clientY - area.top) / area.height);
  }
  function onkeydown(event) {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    place(x + CROP_STEP * step[0], y + CROP_STEP * step[1]);
  }
  async function apply(crop) {
    await edit(sceneId, { shot, shot_path: clip.path, crop });
    box.close();
  }
  const frame = h(".crop", { tabindex: 0, role: "group", "aria-label": "The crop. Move it with the arrow keys", onkeydown });
  const save = button("Save the crop", () => apply(fit.value === "crop" ? { x, y } : { fit: fit.value }), ".primary");
  const area = h(".cropping", { onpointerdown: onPointer, onpointermove: onPointer }, image, frame);
  const box = dialog(".medium", `Frame ${nameOf(clip)}`, area, h(".row.bottom", field("Fitting", fit), button("Let plotreel frame it", () => apply({})), save));
}

export function banDialog(clip) {
  async function ban(span) {
    await call("retrieval/SetBan", { library: clip.source?.library || filmLibrary(), span, banned: true });
    box.close();
    await catchUp();
    toast("Banned. Undo does not lift a ban: that is done under Library.");
  }
  const { path } = clip, isInShot = clip.shot_start_seconds <= clip.start_seconds && clip.end_seconds <= clip.shot_end_seconds;
  const [start_seconds, end_seconds] = isInShot ? [clip.shot_start_seconds, clip.shot_end_seconds] : [clip.start_seconds, clip.end_seconds];
  const choices = h(".row", button("Ban this shot", () => ban({ path, start_seconds, end_seconds }), ".primary"), button("Ban the whole file", () => ban({ path })));
  const box = dialog(".narrow", `Ban ${nameOf(clip)}`, h("p", "It is taken out of this film, and no search or film will use it. You can lift the ban under Library."), choices);
}
