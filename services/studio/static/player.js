// Playing the cut without rendering it. The server draws and mixes a few seconds at a time, and they are joined here.

import { get, patiently, request } from "./api.js";
import { beforeThumbnails } from "./clips.js";
import { button, clock, fill, h, redraw } from "./dom.js";
import { change, project, scenes, whenChanged } from "./project.js";

const TYPES = { picture: 'video/mp4; codecs="avc1.42C01F"', sound: 'audio/mp4; codecs="flac"' };
const AHEAD_SECONDS = 8, AHEAD_WHEN_PAUSED_SECONDS = 1, LONGEST_FILM_SECONDS = 13 * 3600;
// Less than a frame, and more than any rounding.
const SLACK_SECONDS = 0.002;

const once = (target, name) => new Promise((heard) => target.addEventListener(name, heard, { once: true }));
const nameOf = (piece) => `${piece.start_seconds} ${piece.key}`;

// Keeps the picture or the sound loaded around the playhead.
class Track {
  #held = new Map();
  #isBusy = false;

  constructor(kind, buffer, playhead) {
    Object.assign(this, { kind, buffer, playhead });
  }

  #has(piece) {
    const { buffered } = this.buffer, middle = (piece.start_seconds + piece.end_seconds) / 2;
    // The browser throws away what it has no room for.
    const isKept = Array.from({ length: buffered.length }).some((_, at) => buffered.start(at) <= middle && middle <= buffered.end(at));
    return isKept && this.#held.has(nameOf(piece));
  }

  async #dropStale(pieces) {
    const wanted = new Set(pieces.map(nameOf));
    for (const [name, piece] of this.#held) {
      if (wanted.has(name)) continue;
      this.#held.delete(name);
      this.buffer.remove(Math.max(0, piece.start_seconds - SLACK_SECONDS), piece.end_seconds - SLACK_SECONDS);
      await once(this.buffer, "updateend");
      // The decoder has read ahead, and would go on with what was taken out.
      const now = this.playhead.now();
      if (piece.start_seconds < now + 1 && now < piece.end_seconds) this.playhead.seekAgain();
    }
  }

  #next(pieces) {
    const now = this.playhead.now(), until = this.playhead.horizon();
    return pieces.findIndex((piece) => piece.end_seconds > now && piece.start_seconds < until && !this.#has(piece));
  }

  async #load(plan, place) {
    const piece = plan[this.kind][place], response = await patiently(() => request(`${plan.address}/${this.kind}/${place}`));
    const bytes = await response.arrayBuffer();
    this.buffer.timestampOffset = piece.start_seconds;
    this.buffer.appendBuffer(bytes);
    await once(this.buffer, "updateend");
    this.#held.set(nameOf(piece), piece);
  }

  // `latestPlan` gives nothing while the plan is out of date.
  async fill(latestPlan) {
    if (this.#isBusy) return;
    this.#isBusy = true;
    try {
      for (let plan; (plan = latestPlan()); ) {
        await this.#dropStale(plan[this.kind]);
        if (plan !== latestPlan()) continue;
        const place = this.#next(plan[this.kind]);
        if (place < 0) return;
        await this.#load(plan, place).catch((error) => (error.reason === "CONFLICT" && plan !== latestPlan()) || Promise.reject(error));
      }
    } finally {
      this.#isBusy = false;
    }
  }
}

function remediesFor({ reason }) {
  const accept = reason === "SOURCE_CHANGED" && button("Use it as it is now", () => change({ accept_changed: true }));
  return ["SOURCE_CHANGED", "NO_SOURCE", "FILE"].includes(reason) && h(".row", accept, button("Replace the lost shots", () => change({ replace_lost: true })));
}

// Its `events` are "plan", when it knows a new cut, and "time", as it plays.
export function createPlayer(signal) {
  const source = new MediaSource(), events = new EventTarget();
  const video = h("video.cut", { src: URL.createObjectURL(source), playsinline: true, onclick: toggle });
  const captions = video.addTextTrack("captions", "Captions"), problem = h(".stack.trouble", { role: "alert" });
  const toggler = button("Play", toggle, ".primary.toggle", { title: "Space" }), time = h("span.dim.time");
  const scrubber = h("input", { type: "range", min: 0, step: "any", value: 0, "aria-label": "Place in the film", oninput: () => seek(Number(scrubber.value)) });
  const frame = h(".player", video, problem);
  let tracks = [], plan, askedFor, stopAt = Infinity, wantedTime, nextFrame;

  const latestPlan = () => (!signal.aborted && plan?.cut === project.cut && !problem.firstChild ? plan : undefined);
  const now = () => wantedTime ?? video.currentTime;

  function fail(error) {
    // Another tab has changed the film, and this one is about to hear of it.
    if (error.reason === "CONFLICT" || signal.aborted) return;
    video.pause();
    askedFor = undefined;
    fill(problem, h("p", error.message), remediesFor(error), h(".row", button("Try again", loadPlan)));
  }

  function load() {
    for (const track of tracks) beforeThumbnails(track.fill(latestPlan)).catch(fail);
  }

  function showCaptions() {
    captions.mode = "showing";
    for (const cue of [...captions.cues]) captions.removeCue(cue);
    for (const { start_seconds, end_seconds, text } of plan.captions) {
      captions.addCue(new VTTCue(start_seconds, end_seconds, text.replaceAll("&", "&amp;").replaceAll("<", "&lt;")));
    }
  }

  async function loadPlan() {
    const { id, cut } = project, address = `/projects/${id}/${cut}`;
    if (askedFor === cut || !scenes().length) return;
    askedFor = cut;
    frame.classList.add("waiting");
    try {
      const planned = await patiently(() => get(`${address}/playback`));
      if (cut !== project.cut) return;
      plan = { ...planned, cut, address };
    } catch (error) {
      if (cut === project.cut) fail(error);
      return;
    }
    fill(problem);
    frame.classList.remove("waiting");
    scrubber.max = plan.seconds;
    showCaptions();
    if (now() >= plan.seconds) seek(0);
    showTime();
    load();
    events.dispatchEvent(new Event("plan"));
  }

  function showTime() {
    const words = `${clock(now())} / ${clock(plan?.seconds ?? 0)}`, label = video.paused ? "Play" : "Pause";
    // This runs for every frame, and any change to these lays the page out again.
    redraw(time, words, () => words);
    redraw(toggler, label, () => label);
    if (video.paused || Math.abs(scrubber.value - now()) > 0.25) scrubber.value = now();
    events.dispatchEvent(new Event("time"));
  }

  const isAtEnd = () => plan && now() > plan.seconds - 0.3;

  function onFrame() {
    cancelAnimationFrame(nextFrame);
    if (now() >= stopAt) video.pause();
    showTime();
    if (!video.paused && !signal.aborted) nextFrame = requestAnimationFrame(onFrame);
  }

  function seek(seconds) {
    if (stopAt < Infinity) video.pause();
    stopAt = Infinity;
    // It cannot seek before it has had something to play.
    if (video.readyState) video.currentTime = seconds + SLACK_SECONDS;
    else wantedTime = seconds + SLACK_SECONDS;
    showTime();
    load();
  }

  function play(until = Infinity) {
    if (isAtEnd()) seek(0);
    stopAt = until;
    video.play().catch(() => {});
  }

  function toggle() {
    return video.paused ? play() : video.pause();
  }

  function onOpen() {
    source.duration = LONGEST_FILM_SECONDS;
    const horizon = () => (video.paused ? now() + AHEAD_WHEN_PAUSED_SECONDS : Math.min(now() + AHEAD_SECONDS, stopAt + AHEAD_WHEN_PAUSED_SECONDS));
    const playhead = { now, horizon, seekAgain: () => (video.currentTime = now()) };
    tracks = Object.entries(TYPES).map(([kind, type]) => new Track(kind, source.addSourceBuffer(type), playhead));
    load();
  }

  function onMetadata() {
    video.currentTime = wantedTime ?? 0;
    wantedTime = undefined;
  }

  source.addEventListener("sourceopen", onOpen, { once: true });
  video.addEventListener("loadedmetadata", onMetadata, { once: true });
  video.addEventListener("play", onFrame);
  video.addEventListener("pause", showTime);
  video.addEventListener("waiting", () => isAtEnd() && video.pause());
  for (const name of ["play", "timeupdate", "waiting"]) video.addEventListener(name, load);
  signal.addEventListener("abort", () => URL.revokeObjectURL(video.src));
  whenChanged(loadPlan, signal);
  const node = h(".stack.close", frame, h(".row.tight", toggler, scrubber, time));
  return { node, events, now, seek, play, toggle, pause: () => video.pause(), plan: () => (plan?.cut === project.cut ? plan : undefined) };
}
