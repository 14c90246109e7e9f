// The Storyboard screen: a card for each scene.

import { play, sourceLine, thumbnail, why } from "./clips.js";
import { button, clock, count, empty, fill, h, keepingFocus } from "./dom.js";
import { inspect, swap } from "./inspector.js";
import { conformed, edit, editScene, events, scenes } from "./project.js";

const seconds = (scene) =>
  [scene.clip, ...scene.extra_clips].reduce((sum, clip) => sum + (clip ? clip.end_seconds - clip.start_seconds : 0), scene.card_seconds);

const reword = (id, text) => editScene(id, ({ scenes }, at) => void (scenes[at].text = text), `words of ${id}`);
const retime = (id) => edit(conformed, `words of ${id}`);
const move = (id, place) => editScene(id, ({ scenes }, at) => void scenes.splice(Math.max(0, place(at)), 0, ...scenes.splice(at, 1)));
const toggleLock = (id) => edit(({ scenes }) => scenes.filter((scene) => scene.id === id).forEach((scene) => (scene.locked = !scene.locked)));

function loopHistory(scene) {
  const looped = scene.iterations.at(-1)?.text, rewritten = looped && looped !== scene.script_text;
  if (!scene.iterations.some((step) => step.merged)) return;
  const steps = scene.iterations.filter((step) => step.merged).map((step) =>
    h("li", h("p", `The clip says “${step.clip.text}”`), h("p", `Merged: ${step.merged}`), step.rejection && h("p", `Turned down, since ${step.rejection}.`)));
  const shown = rewritten && scene.text === looped;
  return [
    shown && h("p.change", h("del", scene.script_text), button("Restore", () => (reword(scene.id, scene.script_text), retime(scene.id)), ".small", { disabled: scene.locked })),
    h("details", h("summary", rewritten ? "How it was reworded" : "Rewording was tried"), h("ol", steps)),
  ];
}

function picture({ id, clip, weak, locked }, number, length) {
  return [
    clip
      ? thumbnail(clip, () => play(clip), { "data-key": `play-${id}` })
      : h("button.frame.words", { type: "button", onclick: () => inspect(id), disabled: locked }, h("span", "Text card")),
    h("span.tag.number", `${number}`),
    h("span.tag.length", `${length.toFixed(1)} s`),
    h(".flags", weak && h("span.tag.weak", "Weak match"), clip?.generated && h("span.tag", "Generated"), locked && h("span.tag", "Locked")),
  ];
}

const facts = (scene) => [
  scene.clip ? [sourceLine(scene.clip), h("p.why", { title: why(scene.clip) }, why(scene.clip))] : h("p.why", scene.card ? "The script asks for a card." : "Nothing in the library fits, so the words appear on a card."),
  scene.direction && h("p.why", `Direction: ${scene.direction}`),
  scene.clip && scene.weak_reason && h("p.why", `Weak: ${scene.weak_reason}.`),
  scene.extra_clips.map(sourceLine),
  loopHistory(scene),
];

function tools(id, number, locked, canSwap, last) {
  const tool = (label, name, action, off) =>
    button(label, action, ".quiet.small", { "aria-label": `${name} scene ${number}`, title: name, disabled: off, "data-key": `${name}-${id}` });
  // The second click of a double click would land on the next card.
  const remove = (event) => event.detail < 2 && editScene(id, ({ scenes }, at) => void scenes.splice(at, 1));
  return [
    tool("Swap", "Swap", () => swap(id), locked || !canSwap),
    tool("Choose…", "Choose or trim", () => inspect(id), locked),
    tool(locked ? "Unlock" : "Lock", "Lock or unlock", () => toggleLock(id)),
    h("span.gap"),
    tool("←", "Move earlier", () => move(id, (at) => at - 1), locked || number === 1),
    tool("→", "Move later", () => move(id, (at) => at + 1), locked || last),
    tool("✕", "Delete", remove, locked),
  ];
}

// Only the parts that changed are built again, so a card keeps its picture and whatever is being typed or pressed.
function card(id) {
  const text = h("textarea", {
    rows: 2, dir: "auto", "data-key": `text-${id}`,
    oninput: () => reword(id, text.value),
    onchange: () => retime(id),
    onkeydown: (event) => event.key === "Enter" && !event.isComposing && (event.preventDefault(), text.blur(), text.focus()),
  });
  const grip = h(".picture", { draggable: "true", ondragstart: (event) => event.dataTransfer.setData("text/x-scene", id) });
  const about = h(".facts"), footer = h("footer"), looks = new Map();
  const ondrop = ({ dataTransfer: dragged }) =>
    dragged.types.includes("text/x-scene") && move(dragged.getData("text/x-scene"), () => scenes().findIndex((scene) => scene.id === id));
  const node = h("article.card.scene", { ondrop, ondragover: (event) => event.preventDefault() }, grip, h(".body", text, about), footer);

  function part(place, build, ...given) {
    const look = JSON.stringify(given);
    if (looks.get(place) !== look) looks.set(place, look), fill(place, build(...given));
  }

  function show(scene, number, last) {
    const { clip, weak, locked } = scene;
    part(grip, picture, { id, clip, weak, locked }, number, seconds(scene));
    part(about, facts, { ...scene, film_seconds: 0 });
    part(footer, tools, id, number, locked, scene.alternatives.length > 0, last);
    node.classList.toggle("weak", weak);
    node.ariaLabel = `Scene ${number}`;
    Object.assign(text, { readOnly: locked, ariaLabel: `Sentence of scene ${number}` }, document.activeElement !== text && { value: scene.text });
  }
  return { node, show };
}

export function storyboardScreen(screen, signal) {
  const summary = h("p.dim"), grid = h(".grid.board"), nothing = h("div");
  const weakOnly = h("input", { type: "checkbox", onchange: () => grid.classList.toggle("weak-only", weakOnly.checked) });
  const cards = new Map();

  function draw() {
    const all = scenes(), weak = all.filter((scene) => scene.weak).length;
    for (const [id, { node }] of cards) {
      if (all.some((scene) => scene.id === id)) continue;
      if (node.contains(document.activeElement)) (node.nextSibling ?? node.previousSibling)?.querySelector("button").focus();
      node.remove();
      cards.delete(id);
    }
    all.forEach((scene, at) => {
      const { node, show } = cards.get(scene.id) ?? cards.set(scene.id, card(scene.id)).get(scene.id);
      if (grid.children[at] !== node) grid.insertBefore(node, grid.children[at] ?? null);
      show(scene, at + 1, at === all.length - 1);
    });
    const total = all.reduce((sum, scene) => sum + seconds(scene), 0);
    summary.textContent = all.length ? [count(all.length, "scene"), clock(total), weak && `${weak} weak`].filter(Boolean).join(" · ") : "";
    fill(nothing, !all.length && empty("No scenes yet", "Write a script or a plot, and plotreel finds a shot for each sentence.", h("a.button.primary", { href: "#write" }, "Write")));
    actions.hidden = !all.length;
  }

  const actions = h(".row", h("label.check", weakOnly, "Weak scenes only"), h("a.button.primary", { href: "#finish" }, "Finish the film"));
  fill(screen, h(".heading", h("div", h("h1", "Storyboard"), summary), actions), nothing, grid);
  draw();
  events.addEventListener("edited", () => keepingFocus(draw), { signal });
}
