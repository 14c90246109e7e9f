// The Finish screen: rendering the film, and taking it away.

import { address, call, fileAddress, get, post } from "./api.js";
import { jobStatus } from "./controls.js";
import { button, empty, fileName, fill, guarded, h, redraw, saveAs, tick, toast } from "./dom.js";
import { createPlayer } from "./player.js";
import { change, project, scenes, settled, whenChanged } from "./project.js";
import { settingsFields } from "./settings.js";

const EXPORTS = [["fcpxml", "Final Cut"], ["xml", "Premiere, Resolve"], ["otio", "OpenTimelineIO"], ["edl", "EDL"], ["html", "Storyboard"]];

const baseName = () => (project.name || project.timeline.title).replace(/[^\p{L}\p{N} _-]/gu, "").trim().slice(0, 60) || "film";

function filmPlayer({ uri, subtitles_uri, has_caption_track }) {
  const track = has_caption_track && h("track", { kind: "captions", label: "Captions", default: true, src: address("/captions", { uri: subtitles_uri }) });
  return h(".player", h("video.film", { src: fileAddress(uri), controls: true }, track));
}

function downloads({ uri, subtitles_uri }) {
  const link = (label, uri, suffix, kind) => h(`a.button${kind}`, { href: fileAddress(uri), download: `${baseName()}.${suffix}` }, label);
  const isOld = project.edited;
  return [
    link(isOld ? "Download the earlier film" : "Download the film", uri, "mp4", isOld ? "" : ".primary"),
    link("Subtitles", subtitles_uri, "srt", ""),
    project.edited && h("span.warning", "You have made changes since it was rendered."),
  ];
}

function exportsPart(isRemote) {
  const withMedia = h("input", { type: "checkbox", checked: isRemote });
  async function exportAs(suffix, control) {
    const with_media = withMedia.checked && suffix !== "html";
    control.disabled = true;
    try {
      await settled();
      // Links to the server's disk are of no use on another machine.
      const zipped = with_media || (isRemote && suffix !== "html");
      const { uri, notices } = await post(`/projects/${project.id}/export`, { output_uri: `${baseName()}.${suffix}`, with_media, zipped });
      for (const notice of notices) toast(notice);
      saveAs(fileAddress(uri), decodeURIComponent(fileName(uri)));
    } finally {
      control.disabled = false;
    }
  }
  async function saveTimeline() {
    await settled();
    saveAs(`/projects/${project.id}/timeline`, `${baseName()}.json`);
  }
  return [
    h("h2", "For your editor"),
    h(".row", EXPORTS.map(([suffix, label]) => button(label, ({ target }) => exportAs(suffix, target))), button("plotreel timeline", saveTimeline)),
    tick("Pack the footage with it, in a .zip. Otherwise it links to your original files.", withMedia),
  ];
}

export async function finishScreen(screen, signal, session) {
  const heading = h(".heading", h("h1", "Finish"));
  if (!scenes().length) return fill(screen, heading, empty("Nothing to finish yet", "A film needs scenes.", h("a.button.primary", { href: "#write" }, "Write")));
  const { voices } = await call("server/GetInfo");
  signal.throwIfAborted();
  const stage = h("div"), links = h(".row"), cut = createPlayer(signal);
  const render = button("Render", () => change({ render: true }), ".primary");
  let rendered = {};

  // The last render is shown while it is of this cut, and otherwise the cut itself.
  function show() {
    const { film, hasExpired } = rendered, isCurrent = film && !project.edited && !project.rendering_job;
    if (isCurrent) cut.pause();
    redraw(stage, isCurrent && film.uri, () => (isCurrent ? filmPlayer(film) : cut.node));
    const shown = [film, hasExpired, project.edited, project.rendering_job, baseName()];
    redraw(links, shown, () => (film ? downloads(film) : h("span.dim", hasExpired ? "The last render has expired. Render it again." : "This is a preview. Render the film to download it.")));
    render.disabled = Boolean(project.rendering_job);
  }

  async function update() {
    const id = project.render_job;
    if (id && id !== rendered.id) {
      rendered = { id };
      const job = await get(`/jobs/${id}`).catch((error) => error.code === "NOT_FOUND" || Promise.reject(error));
      if (id === rendered.id) rendered = { id, film: job.result?.film, hasExpired: !job.result };
    }
    show();
  }

  const main = h(".stack", jobStatus("rendering_job", "render_error", signal), stage, links, exportsPart(session.is_remote));
  fill(screen, heading, h(".columns", main, h(".panel.stack", settingsFields(voices, signal), render)));
  whenChanged(guarded(update), signal);
}
