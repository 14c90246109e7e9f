// Controls that show a part of the project, and save it when they are changed.

import { call } from "./api.js";
import { guarded, h, options, progressBar, redraw } from "./dom.js";
import { events, progress, project, whenChanged } from "./project.js";

const updates = new WeakMap();

// It shows what is saved, except while it is being typed in. So a value that is refused goes back.
export function bound(control, saved, save) {
  const property = control.type === "checkbox" ? "checked" : "value";
  let saves = 0;
  function update() {
    const value = saved() ?? "";
    if (saves || "unsaved" in control.dataset || String(control[property]) === String(value)) return;
    const isMissing = control.options && ![...control.options].some((option) => option.value === String(value));
    if (isMissing) control.append(...options([[value, value]]));
    control[property] = value;
  }
  async function onChange() {
    saves++;
    delete control.dataset.unsaved;
    try {
      await save(control[property]);
    } finally {
      saves--;
      update();
    }
  }
  control.addEventListener("input", () => (control.dataset.unsaved = ""));
  control.addEventListener("blur", () => delete control.dataset.unsaved);
  control.addEventListener("change", guarded(onChange));
  control.dataset.bound = "";
  updates.set(control, update);
  update();
  return control;
}

export const menu = (pairs, saved, save) => bound(h("select", options(pairs)), saved, save);
export const checkbox = (saved, save) => bound(h("input", { type: "checkbox" }), saved, save);
export const input = (attributes, saved, save) => bound(h("input", { dir: "auto", ...attributes }), saved, save);
export const updateControls = () => document.querySelectorAll("[data-bound]").forEach((control) => updates.get(control)());

// The progress of one of the project's jobs while it runs, and its error if it fails.
export function jobStatus(jobField, errorField, signal) {
  const node = h("div"), draft = h("p.draft", { dir: "auto" });
  const bar = progressBar(() => call("orchestrator/CancelJob", { id: project[jobField] }));
  function show() {
    const id = project[jobField], error = project[errorField]?.message;
    bar.show(progress.get(id));
    draft.textContent = progress.get(id)?.drafts[0] ?? draft.textContent;
    redraw(node, [Boolean(id), error], () => (id ? [bar.node, draft] : error && h("p.problem", { role: "alert" }, error)));
  }
  events.addEventListener("progress", show, { signal });
  whenChanged(show, signal);
  return node;
}

events.addEventListener("changed", updateControls);
