// The film as a strip of shots over its words. A cut between two shots can be dragged.

import { nameOf, picture } from "./clips.js";
import { guarded, h, list, redraw } from "./dom.js";
import { clipsOf, edit, lengthOf, scenes, secondsOf, whenChanged } from "./project.js";

const PIXELS_A_SECOND = 120, KEY_STEP_SECONDS = 0.2;
const pixels = (seconds) => `${(seconds * PIXELS_A_SECOND).toFixed(1)}px`;
const runsOn = (before, after) => before?.path === after.path && Math.abs(before.end_seconds - after.start_seconds) < 0.005;

// A shot that is held across scenes is one. `last` is where it ends: the scene, and its number in that.
function shotsOf(scenes) {
  const opening = scenes[0]?.film_seconds;
  const shots = opening ? [{ name: "Title card", start: 0, end: opening, last: { scene: {} }, weak: false }] : [];
  for (const [at, scene] of scenes.entries()) {
    let start = scene.film_seconds;
    for (const [place, clip] of clipsOf(scene).entries()) {
      const before = shots.at(-1), end = start + lengthOf(clip), last = { scene, at, shot: place + 1, clip };
      const adjoins = before?.clip && Math.abs(before.end - start) < 0.005;
      if (adjoins && !place && runsOn(before.last.clip, clip)) Object.assign(before, { end, last });
      else shots.push({ clip, start, end, last, weak: scene.weak });
      if (adjoins && shots.at(-1) !== before) before.cutIsFree = !before.last.scene.locked && !scene.locked;
      start = end;
    }
    if (scene.card_seconds) shots.push({ name: "Text card", start, end: start + scene.card_seconds, last: { scene, shot: 0 }, weak: scene.weak });
  }
  return shots;
}

function shotBlock({ clip, name }) {
  const node = h(".shot", clip ? [picture(clip), h("bdi", nameOf(clip))] : h("bdi", name));
  function show({ start, end, weak }) {
    Object.assign(node.style, { left: pixels(start), width: pixels(end - start) });
    node.classList.toggle("weak", weak);
  }
  return { node, show };
}

function cutHandle() {
  let shot, grabbedAt;
  const move = (roll_seconds) => edit(shot.last.scene.id, { shot: shot.last.shot, shot_path: shot.last.clip.path, roll_seconds });
  const draggedBy = (event) => (event.clientX - grabbedAt) / PIXELS_A_SECOND;

  function onpointerdown(event) {
    grabbedAt = event.clientX;
    node.setPointerCapture(event.pointerId);
  }
  function onpointermove(event) {
    if (grabbedAt !== undefined) node.style.translate = pixels(draggedBy(event));
  }
  async function onpointerup(event) {
    const seconds = grabbedAt === undefined ? 0 : draggedBy(event);
    grabbedAt = undefined;
    try {
      if (Math.abs(seconds) > 0.03) await move(seconds);
    } finally {
      node.style.translate = "";
    }
  }
  function onkeydown(event) {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    event.stopPropagation();
    return move(direction * KEY_STEP_SECONDS);
  }
  const node = h(".cut-handle", { role: "slider", tabindex: -1, title: "Drag to move this cut", onpointerdown, onpointermove, onpointerup, onkeydown, onclick: (event) => event.stopPropagation() });
  function show(latest) {
    shot = latest;
    Object.assign(node, { ariaLabel: `Cut after shot ${shot.last.shot} of scene ${shot.last.at + 1}`, ariaValueNow: shot.end.toFixed(2) });
    node.dataset.scene = shot.last.scene.id;
    node.style.left = pixels(shot.end);
  }
  return { node, show };
}

function lineBlock(player) {
  const node = h(".line");
  let timed = {};
  function show(scene, at) {
    Object.assign(node.style, { left: pixels(scene.film_seconds), width: pixels(secondsOf(scene)) });
    node.dataset.scene = scene.id;
    // Its words keep their places until the server has timed the new cut.
    if (player.plan()) timed = { text: scene.text, words: player.plan().scenes[at].words };
    const words = timed.text === scene.text ? timed.words : [];
    // Each word has the room of its time, and borrows from the others if it needs more.
    const starts = [...words.map((word) => word.start_seconds), secondsOf(scene)].map((start) => Math.max(0, start));
    const placed = (word, place) => h("span", { style: { flexBasis: pixels(starts[place + 1] - starts[place]) } }, word.text);
    redraw(node, [at, words, starts], () => [h("b", { style: { flexBasis: pixels(starts[0]) } }, `${at + 1}`), words.map(placed)]);
  }
  return { node, show };
}

export function createStrip(player, onPick, signal) {
  const [shots, lines, cuts, playhead] = [h(".shots"), h(".lines"), h(".cuts"), h(".playhead")];
  const showShots = list(shots, ({ clip, last }) => (clip ? `${clip.path} ${clip.start_seconds} ${clip.end_seconds}` : `card ${last.scene.id}`), shotBlock);
  const showCuts = list(cuts, ({ clip }) => clip.path, cutHandle);
  const showLines = list(lines, (scene) => scene.id, () => lineBlock(player));
  const reel = h(".reel", { onclick: (event) => onPick((event.clientX - reel.getBoundingClientRect().left) / PIXELS_A_SECOND) }, shots, lines, cuts, playhead);
  const node = h(".strip", { role: "group", "aria-label": "Shots and words" }, reel);
  let selected;

  function select(id) {
    selected = id;
    for (const line of lines.children) line.classList.toggle("selected", line.dataset.scene === id);
    // Tab would otherwise pass through every cut in the film.
    for (const cut of cuts.children) cut.tabIndex = cut.dataset.scene === id ? 0 : -1;
  }

  function show() {
    const all = shotsOf(scenes());
    showShots(all);
    showCuts(all.filter((shot) => shot.cutIsFree));
    showLines(scenes());
    reel.style.width = pixels(Math.max(all.at(-1)?.end ?? 0, player.plan()?.seconds ?? 0));
    select(selected);
  }

  let shownAt;
  function showPlayhead() {
    const left = player.now() * PIXELS_A_SECOND;
    if (left === shownAt) return;
    shownAt = left;
    playhead.style.translate = `${left}px`;
    if (left < node.scrollLeft || left > node.scrollLeft + 0.85 * node.clientWidth) node.scrollLeft = left - 0.15 * node.clientWidth;
  }

  player.events.addEventListener("plan", guarded(show));
  player.events.addEventListener("time", showPlayhead);
  whenChanged(show, signal);
  return { node, select };
}
