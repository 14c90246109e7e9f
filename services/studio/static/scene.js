// The selected scene: its shots, what else it could show, and what can be done with it.

import { nameOf, picture, searchBox, sourceLine, tile, why } from "./clips.js";
import { input } from "./controls.js";
import { button, field, fill, h, redraw } from "./dom.js";
import { change, clipsOf, edit, filmLibrary, lengthOf, project, scenes, sceneWith, secondsOf, undo } from "./project.js";
import { banDialog, cropDialog, trimDialog } from "./shot.js";

const keyOf = (clip) => `${clip.path} ${clip.shot_end_seconds || clip.start_seconds}`;

export function moveScene(id, placeFrom) {
  return change(() => {
    const at = scenes().indexOf(sceneWith(id)), place = placeFrom(at);
    return place !== at && place >= 0 && place < scenes().length && { edit: { scene_id: id, move_to: place + 1 } };
  });
}

function tools(scene, at) {
  const { id, locked } = scene;
  const tool = (label, name, action, isOff) => button(label, action, ".small", { "aria-label": name, title: name, disabled: isOff, "data-key": label.replace("Unl", "L") });
  // The second click of a double click would delete the next scene too.
  const remove = (event) => event.detail < 2 && edit(id, { delete: true });
  return [
    h("h2.grow", `Scene ${at + 1}`, h("span.dim", ` · ${secondsOf(scene).toFixed(1)} s`)),
    tool(locked ? "Unlock" : "Lock", locked ? "Unlock the scene" : "Lock the scene", () => edit(id, { lock: !locked })),
    tool(scene.hold ? "Own shot" : "Hold", scene.hold ? "Give it a shot of its own" : "Let the shot before run on", () => edit(id, { hold: !scene.hold }), locked || !at),
    tool("↑", "Move earlier", () => moveScene(id, (at) => at - 1), locked || !at),
    tool("↓", "Move later", () => moveScene(id, (at) => at + 1), locked || at === scenes().length - 1),
    tool("Delete", "Delete the scene", remove, locked),
  ];
}

function rewording(scene) {
  const merges = scene.iterations.filter((step) => step.merged), looped = scene.iterations.at(-1)?.text;
  if (!merges.length) return null;
  const steps = merges.map((step) => h("li", `${step.merged} `, step.rejection && `(Turned down, since ${step.rejection}.)`));
  const restore = button("Restore", () => edit(scene.id, { reword: scene.script_text }), ".small", { disabled: scene.locked });
  return [
    looped !== scene.script_text && scene.text === looped && h(".row", h("del.grow.dim", scene.script_text), restore),
    h("details.dim", h("summary", "Rewordings that were tried"), h("ol", steps)),
  ];
}

function facts(scene) {
  const keep = button("Keep it", () => edit(scene.id, { keep: true }), ".small", { title: "K" });
  return [
    scene.weak && h(".notice", h("span.grow", `Weak: ${scene.weak_reason}.`), keep),
    scene.sound && h("p.dim", scene.quote ? `A sound bite from ${[scene.speaker, nameOf(scene.sound)].filter(Boolean).join(", ")}.` : "Your voice-over.", " Rewording it changes only its captions."),
    scene.super_text && h("p.dim", `On the screen: ${scene.super_text}`),
    scene.sources.map((source) => h("p.dim", `From ${nameOf(source)}: “${source.text}”`)),
    rewording(scene),
  ];
}

// `replay` plays the scene. The panel lasts for as long as its scene is selected.
export function scenePanel(id, player, replay) {
  const scene = () => sceneWith(id), place = () => scenes().indexOf(scene());
  const [heading, about, shots, others, choices] = [h(".row"), h(".stack.close"), h(".stack.close"), h("h3"), h(".stack")];
  const direction = input({ placeholder: "Such as: a wide shot of the harbour" }, () => scene()?.direction, (direct) => edit(id, { direct }));
  const search = searchBox({ library: filmLibrary(), pictured_only: true, online_only: true }, choices, actionsFor, showAlternatives);
  const alternatives = h(".grid");
  // The number of the shot that another would replace, or 0 for all.
  let target = 0;
  // The shots that the arrow keys go through. Swapping reorders the alternatives, so they are noted first.
  let trying;

  const naming = () => ({ shot: target, shot_path: target ? clipsOf(scene())[target - 1]?.path : "" });

  async function use(operation) {
    await edit(id, operation);
    replay();
  }

  function actionsFor(clip) {
    const swap = () => use({ ...naming(), swap: { clip } });
    const add = () => use({ shot: target || clipsOf(scene()).length, add_shot: { clip } });
    return [button("Use", swap, ".small", { "aria-label": `Use ${nameOf(clip)}` }), scene().clip && button("Add", add, ".small.quiet", { "aria-label": `Add ${nameOf(clip)}`, title: "Add it as another shot" })];
  }

  async function tryNext(step) {
    const own = clipsOf(scene())[Math.max(0, target - 1)];
    if (scene().locked) throw new Error("This scene is locked. Unlock it first.");
    if (!scene().alternatives.length) throw new Error("This scene has no other shots. Search for one.");
    const isGoingOn = trying && project.undo_group === trying.group;
    if (!isGoingOn) trying = { clips: [own, ...scene().alternatives], at: 0, group: crypto.randomUUID() };
    const { clips, group } = trying;
    trying.at = (trying.at + step + clips.length) % clips.length;
    // Undoing brings the scene back just as it was, which swapping would not.
    await (trying.at ? edit(id, { shot: target, swap: { clip: clips[trying.at] } }, group) : undo());
    replay();
  }

  // Each press starts from where the one before has left the scene.
  let tries = Promise.resolve();
  const tryInTurn = (step) => (tries = tries.catch(() => {}).then(() => tryNext(step)));

  function shotRow(clip, at, all) {
    const shot = at + 1, { locked } = scene();
    const action = (label, onclick) => button(label, onclick, ".small.quiet", { "aria-label": `${label} shot ${shot}`, disabled: locked, "data-key": `${label} ${shot}` });
    function choose() {
      [target, trying] = [target === shot ? 0 : shot, undefined];
      show();
    }
    const actions = [
      action("Trim", () => trimDialog(id, shot, clip)),
      action("Crop", () => cropDialog(id, shot, clip, player.plan()?.scenes[place()].windows[at])),
      action("Ban", () => banDialog(clip)),
      all.length > 1 && [action("Replace", choose), action("Remove", () => edit(id, { shot, shot_path: clip.path, remove_shot: true }))],
    ];
    const words = [`${lengthOf(clip).toFixed(1)} s`, scene().hold && !at ? "runs on from the scene before" : why(clip)].filter(Boolean).join(" · ");
    return h(`.shot-row${target === shot ? ".selected" : ""}`, picture(clip), h(".grow", sourceLine(clip), h("p.why", words), h(".row.actions", actions)));
  }

  function showAlternatives() {
    fill(choices, alternatives);
  }

  function show() {
    const now = scene(), clips = clipsOf(now), { film_seconds, alternatives: spare, ...rest } = now;
    if (clips.length < Math.max(2, target)) target = 0;
    const card = now.card_seconds > 0 && h("p.dim", `${clips.length ? "Then a plain card" : "A text card"}, for ${now.card_seconds.toFixed(1)} s.`);
    redraw(heading, [rest, place(), scenes().length], () => tools(now, place()));
    redraw(about, rest, () => facts(now));
    redraw(shots, [rest, target], () => [clips.map(shotRow), card]);
    redraw(alternatives, [spare.map(keyOf), spare.map(why), clips.length > 0], () => (spare.length ? spare.map((clip) => tile(clip, actionsFor)) : h("p.dim", "There are none. Search for one.")));
    others.textContent = target ? `In place of shot ${target}` : "Other shots";
    changes.disabled = now.locked;
  }

  const changes = h("fieldset.stack", field("Direction", direction), others, search, choices);
  showAlternatives();
  return { id, node: h("section.stack", { "aria-label": "The selected scene" }, heading, about, shots, changes), show, tryNext: tryInTurn };
}
