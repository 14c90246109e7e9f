// The Storyboard screen: a card for each scene.

import { play, sourceLine, thumbnail, why } from "./clips.js";
import { button, clock, count, empty, fill, h, keepingFocus } from "./dom.js";
import { inspect, swap } from "./inspector.js";
import { conformed, edit, events, scenes } from "./project.js";

const seconds = (scene) =>
  [scene.clip, ...scene.extra_clips].reduce((sum, clip) => sum + (clip ? clip.end_seconds - clip.start_seconds : 0), scene.card_seconds);

const reword = (at, text) => edit((timeline) => ((timeline.scenes[at].text = text), conformed(timeline)));
const move = (from, to) => edit(({ scenes }) => void scenes.splice(to, 0, ...scenes.splice(from, 1)));
const focus = (key) => document.querySelector(`[data-key="${key}"]`)?.focus();

function loopHistory(scene, at) {
  const looped = scene.iterations.at(-1)?.text, rewritten = looped && looped !== scene.script_text;
  if (!scene.iterations.some((step) => step.merged)) return;
  const steps = scene.iterations.filter((step) => step.merged).map((step) =>
    h("li", h("p", `The clip says “${step.clip.text}”`), h("p", `Merged: ${step.merged}`), step.rejection && h("p", `Turned down, since ${step.rejection}.`)));
  const shown = rewritten && scene.text === looped;
  return [
    shown && h("p.change", h("del", scene.script_text), button("Restore", () => reword(at, scene.script_text), ".small", { disabled: scene.locked })),
    h("details", h("summary", rewritten ? "How it was reworded" : "Rewording was tried"), h("ol", steps)),
  ];
}

function card(scene, at, total) {
  const { clip, locked } = scene, number = at + 1;
  const tool = (label, name, action, off) =>
    button(label, action, ".quiet.small", { "aria-label": `${name} scene ${number}`, title: name, disabled: off, "data-key": `${name}-${at}` });
  const shift = (name, step) => async () => (await move(at, at + step), focus(`${name}-${at + step}`) , document.activeElement === document.body && focus(`text-${at + step}`));
  const picture = clip
    ? thumbnail(clip, () => play(clip), { "data-key": `play-${at}` })
    : h("button.frame.words", { type: "button", onclick: () => inspect(at), disabled: locked }, h("span", "Text card"));
  const text = h("textarea", {
    value: scene.text, rows: 2, dir: "auto", readonly: locked, "aria-label": `Sentence of scene ${number}`, "data-key": `text-${at}`,
    onchange: () => reword(at, text.value.trim()),
    onkeydown: (event) => event.key === "Enter" && !event.isComposing && (event.preventDefault(), text.blur(), text.focus()),
  });
  const grip = h(
    ".picture",
    { draggable: locked ? "false" : "true", ondragstart: (event) => event.dataTransfer.setData("text/x-scene", at) },
    picture, h("span.tag.number", `${number}`), h("span.tag.length", `${seconds(scene).toFixed(1)} s`),
    h(".flags", scene.weak && h("span.tag.weak", "Weak match"), clip?.generated && h("span.tag", "Generated"), locked && h("span.tag", "Locked")),
  );
  const ondrop = (event) => event.dataTransfer.types.includes("text/x-scene") && (event.preventDefault(), move(Number(event.dataTransfer.getData("text/x-scene")), at));
  return h(
    `article.card.scene${scene.weak ? ".weak" : ""}`,
    { "aria-label": `Scene ${number}`, ondrop, ondragover: (event) => event.preventDefault() },
    grip,
    h(
      ".body", text,
      clip ? [sourceLine(clip), h("p.why", { title: why(clip) }, why(clip))] : h("p.why", "Nothing in the library fits, so the words appear on a card."),
      scene.extra_clips.map(sourceLine), loopHistory(scene, at),
    ),
    h(
      "footer",
      tool("Swap", "Swap", () => swap(at), locked || !scene.alternatives.length),
      tool("Choose…", "Choose or trim", () => inspect(at), locked),
      tool(locked ? "Unlock" : "Lock", "Lock or unlock", () => edit(({ scenes }) => void (scenes[at].locked = !locked))),
      h("span.gap"),
      tool("←", "Move earlier", shift("Move earlier", -1), locked || !at),
      tool("→", "Move later", shift("Move later", 1), locked || number === total),
      tool("✕", "Delete", () => edit(({ scenes }) => void scenes.splice(at, 1)), locked),
    ),
  );
}

export function storyboardScreen(screen, signal) {
  const summary = h("p.dim"), grid = h(".grid.board"), nothing = h("div");
  const weakOnly = h("input", { type: "checkbox", onchange: () => grid.classList.toggle("weak-only", weakOnly.checked) });
  const drawn = [];

  // Only cards that changed are built again, so the others keep their pictures and whatever is being typed.
  function draw() {
    const all = scenes(), weak = all.filter((scene) => scene.weak).length;
    all.forEach((scene, at) => {
      const look = JSON.stringify([{ ...scene, film_seconds: 0 }, at === all.length - 1]);
      if (drawn[at] === look) return;
      drawn[at] = look;
      grid.children[at] ? grid.children[at].replaceWith(card(scene, at, all.length)) : grid.append(card(scene, at, all.length));
    });
    while (grid.children.length > all.length) grid.lastChild.remove(), drawn.pop();
    const total = all.reduce((sum, scene) => sum + seconds(scene), 0);
    summary.textContent = all.length ? [count(all.length, "scene"), clock(total), weak && `${weak} weak`].filter(Boolean).join(" · ") : "";
    fill(nothing, !all.length && empty("No scenes yet", "Write a script or a plot, and plotreel finds a shot for each sentence.", h("a.button.primary", { href: "#write" }, "Write")));
    tools.hidden = !all.length;
  }

  const tools = h(".row", h("label.check", weakOnly, "Weak scenes only"), h("a.button.primary", { href: "#finish" }, "Finish the film"));
  fill(screen, h(".heading", h("div", h("h1", "Storyboard"), summary), tools), nothing, grid);
  draw();
  events.addEventListener("edited", () => keepingFocus(draw), { signal });
}
