// The gRPC API, through the studio's server.

import { button, fill, h, toast } from "./dom.js";

const failure = (facts) => Object.assign(new Error(facts.message), facts);
const LOST = { code: "UNAVAILABLE", message: "The studio does not answer. Start it again with: plotreel studio" };
export const pause = (ms) => new Promise((wake) => setTimeout(wake, ms));

export async function post(path, body, options = {}) {
  const response = await fetch(path, { method: "POST", body, ...options }).catch((error) => {
    throw error.name === "AbortError" ? error : failure(LOST);
  });
  if (!response.ok) throw failure((await response.json().catch(() => ({ error: LOST }))).error);
  return response;
}

const ask = (name, body, signal) => post(`/api/${name}`, JSON.stringify(body), { signal, headers: { "Content-Type": "application/json" } });
export const call = async (name, body = {}) => (await ask(name, body)).json();
export const upload = async (file, name, library = "") => (await post(`/upload?${new URLSearchParams({ name, library })}`, file)).json();
export const fileAddress = (uri) => `/file?${new URLSearchParams({ uri })}`;
export const submit = async (work) => (await call("orchestrator/SubmitJob", work)).job.id;

async function* updates(id, signal) {
  const reader = (await ask("orchestrator/WatchJob", { id }, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  for (let held = "", part; !(part = await reader.read()).done; ) {
    const lines = (held + part.value).split("\n");
    held = lines.pop();
    for (const { job, error } of lines.map((line) => JSON.parse(line))) {
      if (error) throw failure(error);
      yield job;
    }
  }
}

// Shows a job's progress in `place` until it ends, through restarts of the server, and gives its result.
export async function follow(id, place, { signal, onUpdate } = {}) {
  const stage = h("span", "Starting"), bar = h("progress", { "aria-label": "Progress" }), told = new Set();
  fill(place, h(".job", { role: "status" }, stage, bar, button("Cancel", () => call("orchestrator/CancelJob", { id }))));
  try {
    for (;; await pause(1000)) {
      try {
        for await (const job of updates(id, signal)) {
          if (job.result) return job.result;
          if (job.error) throw failure({ ...job.error, final: true });
          for (const notice of job.notices.filter((notice) => !told.has(notice))) told.add(notice), toast(notice);
          stage.textContent = job.progress?.stage || "Starting";
          job.progress?.total ? (bar.value = job.progress.done / job.progress.total) : bar.removeAttribute("value");
          onUpdate?.(job);
        }
      } catch (error) {
        if (error.final || !(error.code === "UNAVAILABLE" || error instanceof TypeError)) throw error;
        stage.textContent = "Waiting for the server";
      }
    }
  } finally {
    fill(place);
  }
}
