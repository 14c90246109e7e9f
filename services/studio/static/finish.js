// The Finish screen: how the film looks and sounds, rendering it, and taking it away.

import { call, fileAddress, follow, submit, upload } from "./api.js";
import { button, choice, empty, field, fileName, fill, h, keepingFocus, toast } from "./dom.js";
import { conformed, edit, events, project, scenes, set, settled } from "./project.js";

const SHAPES = [["1280x720", "Wide, 720p"], ["1920x1080", "Wide, 1080p"], ["1080x1920", "Upright, 9:16"], ["1080x1080", "Square"]];
const FITS = [["auto", "Automatic"], ["crop", "Crop"], ["bars", "Black bars"], ["blur", "Blurred fill"]];
const SOUNDS = [["narration", "Narration"], ["original", "Original sound"], ["both", "Both"]];
const CAPTIONS = [["burn", "In the picture"], ["track", "As a track"], ["off", "None"]];
const JOINS = [["0", "Cuts"], ["0.5", "Cross-fades"]];
const EXPORTS = [["fcpxml", "Final Cut"], ["xml", "Premiere, Resolve"], ["otio", "OpenTimelineIO"], ["edl", "EDL"], ["html", "Storyboard"]];

const baseName = () => (project.name || project.timeline.title).replace(/[^\p{L}\p{N} _-]/gu, "").trim().slice(0, 60) || "film";
const saveAs = (href, download) => h("a", { href, download }).click();

// `refit` times the scenes again, as another voice or sound needs.
const change = (fields, refit) => edit((timeline) => (Object.assign(timeline.settings, fields), refit ? conformed(timeline, refit === "trim") : timeline));

function settingsPanel(voices) {
  const { settings: look, title } = project.timeline;
  function pick(label, options, value, onchange) {
    const all = options.some(([known]) => known === value) ? options : [...options, [value, value]];
    return field(label, choice(all, value, onchange, { "data-key": label }));
  }
  const resize = (size) => change({ width: Number(size.split("x")[0]), height: Number(size.split("x")[1]) });
  async function setSound(audio) {
    const recut = [audio, look.audio].includes("original");
    await change({ audio, caption_text: "" }, recut && "trim");
    if (recut) toast("The scenes that are not locked were cut again to fit the new sound. Undo takes that back.");
  }
  const setMusic = async ([file]) => file && change({ music: (await upload(file, `${file.size}/${file.name}`)).uri }, true);
  const picker = h("input", { type: "file", accept: "audio/*", hidden: true, "aria-label": "Music file", onchange: () => setMusic(picker.files) });
  const level = h("input", { type: "range", min: -20, max: 10, value: look.music_level, "data-key": "level", onchange: () => change({ music_level: Number(level.value) }) });
  const tick = (label, name) => h("label.check", h("input", { type: "checkbox", checked: look[name], "data-key": name, onchange: ({ target }) => change({ [name]: target.checked }) }), label);
  return [
    field("Title", h("input", { value: title, dir: "auto", "data-key": "title", onchange: ({ target }) => edit((timeline) => void (timeline.title = target.value)) })),
    h(
      ".pairs",
      pick("Shape", SHAPES, `${look.width}x${look.height}`, resize),
      pick("Fitting", FITS, look.fit, (fit) => change({ fit })),
      pick("Sound", SOUNDS, look.audio, setSound),
      pick("Voice", voices.map((voice) => [voice, voice.replace(/^[a-z]+_([A-Z]+)-(\w+)-\w+$/, "$2 ($1)")]), look.voice, (voice) => change({ voice }, true)),
      pick("Captions", CAPTIONS, look.captions, (captions) => change({ captions })),
      pick("Between scenes", JOINS, `${look.crossfade_seconds}`, (seconds) => change({ crossfade_seconds: Number(seconds) })),
    ),
    h(".field", h("span", "Music"), h(".row", look.music ? [h("bdi.grow", fileName(look.music)), button("Remove", () => change({ music: "" }))] : button("Choose a track", () => picker.click()), picker)),
    look.music && field("Music level", level),
    tick("Title card and credits", "titles"),
    tick("Quick draft", "draft"),
  ];
}

export async function finishScreen(screen, signal) {
  const heading = h(".heading", h("h1", "Finish"));
  if (!scenes().length) return fill(screen, heading, empty("Nothing to finish yet", "A film needs scenes.", h("a.button.primary", { href: "#write" }, "Write")));
  const settings = h(".stack"), progress = h("div"), stage = h(".stack"), stale = h("p.warning", "You have made changes since this was rendered.");
  const blank = (words) => fill(stage, h(".player", h("p", words)));

  async function showFilm() {
    if (!project.render_job) return blank("Render the film to watch it here.");
    try {
      const { film } = (await call("orchestrator/GetJob", { id: project.render_job })).job.result;
      const link = (label, uri, suffix, kind = "") => h(`a.button${kind}`, { href: fileAddress(uri), download: `${baseName()}.${suffix}` }, label);
      stale.hidden = !project.edited;
      fill(stage, h(".player", h("video", { src: fileAddress(film.uri), controls: true })), stale, h(".row", link("Download the film", film.uri, "mp4", ".primary"), link("Subtitles", film.subtitles_uri, "srt")));
    } catch (error) {
      blank(error.code === "NOT_FOUND" ? "The last render has expired. Render it again." : error.message);
    }
  }

  // The last good film stays until a new one is whole.
  async function render() {
    renderButton.disabled = true;
    try {
      if (!project.rendering_job) {
        await settled();
        set({ rendering_job: await submit({ render: { timeline: project.timeline } }), edited: false });
      }
      blank("Rendering…");
      await follow(project.rendering_job, progress, { signal });
      set({ render_job: project.rendering_job, rendering_job: "" });
    } catch (error) {
      if (!signal.aborted) set({ rendering_job: "", edited: true });
      throw error;
    } finally {
      renderButton.disabled = false;
      if (!signal.aborted) await showFilm();
    }
  }

  async function exportAs(suffix) {
    await settled();
    const name = `${baseName()}.${suffix}`, { exports_uri } = await call("projects/GetProject", { id: project.id });
    saveAs(fileAddress((await call("render/Export", { timeline: project.timeline, output_uri: `${exports_uri}/${name}` })).uri), name);
  }

  async function saveTimeline() {
    await settled();
    saveAs(URL.createObjectURL(new Blob([JSON.stringify(project.timeline, null, 2)])), `${baseName()}.json`);
  }

  const renderButton = button("Render", render, ".primary");
  const exports = h(".row", EXPORTS.map(([suffix, label]) => button(label, () => exportAs(suffix))), button("plotreel timeline", saveTimeline));
  const { voices } = await call("server/GetInfo");
  if (signal.aborted) return;
  const draw = () => ((stale.hidden = !project.edited), fill(settings, settingsPanel(voices)));
  fill(screen, heading, h(".columns", h(".stack", progress, stage, h("h2", "For your editor"), h("p.dim", "These link to your original files."), exports), h(".panel.stack", settings, renderButton)));
  draw();
  events.addEventListener("edited", () => keepingFocus(draw), { signal });
  await (project.rendering_job ? render() : showFilm());
}
