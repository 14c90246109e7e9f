// The Library screen: adding footage, browsing it and searching it.

import { call, follow, submit, upload } from "./api.js";
import { nameOf, play, searchBox, thumbnail } from "./clips.js";
import { button, clock, count, empty, field, fileName, fill, form, guarded, h, toast } from "./dom.js";
import { events, project, set } from "./project.js";

const PAGE = 48;

async function* dropped(entry) {
  if (entry.name.startsWith(".")) return;
  if (entry.isFile) return yield [entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))];
  for (let reader = entry.createReader(), some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    for (const child of some) yield* dropped(child);
  }
}

export async function libraryScreen(screen, signal) {
  const { library } = project;
  const summary = h("p.dim"), progress = h("div"), skips = h("div"), results = h("div");
  const folder = h("input", { placeholder: "/path/to/footage", "aria-label": "A folder of footage", required: true });
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => send([...picker.files].map((file) => [file.name, file])) });
  const names = h("datalist", { id: "libraries" });
  const rename = ({ target }) => (set({ library: target.value.trim() || "default" }), events.dispatchEvent(new Event("opened")));

  function sourceTile(source) {
    const clip = { ...source, start_seconds: 0, end_seconds: Math.min(source.duration_seconds, 20) };
    const facts = { photo: "Photo", offline: "Captions only", video: clock(source.duration_seconds) }[source.kind];
    async function remove() {
      const fate = source.uploaded ? "The copy that was made of it is deleted." : "The file itself stays.";
      if (!confirm(`Remove ${fileName(source.path)} from the library? ${fate}`)) return;
      await (source.uploaded ? call("files/DeleteFile", { uri: source.path }) : call("retrieval/RemoveLibrary", { name: library, uri: source.path }));
      await browse();
    }
    const picture = source.kind === "offline" ? h(".frame.words", h("span", source.description || "No video")) : thumbnail(clip, () => play(clip));
    const line = h("p.source", { title: source.path }, h("bdi", nameOf(source)));
    return h("article.card", picture, h(".body", line, h("p.source", h("span.dim", facts), button("Remove", remove, ".quiet.small", { "aria-label": `Remove ${nameOf(source)}` }))));
  }

  async function browse(offset = 0, grid = h(".grid")) {
    const found = await call("retrieval/GetLibrary", { name: library, offset, limit: PAGE }).catch((error) => {
      if (error.reason !== "NO_LIBRARY") throw error;
    });
    const { sources = [], source_count: total = 0, clip_count, shot_count } = found?.library ?? {};
    search.hidden = !total;
    summary.textContent = total ? [count(total, "source"), count(clip_count, "spoken clip"), count(shot_count, "picture")].join(" · ") : "";
    if (!total) return fill(results, empty("No footage yet", "Add a folder or drop some files above. Videos, photos and caption files all count.", "To try it out, run plotreel sample sample, and add that folder."));
    grid.append(...sources.map(sourceTile));
    fill(results, grid, offset + PAGE < total && button(`Show more (${(total - offset - PAGE).toLocaleString("en")} left)`, () => browse(offset + PAGE, grid), ".more"));
  }

  function showSkipped({ skipped }) {
    const rows = skipped.map(({ path, reason }) => h("li", h("b", { title: path }, fileName(path)), `: ${reason}`));
    fill(skips, rows.length && h("details.skipped", { open: rows.length < 6 }, h("summary", `${count(rows.length, "file")} skipped`), h("ul", rows)));
  }

  async function watch(id) {
    let stage;
    // The library can be used from the first stage on.
    const onUpdate = guarded((job) => stage !== (stage = job.progress?.stage) && !search.querySelector("input").value && browse());
    try {
      const { index: report } = await follow(id, progress, { signal, onUpdate });
      toast(`${report.added} added, ${report.updated} updated, ${report.unchanged} unchanged.`);
      showSkipped(report);
    } finally {
      if (!signal.aborted) await browse();
    }
  }

  const index = async (folder_uri) => watch(await submit({ index: { folder_uri, library } }));

  async function send(files) {
    let stored;
    for (const [done, [name, file]] of files.entries()) {
      fill(progress, h(".job", { role: "status" }, h("span", `Copying ${name}`), h("progress", { value: done / files.length })));
      stored = (await guarded(upload)(file, name, library)) ?? stored;
    }
    fill(progress);
    picker.value = "";
    if (stored) await index(stored.folder_uri);
  }

  async function ondrop(event) {
    event.preventDefault();
    zone.classList.remove("over");
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    const files = entries.length ? [] : [...event.dataTransfer.files].map((file) => [file.name, file]);
    for (const entry of entries) for await (const named of dropped(entry)) files.push(named);
    await send(files);
  }

  const zone = h(
    ".panel.drop",
    { ondrop, ondragover: (event) => (event.preventDefault(), zone.classList.add("over")), ondragleave: () => zone.classList.remove("over") },
    form(".row", () => index(folder.value.trim().replace(/^(["'])(.*)\1$/, "$2")), folder, h("button.primary", "Add folder"), button("Choose files", () => picker.click()), picker),
    h("p.dim", "A folder is read where it is, and never changed. Files that you choose or drop here are copied in."),
  );
  const search = searchBox(library, results, null, () => browse());
  const chooser = field("Library", h("input", { value: library, list: "libraries", onchange: rename, "data-key": "library" }));
  fill(screen, h(".heading", h("div", h("h1", "Library"), summary), chooser, names), zone, progress, skips, search, results);

  await browse();
  fill(names, (await call("retrieval/ListLibraries")).libraries.map(({ name }) => h("option", { value: name })));
  const latest = (await call("orchestrator/ListJobs")).jobs.findLast((job) => job.kind === "index" && job.library === library);
  if (latest?.state === "JOB_STATE_RUNNING") await watch(latest.id);
  else if (latest?.result) showSkipped(latest.result.index);
}
