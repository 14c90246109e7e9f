// Calling the studio's server.

const LOST = { code: "UNAVAILABLE", message: "The studio does not answer. Start it again, and this page will go on." };
const JOB_POLL_MS = 250, RETRY_MS = 1000;

export const failure = (facts) => Object.assign(new Error(facts.message), facts);
export const pause = (ms) => new Promise((wake) => setTimeout(wake, ms));
export const isPassing = (error) => error.code === "UNAVAILABLE" || error.reason === "OVERLOADED";
export const address = (path, query) => `${path}?${new URLSearchParams(query)}`;
export const fileAddress = (uri) => address("/file", { uri });

export async function request(path, options = {}) {
  const response = await fetch(path, options).catch((error) => {
    throw error.name === "AbortError" ? error : failure(LOST);
  });
  if (!response.ok) throw failure((await response.json().catch(() => ({ error: LOST }))).error);
  return response;
}

async function readJson(response) {
  if (response.status === 204) return undefined;
  return response.json().catch(() => Promise.reject(failure(LOST)));
}

export const get = async (path) => readJson(await request(path));
export const post = async (path, body = {}) => readJson(await request(path, { method: "POST", body: JSON.stringify(body) }));
export const call = (name, body) => post(`/api/${name}`, body);

// Tries again for as long as the server is down or busy.
export async function patiently(attempt, onTrouble) {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!isPassing(error)) throw error;
      onTrouble?.(error);
      await pause(RETRY_MS);
    }
  }
}

// Unlike fetch, XMLHttpRequest says how much has been sent.
export function upload(file, query, { signal, onProgress } = {}) {
  const { promise, resolve, reject } = Promise.withResolvers();
  const sending = new XMLHttpRequest();
  sending.open("POST", address("/upload", query));
  sending.responseType = "json";
  sending.upload.onprogress = (event) => onProgress?.(event.loaded);
  sending.onload = () => (sending.status === 200 ? resolve(sending.response) : reject(failure(sending.response?.error ?? LOST)));
  sending.onerror = () => reject(failure(LOST));
  sending.onabort = () => reject(signal.reason);
  signal?.addEventListener("abort", () => sending.abort());
  sending.send(file);
  return promise;
}

// A script, a recording or a song. Each has a folder of its own, so none replaces another of the same name.
export async function uploadOwn(file) {
  const name = `${crypto.randomUUID().slice(0, 8)}/${file.name.replace(/^\.+/, "")}`;
  return (await upload(file, { name })).uri;
}

// Gives the job when it has ended, through restarts of the server.
export async function follow(id, onUpdate, signal) {
  for (;;) {
    signal?.throwIfAborted();
    const job = await patiently(() => get(`/jobs/${id}`));
    if (job.state !== "JOB_STATE_RUNNING") return job;
    onUpdate(job);
    await pause(JOB_POLL_MS);
  }
}
