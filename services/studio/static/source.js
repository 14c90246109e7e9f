// One source up close: watching it, banning it, and cutting sound bites from its transcript.

import { call } from "./api.js";
import { nameOf, preview } from "./clips.js";
import { button, clock, dialog, fill, h, toast } from "./dom.js";
import { catchUp, change, filmLibrary, scenes, sceneWith } from "./project.js";

const PREVIEW_SECONDS = 30, LISTED_SOURCES = 200;

// Calls back with the selected words, whole, and the span of the captions that they are in.
function transcript(clips, onSelect, onPlay, signal) {
  const lines = clips.map((clip) => h("span.said", clip.text));
  function select(line, isExtending) {
    const selection = getSelection();
    if (isExtending && selection.rangeCount) selection.extend(line.firstChild, line.firstChild.length);
    else selection.selectAllChildren(line);
  }
  function wordsIn(line, range) {
    const text = line.textContent, { startContainer, endContainer, startOffset, endOffset } = range;
    if (!range.intersectsNode(line.firstChild)) return "";
    const start = startContainer === line.firstChild ? startOffset : 0, end = endContainer === line.firstChild ? endOffset : text.length;
    const words = text.matchAll(/\S+/g).filter((word) => word.index < end && start < word.index + word[0].length);
    return words.map(([word]) => word).toArray().join(" ");
  }
  function onSelectionChange() {
    const range = getSelection().rangeCount && getSelection().getRangeAt(0);
    if (!range || !range.intersectsNode(node)) return;
    const parts = range.collapsed ? [] : lines.map((line, at) => [wordsIn(line, range), clips[at]]).filter(([words]) => words);
    onSelect(parts.length > 0 && { text: parts.map(([words]) => words).join(" "), start_seconds: parts[0][1].start_seconds, end_seconds: parts.at(-1)[1].end_seconds });
  }
  function row(clip, at) {
    function onclick(event) {
      select(lines[at], event.shiftKey);
      if (!event.shiftKey) onPlay(clip.start_seconds);
    }
    return h("p", { dir: "auto" }, button(clock(clip.start_seconds), onclick, ".quiet.small", { title: "Play and select this. With Shift, select up to here" }), lines[at]);
  }
  const node = h(".transcript", clips.map(row));
  document.addEventListener("selectionchange", onSelectionChange, { signal });
  return node;
}

// A bite goes after the scene with the id `after`, or else at the end.
export async function openSource(library, source, onBanned, after) {
  const { clips } = source.clip_count ? await call("retrieval/ListClips", { library, path: source.path }) : { clips: [] };
  const stage = h(source.kind === "sound" ? ".sound-only" : "div"), chosenWords = h("span.grow.dim"), closing = new AbortController();
  const isUsable = library === filmLibrary() && source.kind !== "offline" && !source.missing;
  let chosen;

  function playFrom(start_seconds, autoplay = true) {
    const end_seconds = Math.min(source.duration_seconds, start_seconds + PREVIEW_SECONDS);
    if (source.kind !== "offline") fill(stage, preview({ path: source.path, start_seconds, end_seconds, source: { digest: source.digest } }, autoplay));
  }

  function onSelect(selected) {
    chosen = selected;
    add.disabled = !(chosen && isUsable);
    const hint = isUsable ? "Select the words that you want in the film." : `Sound bites come from the footage at hand in this project's library, ${filmLibrary()}.`;
    chosenWords.textContent = chosen && isUsable ? `“${chosen.text}”` : hint;
  }

  async function addBite() {
    const { text, ...span } = chosen;
    let number;
    add.disabled = true;
    await change(() => {
      number = (scenes().indexOf(sceneWith(after)) + 1 || scenes().length) + 1;
      return { edit: { scene: number, add: { text, said_in: { path: source.path, ...span } } } };
    }).finally(() => onSelect(chosen));
    after = scenes()[number - 1].id;
    toast(`Added as scene ${number}.`);
  }

  async function ban() {
    await call("retrieval/SetBan", { library, span: { path: source.path }, banned: true });
    box.close();
    await catchUp();
    await onBanned?.();
  }

  const add = button("Add as a sound bite", addBite, ".primary");
  const about = [source.description, source.speaker, source.date, source.credit, source.path].map((text) => h("p.dim", { dir: "auto" }, text));
  const side = h(".stack", stage, h("div", about), h(".row", button("Ban from every film", ban)));
  const words = clips.length > 0 && h(".stack", transcript(clips, onSelect, playFrom, closing.signal), h(".row", chosenWords, add));
  const box = dialog("", nameOf(source), words ? h(".halves", side, words) : side);
  box.addEventListener("close", () => closing.abort());
  playFrom(0, !words);
  onSelect(undefined);
}

export async function chooseBite(after) {
  const library = filmLibrary(), listing = h(".stack.close");
  const { sources } = (await call("retrieval/GetLibrary", { name: library })).library;
  const spoken = sources.filter((source) => source.clip_count && source.kind !== "offline");
  function row(source) {
    function open() {
      box.close();
      return openSource(library, source, undefined, after);
    }
    return button([h("bdi.grow", nameOf(source)), h("small", `${source.word_count} words · ${clock(source.duration_seconds)}`)], open, ".project");
  }
  function show() {
    const matching = spoken.filter((source) => `${nameOf(source)} ${source.speaker}`.toLowerCase().includes(filter.value.toLowerCase()));
    fill(listing, matching.slice(0, LISTED_SOURCES).map(row), !matching.length && h("p.dim", "There is no such source with speech in this library."));
  }
  const filter = h("input", { type: "search", placeholder: "A title or a speaker", "aria-label": "Filter the sources", oninput: show });
  const box = dialog(".medium", "Whose words?", filter, listing);
  show();
}
