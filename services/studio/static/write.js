// The Write screen: what the film is to be made from.

import { call, fileAddress, uploadOwn } from "./api.js";
import { checkbox, input, jobStatus, menu } from "./controls.js";
import { button, field, fileButton, fileName, fill, form, guarded, h, redraw, tick } from "./dom.js";
import { announce, change, project, scenes, setStory, unsavedScripts, whenChanged } from "./project.js";
import { recordButton } from "./recorder.js";
import { musicField, shapeField } from "./settings.js";

const KINDS = { script: "A script", voiceover: "My own voice", about: "A subject", genre: "A genre", montage: "A montage" };
const GENRES = ["adventure", "comedy", "crime", "fantasy", "horror", "mystery", "romance", "science fiction"];
const EXAMPLE = "# Lift-off\n[Wide shot of the launch pad]\nA rocket stands ready.\nThe astronaut smiles.";
const TYPING_MS = 400;

const kindOf = () => project.story.kind || "script";
const setPart = (part, name) => (value) => setStory((story) => ({ [part]: { ...story[part], [name]: value } }));

// It is saved as it is typed. `base` is the saved script that the typing started from.
function scriptBox(signal) {
  const box = h("textarea.script", { placeholder: EXAMPLE, dir: "auto", "aria-label": "Script", oninput, onblur: save }), clash = h("div");
  const { id } = project;
  let base, timer;

  function show() {
    if ("unsaved" in box.dataset) return;
    base = project.script;
    if (box.value !== base) box.value = base;
  }

  function oninput() {
    box.dataset.unsaved = "";
    clearTimeout(timer);
    timer = setTimeout(guarded(save), TYPING_MS);
  }

  function settle(script) {
    [box.value, base] = [script, project.script];
    fill(clash);
    return save();
  }

  async function save() {
    clearTimeout(timer);
    if (!("unsaved" in box.dataset)) return;
    let after;
    try {
      await change(() => {
        after = box.value;
        return { script: { before: base, after } };
      }, () => (base = after));
    } catch (error) {
      unsavedScripts.set(id, { text: box.value, base });
      announce("saving");
      if (error.reason !== "CONFLICT") throw error;
      const choices = [button("Keep mine", () => settle(box.value)), button("Take the other", () => settle(project.script))];
      return fill(clash, h(".notice", { role: "alert" }, h("span.grow", `${error.message} What you see here is not saved.`), choices));
    }
    unsavedScripts.delete(id);
    announce("saving");
    if (box.value === after) delete box.dataset.unsaved;
  }

  if (unsavedScripts.has(id)) {
    ({ text: box.value, base } = unsavedScripts.get(id));
    oninput();
  }
  whenChanged(show, signal);
  return [clash, box];
}

function scriptPart(signal, hint) {
  const node = h(".stack"), box = scriptBox(signal);
  async function attach([file]) {
    const script_uri = await uploadOwn(file);
    await setStory(() => ({ script_uri }));
  }
  const chooseFile = (label) => fileButton(label, { accept: ".docx,.txt,.md,.csv,.tsv,.fountain,.spmd" }, attach);
  function build() {
    const { script_uri } = project.story;
    if (!script_uri) return [box, h(".row", h("small.grow", hint), chooseFile("Use a Word file or a table"))];
    const remove = button("Type a script instead", () => setStory(() => ({ script_uri: "" })));
    return h(".panel.row", h("bdi.grow", fileName(script_uri)), chooseFile("Use another file"), remove);
  }
  whenChanged(() => redraw(node, project.story.script_uri, build), signal);
  return node;
}

function voicePart(signal) {
  const heard = h(".row.grow");
  async function take([file]) {
    const voiceover_uri = await uploadOwn(file);
    await setStory(() => ({ voiceover_uri }));
  }
  function build() {
    const uri = project.story.voiceover_uri;
    return uri ? [h("audio", { src: fileAddress(uri), controls: true }), h("bdi.dim", fileName(uri))] : h("span.dim", "Your recording is the narration, and plays whole.");
  }
  whenChanged(() => redraw(heard, project.story.voiceover_uri, build), signal);
  return h(".panel.row", heard, recordButton(take, signal), fileButton("Choose a recording", { accept: "audio/*,video/*" }, take));
}

function lengthField(placeholder) {
  const save = (seconds) => setStory(() => ({ length_seconds: Number(seconds) }));
  return field("Length, in seconds", input({ type: "number", min: 5, max: 1800, placeholder }, () => project.story.length_seconds || "", save));
}

function genrePart() {
  const brief = () => project.story.brief;
  const setCharacters = (names) => setPart("brief", "characters")(names.split(";").map((name) => name.trim()).filter(Boolean));
  return h(
    ".panel.stack",
    h("p.dim", "A story is made up for what your library shows. You can then change it as a script."),
    field("Genre", input({ list: "genres", placeholder: "crime, or anything else", required: true }, () => brief().genre, setPart("brief", "genre"))),
    h("datalist", { id: "genres" }, GENRES.map((value) => h("option", { value }))),
    field("Sentences", input({ type: "number", min: 1, max: 40, placeholder: 8 }, () => brief().sentences || "", (number) => setPart("brief", "sentences")(Number(number)))),
    field("Characters", input({ placeholder: "Mara, a retired thief" }, () => brief().characters.join("; "), setCharacters), "Optional. Put ; between them."),
  );
}

const aboutPart = () =>
  h(
    ".panel.stack",
    h("p.dim", "A factual narration is written from what your library's speech and descriptions say. Check it before you publish."),
    field("Subject", input({ placeholder: "How the crew trained", required: true }, () => project.story.about.subject, setPart("about", "subject"))),
    lengthField(60),
  );

function montagePart(signal) {
  const date = (label, name) => field(label, input({ type: "date" }, () => project.story.montage[name], setPart("montage", name)));
  return h(
    ".panel.stack",
    h("p.dim", "The best shots, in the order that they were taken, cut to the beat."),
    musicField(signal),
    lengthField("As long as the music"),
    h(".pairs", date("From", "from_date"), date("To", "to_date")),
  );
}

const PARTS = {
  script: (signal) => scriptPart(signal, "A sentence is a scene. # starts the title, [brackets] say what to show, and > quotes someone in the footage."),
  voiceover: (signal) => [voicePart(signal), scriptPart(signal, "Optional: the script that you read, for its spelling and directions.")],
  about: aboutPart,
  genre: genrePart,
  montage: montagePart,
};

function scriptOptions() {
  const option = (label, name) => tick(label, checkbox(() => project.story[name], (isOn) => setStory(() => ({ [name]: isOn }))));
  return [option("Let lines be reworded to fit the footage", "rewrite"), option("Draw weak scenes with my trained model", "draws_weak")];
}

async function plan() {
  const fresh = ["about", "genre"].includes(kindOf());
  const isOwnScript = project.script.trim() && project.script !== project.written_script;
  if (fresh && isOwnScript && !confirm("Replace your script with a new one?")) return;
  document.activeElement.blur();
  await change({ plan: { fresh } });
}

export async function writeScreen(screen, signal) {
  const { libraries } = await call("retrieval/ListLibraries");
  signal.throwIfAborted();
  const kinds = h(".tabs", { role: "group", "aria-label": "Make it from" }), part = h(".stack"), more = h(".stack"), outcome = h("small");
  const start = h("button.primary");
  let leavingPart = new AbortController();

  function buildPart() {
    leavingPart.abort();
    leavingPart = new AbortController();
    return PARTS[kindOf()](AbortSignal.any([signal, leavingPart.signal]));
  }

  function show() {
    const kind = kindOf(), isWritten = ["about", "genre"].includes(kind);
    const tab = ([name, label]) => button(label, () => setStory(() => ({ kind: name })), "", { "aria-pressed": String(name === kind), "data-key": name });
    redraw(kinds, kind, () => Object.entries(KINDS).map(tab));
    redraw(part, kind, buildPart);
    redraw(more, kind, () => kind === "script" && scriptOptions());
    start.textContent = isWritten ? "Write it and find shots" : "Find shots";
    start.disabled = Boolean(project.planning_job);
    const fate = isWritten ? "This starts a new storyboard." : "Your edits to the storyboard are kept, unless this is another story.";
    outcome.textContent = scenes().length ? `${fate} Undo, under Storyboard, brings the old one back.` : "";
  }

  const footage = menu(libraries.map(({ name }) => [name, name]), () => project.library || "default", (library) => change({ library }));
  const side = h(".panel.stack", field("Footage", footage), shapeField(), more, start, outcome);
  fill(screen, h(".heading", h("h1", "Write"), kinds), jobStatus("planning_job", "planning_error", signal), form(".columns", plan, part, side));
  whenChanged(show, signal);
}
