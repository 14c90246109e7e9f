// The Storyboard screen: the scenes, the cut as it plays, and the selected scene up close.

import { picture } from "./clips.js";
import { bound, jobStatus } from "./controls.js";
import { button, count, dialog, empty, field, fill, form, guarded, h, list, redraw, saveAs, toast } from "./dom.js";
import { createPlayer } from "./player.js";
import { change, clipsOf, edit, project, scenes, sceneWith, secondsOf, settled, whenChanged } from "./project.js";
import { moveScene, scenePanel } from "./scene.js";
import { chooseBite } from "./source.js";
import { createStrip } from "./strip.js";

const DRAGGED = "text/x-scene";
const KEYS = "Space plays · ↑ ↓ scenes · N next weak scene · ← → try other shots · K keep";
// By project, so that the place is kept through a look at another screen.
const lastSelected = new Map();

function tagsOf(scene) {
  const shots = clipsOf(scene).length;
  const tags = [scene.quote && "Sound bite", scene.locked && "Locked", scene.clip?.generated && "Generated", shots > 1 && `${shots} shots`];
  return [h("span.dim", `${secondsOf(scene).toFixed(1)} s`), scene.weak && h("span.tag.weak", "Weak"), tags.filter(Boolean).map((tag) => h("span.tag", tag))];
}

function sceneRow(id, select) {
  function onkeydown(event) {
    if (!["Enter", "Escape"].includes(event.key) || event.isComposing) return;
    event.preventDefault();
    if (event.key === "Escape") text.value = sceneWith(id).text;
    node.focus();
  }
  function ondrop({ dataTransfer }) {
    return dataTransfer.types.includes(DRAGGED) && moveScene(dataTransfer.getData(DRAGGED), () => scenes().indexOf(sceneWith(id)));
  }
  const box = h("textarea", { rows: 1, dir: "auto", placeholder: "No words", onkeydown, onfocus: () => select(id) });
  const text = bound(box, () => sceneWith(id)?.text, (reword) => edit(id, { reword }));
  const face = h(".face", { ondragstart: (event) => event.dataTransfer.setData(DRAGGED, id) }), tags = h(".row.tags"), number = h("b.number");
  const node = h("article.scene", { tabindex: -1, "data-scene": id, onclick: () => select(id), ondrop, ondragover: (event) => event.preventDefault() }, number, face, h(".grow", text, tags));

  function show(scene, at) {
    const { clip, locked } = scene, shown = clip && [clip.path, clip.start_seconds, clip.end_seconds, clip.source?.digest];
    redraw(face, shown ?? "card", () => (clip ? picture(clip) : h("span.frame", h("span.none", "Text card"))));
    redraw(tags, [secondsOf(scene), scene.weak, scene.quote, locked, clipsOf(scene).length, shown], () => tagsOf(scene));
    redraw(number, at, () => `${at + 1}`);
    node.ariaLabel = `Scene ${at + 1}`;
    face.draggable = !locked;
    Object.assign(text, { readOnly: locked, ariaLabel: `Sentence of scene ${at + 1}` });
  }
  return { node, show };
}

function addScene(after, select) {
  const line = h("input", { required: true, dir: "auto", autofocus: true }), add = h("button.primary", "Add the scene");
  async function submit() {
    let at;
    add.disabled = true;
    await change(() => {
      at = scenes().indexOf(sceneWith(after)) + 1;
      return { edit: { scene: at + 1, add: { text: line.value } } };
    }).finally(() => (add.disabled = false));
    box.close();
    select(scenes()[at].id);
  }
  const box = dialog(".medium", "A new scene", form(".stack", submit, field("Its line", line, "It goes after the selected scene, and a shot is found for it."), add));
}

const missingShots = () => scenes().flatMap((scene, at) => scene.wanted.map((shot) => `Scene ${at + 1}: ${shot}`));

function showMissingShots() {
  const download = () => saveAs(URL.createObjectURL(new Blob([missingShots().join("\n")])), "shots to get.txt");
  const shots = h("ul", missingShots().map((shot) => h("li", { dir: "auto" }, shot)));
  dialog(".medium", "Shots to go and get", h("p.dim", "Nothing in the library shows these. Add footage that does, and find shots again."), shots, h(".row", button("Download the list", download)));
}

const showNotices = () => dialog(".medium", "Notes from finding shots", h("ul", project.notices.map((notice) => h("li", { dir: "auto" }, notice))));

export function storyboardScreen(screen, signal) {
  const [summary, actions, rows, panelPlace, nothing] = [h("p.dim"), h(".row"), h(".scenes"), h(".panel.inspector"), h("div")];
  const player = createPlayer(signal), strip = createStrip(player, onPick, signal);
  const showRows = list(rows, (scene) => scene.id, (scene) => sceneRow(scene.id, select));
  let panel, selectedAt = 0;

  const rowOf = (id) => [...rows.children].find((row) => row.dataset.scene === id);

  function replay() {
    const scene = sceneWith(panel.id);
    player.seek(scene.film_seconds);
    player.play(scene.film_seconds + secondsOf(scene) - 0.1);
  }

  function select(id, seconds) {
    const scene = sceneWith(id);
    if (!scene || (panel?.id === id && seconds === undefined)) return;
    if (panel?.id !== id) {
      // What was being typed in the old panel is saved as it loses the focus.
      if (panelPlace.contains(document.activeElement)) rowOf(id).focus({ preventScroll: true });
      panel = scenePanel(id, player, replay);
      fill(panelPlace, panel.node).scrollTop = 0;
      lastSelected.set(project.id, id);
    }
    player.seek(seconds ?? scene.film_seconds);
    showSelection();
    if (rows.scrollHeight > rows.clientHeight) rowOf(id).scrollIntoView({ block: "nearest" });
  }

  function showSelection() {
    selectedAt = scenes().indexOf(sceneWith(panel.id));
    for (const row of rows.children) row.ariaCurrent = row.dataset.scene === panel.id ? "true" : null;
    strip.select(panel.id);
    panel.show();
  }

  function onPick(seconds) {
    select((scenes().findLast((scene) => scene.film_seconds <= seconds) ?? scenes()[0]).id, seconds);
  }

  function goTo(scene) {
    if (!scene) return;
    select(scene.id);
    rowOf(scene.id).focus({ preventScroll: true });
  }

  async function nextWeak() {
    await settled();
    const weak = [...scenes().slice(selectedAt + 1), ...scenes().slice(0, selectedAt + 1)].find((scene) => scene.weak);
    if (!weak) return toast("No weak scenes are left.");
    goTo(weak);
    replay();
  }

  async function keep() {
    await edit(panel.id, { keep: true });
    await nextWeak();
  }

  const COMMANDS = {
    " ": player.toggle,
    n: nextWeak,
    k: keep,
    ArrowUp: () => goTo(scenes()[selectedAt - 1]),
    ArrowDown: () => goTo(scenes()[selectedAt + 1]),
    ArrowLeft: () => panel.tryNext(-1),
    ArrowRight: () => panel.tryNext(1),
  };

  function onKey(event) {
    const { key, target } = event, command = COMMANDS[key] ?? COMMANDS[key.toLowerCase()];
    const isTyping = target.matches("textarea, select, input:not([type=range])") || document.querySelector("dialog");
    const isItsOwn = key === " " ? target.matches("button, summary") : key.startsWith("Arrow") && target.matches("input");
    if (!command || !panel || isTyping || isItsOwn || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    return command();
  }

  function buildActions() {
    const weak = scenes().some((scene) => scene.weak), missing = missingShots().length, { notices } = project;
    const action = (label, onclick, key = label) => button(label, onclick, "", { "data-key": key });
    return [
      weak && action("Next weak scene", nextWeak),
      missing > 0 && action(`${count(missing, "missing shot")}`, showMissingShots, "missing"),
      notices.length > 0 && action(count(notices.length, "note"), showNotices, "notes"),
      action("Add a scene", () => addScene(panel?.id, select)),
      action("Add a sound bite", () => chooseBite(panel?.id)),
      scenes().length > 0 && h("a.button.primary", { href: "#finish" }, "Finish the film"),
    ];
  }

  function show() {
    const all = scenes(), weak = all.filter((scene) => scene.weak).length, last = all.at(-1);
    summary.textContent = last ? [count(all.length, "scene"), weak && `${weak} weak`].filter(Boolean).join(" · ") : "";
    redraw(actions, [weak > 0, missingShots().length, project.notices.length, Boolean(last)], buildActions);
    redraw(nothing, !last, () => !last && empty("No scenes yet", "Say what the film is, and plotreel finds its shots.", h("a.button.primary", { href: "#write" }, "Write")));
    editor.hidden = !last;
    showRows(all);
    if (!last) panel = undefined;
    else if (panel && sceneWith(panel.id)) showSelection();
    else select((sceneWith(lastSelected.get(project.id)) ?? all[selectedAt] ?? last).id);
  }

  const viewer = h(".viewer.stack.close", player.node, h("small.keys", KEYS));
  const editor = h(".editor", rows, viewer, panelPlace, strip.node);
  screen.classList.add("storyboard");
  fill(screen, h(".heading", h(".row.baseline", h("h1", "Storyboard"), summary), actions), jobStatus("planning_job", "planning_error", signal), nothing, editor);
  addEventListener("keydown", guarded(onKey), { signal });
  whenChanged(show, signal);
}
