// The Library screen: adding footage, browsing it and searching it.

import { call, follow, uploadOwn } from "./api.js";
import { nameOf, picture, searchBox } from "./clips.js";
import { button, clock, count, empty, field, fileButton, fileName, fill, form, guarded, h, options, progressBar, redraw, toast } from "./dom.js";
import { go, libraryInAddress } from "./navigation.js";
import { catchUp, change, project, whenChanged } from "./project.js";
import { openSource } from "./source.js";
import * as uploads from "./uploads.js";

const PAGE = 48, NEW = "/new";

async function described(name, offset) {
  try {
    return (await call("retrieval/GetLibrary", { name, offset, limit: PAGE })).library;
  } catch (error) {
    if (error.reason !== "NO_LIBRARY") throw error;
    return { sources: [], source_count: 0, folders: [], bans: [], kept_out: [] };
  }
}

async function chooser(library) {
  const { libraries } = await call("retrieval/ListLibraries");
  const names = new Set([...libraries.map(({ name }) => name), project.library || "default", library]);
  function onchange({ target }) {
    const name = target.value === NEW ? prompt("A name for the new library")?.trim().replaceAll(/\s+/g, "-") : target.value;
    target.value = library;
    if (name) go({ project: project.id, library: name }, "library");
  }
  async function remove() {
    if (!confirm(`Delete the library ${library}, and the files that were copied into it? Folders that were added stay as they are.`)) return;
    await call("files/DeleteUploads", { library });
    uploads.forget(library);
    go({ project: project.id }, "library");
  }
  const menu = h("select", { value: library, onchange }, options([...[...names].map((name) => [name, name]), [NEW, "New library…"]]));
  return [field("Library", menu), button("Delete library", remove, ".quiet")];
}

function sourceTile(source, onOpen, onRemove) {
  const clip = { path: source.path, start_seconds: 0, end_seconds: Math.min(source.duration_seconds, 20), source };
  const length = clock(source.duration_seconds);
  const facts = { photo: "Photo", offline: "Captions only", sound: `Sound, ${length}`, video: length }[source.kind];
  const hasPicture = ["video", "photo"].includes(source.kind) && !source.missing;
  const face = hasPicture ? picture(clip) : h("span.frame", h("span.none", source.missing ? "Not found" : source.description || "No picture"));
  return h(
    "article.card",
    h("button.thumbnail", { type: "button", onclick: onOpen, "aria-label": `Open ${nameOf(source)}` }, face),
    h(
      ".body",
      h("p.source", { title: source.path }, h("bdi", nameOf(source))),
      h("p.source", h("span.dim", facts, source.word_count > 0 && " · speech"), button("Remove", onRemove, ".quiet.small", { "aria-label": `Remove ${nameOf(source)}` })),
    ),
  );
}

const fold = (kind, title, rows, isOpen) => rows.length > 0 && h(`details.fold${kind}`, { open: isOpen }, h("summary", title), h("ul", rows));
const notice = (words, ...actions) => h(".notice", h("span.grow", words), actions);

export async function libraryScreen(screen, signal) {
  const library = libraryInAddress() || project.library || "default";
  const summary = h("p.dim"), choosing = h(".row.bottom"), ownership = h("div"), copying = h("div"), indexing = h("div");
  const notes = h(".stack"), results = h(".stack");
  const folder = h("input", { placeholder: "/path/to/footage", "aria-label": "A folder of footage", required: true });
  const search = searchBox({ library }, results, null, () => browse());
  const watched = new Set();
  let found;

  async function index(request) {
    const { job } = await call("orchestrator/SubmitJob", { index: { library, ...request } });
    await watch(job.id);
  }

  async function watch(id) {
    if (watched.has(id)) return;
    const bar = progressBar(() => call("orchestrator/CancelJob", { id }));
    let stage, told = 0;
    function onUpdate(job) {
      bar.show(job.progress);
      for (const notice of job.notices.slice(told)) toast(notice);
      told = job.notices.length;
      // The library can be used from the first stage on.
      if (stage !== job.progress?.stage) guarded(refresh)();
      stage = job.progress?.stage;
    }
    watched.add(id);
    indexing.append(bar.node);
    const { result, error, notices } = await follow(id, onUpdate, signal).finally(() => watched.delete(id));
    for (const notice of notices.slice(told)) toast(notice);
    await refresh();
    bar.node.remove();
    if (error && error.code !== "CANCELLED") toast(error.message, "error");
    if (!result) return;
    const counts = ["added", "updated", "relinked", "removed", "unchanged"].filter((kind) => result.index[kind]);
    toast(`Indexing has finished: ${counts.map((kind) => `${result.index[kind]} ${kind}`).join(", ") || "nothing new"}.`);
    await catchUp();
  }

  async function watchRunning() {
    const { jobs } = await call("orchestrator/ListJobs");
    for (const job of jobs) if (job.kind === "index" && job.library === library && job.state === "JOB_STATE_RUNNING") guarded(watch)(job.id);
  }

  async function remove(source) {
    const fate = source.uploaded ? "The copy that was made of it is deleted, with its captions." : "The file itself stays.";
    if (!confirm(`Remove ${fileName(source.path)} from the library? ${fate}`)) return;
    if (source.uploaded) await call("files/DeleteFile", { uri: source.path });
    else await call("retrieval/RemoveLibrary", { name: library, uri: source.path, keep_out: true });
    await refresh();
  }

  function browse(page = found, grid = h(".grid")) {
    if (!page.source_count) return fill(results, empty("No footage yet", "Add a folder or drop some files above. Videos, photos, sound and caption files all count."));
    grid.append(...page.sources.map((source) => sourceTile(source, () => openSource(library, source, refresh), () => remove(source))));
    const left = page.source_count - grid.children.length;
    const showMore = async () => browse(await described(library, grid.children.length), grid);
    fill(results, grid, left > 0 && button(`Show more (${left.toLocaleString("en")} left)`, showMore, ".more"));
  }

  function unfinishedUpload() {
    const batch = !uploads.current && uploads.unfinished(library);
    if (!batch) return null;
    async function leave() {
      await uploads.indexArrived(library);
      await watchRunning();
      await refresh();
    }
    const names = batch.missing.slice(0, 3).join(", ") + (batch.missing.length > 3 ? "…" : "");
    const words = `An upload is unfinished: ${count(batch.arrived.length, "file")} arrived, and ${batch.missing.length} did not (${names}).`;
    return notice(words, fileButton("Choose them again", { multiple: true }, (files) => uploads.send(uploads.named(files), library)), button("Go on without them", leave));
  }

  function banRow(span) {
    async function lift() {
      await call("retrieval/SetBan", { library, span, banned: false });
      await refresh();
    }
    const part = span.start_seconds || span.end_seconds ? `, ${clock(span.start_seconds)} to ${span.end_seconds ? clock(span.end_seconds) : "the end"}` : "";
    return h("li", h("bdi", { title: span.path }, fileName(span.path)), part, " ", button("Lift the ban", lift, ".small"));
  }

  function keptOutRow(path) {
    const home = found.folders.find(({ uri }) => path.startsWith(`${uri}/`))?.uri ?? path.slice(0, path.lastIndexOf("/"));
    return h("li", h("bdi", { title: path }, fileName(path)), " ", button("Bring back", () => index({ folder_uri: home, readmitted: [path] }), ".small"));
  }

  function folderRow({ uri, uploads: isUploads }) {
    const describe = async ([file]) => index({ folder_uri: uri, metadata_uri: await uploadOwn(file) });
    const actions = [button("Look for changes", () => index({ folder_uri: uri }), ".small"), " ", fileButton("Add descriptions (CSV)", { accept: ".csv,.tsv,.txt" }, describe, ".small")];
    return h("li", h("bdi", isUploads ? "Files that were copied in" : uri), " ", actions);
  }

  function showNotes() {
    const skipped = new Map(found.folders.flatMap((known) => known.skipped).map(({ path, reason }) => [path, reason]));
    const stopped = watched.size ? [] : found.folders.filter((known) => known.unfinished);
    const missing = found.sources.some((source) => source.missing);
    const shown = [found.folders, found.bans, found.kept_out, stopped, missing, uploads.isUploading() || uploads.unfinished(library)];
    redraw(notes, shown, () => [
      unfinishedUpload(),
      stopped.map(({ uri, uploads }) => notice(`Indexing ${uploads ? "the files that were copied in" : uri} is unfinished, so some footage cannot be found yet.`, button("Go on", () => index({ folder_uri: uri })))),
      missing && notice("Some files are not where they were. Plug in their drive, or add the folder that they have moved to."),
      fold(".skipped", `${count(skipped.size, "file")} skipped`, [...skipped].map(([path, reason]) => h("li", h("b", { title: path }, fileName(path)), `: ${reason}`)), skipped.size < 6),
      h(".folds", fold("", count(found.folders.length, "folder"), found.folders.map(folderRow)), fold("", `${found.bans.length} banned`, found.bans.map(banRow)), fold("", `${found.kept_out.length} removed`, found.kept_out.map(keptOutRow))),
    ]);
  }

  async function refresh() {
    const before = JSON.stringify([found?.sources, found?.source_count]);
    found = await described(library, 0);
    search.hidden = !found.source_count;
    summary.textContent = found.source_count ? [count(found.source_count, "source"), count(found.clip_count, "spoken clip"), count(found.shot_count, "picture")].join(" · ") : "";
    showNotes();
    if (!search.querySelector("input").value && before !== JSON.stringify([found.sources, found.source_count])) browse();
  }

  const copyBar = progressBar(() => uploads.current.stop());
  function showCopying() {
    const isHere = uploads.current?.library === library;
    copyBar.show(uploads.current?.progress);
    redraw(copying, isHere, () => isHere && copyBar.node);
    if (found) showNotes();
  }

  async function onUploadEnded() {
    await watchRunning();
    showCopying();
    await refresh();
  }

  function showOwnership() {
    const own = project.library || "default";
    redraw(ownership, own, () => own !== library && notice(`This project is cut from the library ${own}.`, button(`Cut it from ${library}`, () => change({ library }))));
  }

  async function ondrop(event) {
    event.preventDefault();
    zone.classList.remove("over");
    await uploads.send(await uploads.dropped(event.dataTransfer), library);
  }

  function ondragover(event) {
    event.preventDefault();
    zone.classList.add("over");
  }

  const addFolder = () => index({ folder_uri: folder.value.trim().replace(/^(["'])(.*)\1$/, "$2") });
  const zone = h(
    ".panel.drop",
    { ondrop, ondragover, ondragleave: () => zone.classList.remove("over") },
    form(".row", addFolder, folder, h("button.primary", "Add folder"), fileButton("Choose files", { multiple: true }, (files) => uploads.send(uploads.named(files), library))),
    h("p.dim", "A folder is read where it is, and never changed. Files that you choose or drop here are copied in."),
  );
  fill(screen, h(".heading", h("div", h("h1", "Library"), summary), choosing), ownership, zone, copying, indexing, notes, search, results);
  whenChanged(showOwnership, signal);
  uploads.events.addEventListener("progress", showCopying, { signal });
  uploads.events.addEventListener("ended", guarded(onUploadEnded), { signal });
  showCopying();
  fill(choosing, await chooser(library));
  await watchRunning();
  // A library that cannot be opened can still be deleted, or left for another.
  await refresh().catch((error) => fill(results, h("p.problem", error.message)));
}
