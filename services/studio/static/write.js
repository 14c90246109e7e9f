// The Write screen: a script or a written plot, and from it the scenes.

import { follow, submit } from "./api.js";
import { button, field, fill, form, h } from "./dom.js";
import { edit, project, scenes, set } from "./project.js";

const GENRES = ["action", "comedy", "crime", "drama", "horror", "romance", "sci-fi", "western"];
const EXAMPLE = "# Lift-off\nA rocket stands on its launch pad.\nThe astronaut smiles.\nA cat is watching.";

// The language, and the voice that was picked for it, follow the script.
function chosenSettings(timeline) {
  if (!timeline?.origin?.asked) return timeline?.settings;
  const { voice, language, ...rest } = timeline.settings;
  return { ...rest, voice: voice === timeline.origin.settings.voice ? timeline.origin.asked.voice : voice };
}

export async function writeScreen(screen, signal) {
  const progress = h("div"), controls = h("fieldset.columns");
  const oninput = () => set({ script: script.value, genre: script.value ? project.genre : "" });
  const script = h("textarea.script", { value: project.script, placeholder: EXAMPLE, dir: "auto", oninput });
  const genre = h("input", { value: project.genre, list: "genres", placeholder: "crime, or anything else", required: true });
  const length = h("input", { type: "number", value: 8, min: 1, max: 40, required: true });
  const characters = h("input", { placeholder: "Mara, a retired thief" });
  const rewrite = h("input", { type: "checkbox", checked: Boolean(project.genre) });
  const drawWeak = h("input", { type: "checkbox" });

  // The project names its job, so the result is taken even after a reload or a look at another screen.
  async function takeResult() {
    controls.disabled = true;
    try {
      const onUpdate = (job) => (script.value = job.progress?.drafts[0] ?? script.value);
      const { plot, timeline } = await follow(project.planning_job, progress, { signal, onUpdate });
      if (timeline) {
        await edit((old) => ({ ...timeline, title: timeline.title || old?.title || "" }));
        set({ name: project.name || timeline.title });
        location.hash = "storyboard";
      } else {
        set({ script: [`# ${plot.title}`, ...plot.sentences].join("\n"), genre: plot.genre });
        rewrite.checked = true;
      }
    } catch (error) {
      throw error.reason === "NO_LIBRARY" ? new Error("This library has no footage yet. Add some under Library.") : error;
    } finally {
      if (!signal.aborted) set({ planning_job: "" });
      [controls.disabled, script.value] = [false, project.script];
    }
  }

  async function plan(make) {
    controls.disabled = true;
    const planned = project;
    const planning_job = await submit({ make: { library: project.library, plan_only: true, ...make } }).finally(() => (controls.disabled = false));
    if (planned === project) set({ planning_job }), await takeResult();
  }

  async function writePlot() {
    if (project.script.trim() && !confirm("Replace the script with a new plot?")) return;
    const brief = { genre: genre.value, sentences: length.value, characters: characters.value.split(";").filter((name) => name.trim()) };
    await plan({ brief, plot_only: true });
  }

  const findShots = () =>
    plan({
      script: script.value,
      plot_genre: project.genre,
      rewrite: rewrite.checked,
      drawn: drawWeak.checked ? "DRAWN_WEAK" : undefined,
      settings: chosenSettings(project.timeline),
      earlier: project.timeline,
    });

  fill(
    controls,
    h(
      ".stack",
      field("Script", script, "One scene for each sentence. A line that starts with # is the title."),
      h(".row", button("Find shots", findShots, ".primary"), h("label.check", rewrite, "Let sentences be reworded to fit the footage"), h("label.check", drawWeak, "Draw weak scenes with my trained model")),
      scenes().length && h("p.dim", "Your edits to the storyboard are kept, unless this is another script. You can undo it."),
    ),
    form(
      ".panel.stack",
      writePlot,
      h("h2", "Or have a plot written"),
      h("p.dim", "It is written for what your library shows. You can edit it before going on."),
      field("Genre", genre),
      h("datalist", { id: "genres" }, GENRES.map((value) => h("option", { value }))),
      field("Sentences", length),
      field("Characters", characters, "Optional. Put ; between them."),
      h("button", "Write a plot"),
    ),
  );
  fill(screen, h(".heading", h("h1", "Write")), progress, controls);
  if (project.planning_job) await takeResult();
}
