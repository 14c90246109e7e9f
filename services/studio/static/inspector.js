// One scene up close: trimming its clip, or choosing another.

import { call } from "./api.js";
import { player, searchBox, sourceLine, tile } from "./clips.js";
import { button, dialog, field, fill, form, h, toast } from "./dom.js";
import { conformed, editScene, project, scenes } from "./project.js";

export const swap = (id, clip) => editScene(id, async (timeline, at) => (await call("render/Swap", { timeline, scene: at + 1, clip })).timeline);

export function inspect(id) {
  const scene = () => scenes().find((scene) => scene.id === id);
  const current = h(".current"), choices = h("div");
  const use = (clip) => button("Use this shot", async () => (await swap(id, clip), box.close(), document.querySelector(`[data-key="Choose or trim-${id}"]`)?.focus()), ".small");

  function showCurrent() {
    const { clip } = scene();
    if (!clip) return;
    const time = (value) => h("input", { type: "number", step: "any", min: 0, required: true, value: Number(value.toFixed(2)) });
    const start = time(clip.start_seconds), end = time(clip.end_seconds), screen = player(clip, false);
    const mark = (input) => () => (input.value = (clip.start_seconds + (screen.firstChild.currentTime ?? 0)).toFixed(2));
    async function trim() {
      const times = { start_seconds: Number(start.value), end_seconds: Number(end.value) };
      const followers = scene().extra_clips.length;
      await editScene(id, (timeline, at) => (Object.assign(timeline.scenes[at].clip, times, { trimmed: true }), conformed(timeline)));
      const got = scene().clip;
      if (scene().extra_clips.length > followers) toast("The line needs more time than that, so another shot follows.");
      else if (got.end_seconds - got.start_seconds > times.end_seconds - times.start_seconds + 0.1) toast("The line needs more time than that, so the clip runs on.");
      showCurrent();
      current.querySelector(".primary").focus();
    }
    const edge = (label, input) => h(".row.bottom", field(`${label}, in seconds`, input), button("At playhead", mark(input), "", { "aria-label": `${label} at playhead` }));
    fill(current, screen, form(".stack", trim, sourceLine(clip), edge("In", start), edge("Out", end), h("button.primary", "Trim")));
  }

  function showAlternatives() {
    const { alternatives } = scene();
    fill(choices, alternatives.length ? h(".grid", alternatives.map((clip) => tile(clip, use))) : h("p.dim", "There are no alternatives. Search for a shot."));
  }

  showCurrent();
  showAlternatives();
  const box = dialog(`${scenes().indexOf(scene()) + 1}. ${scene().text}`, current, h("h3", "Other shots"), searchBox(project.library, choices, use, showAlternatives), choices);
}
