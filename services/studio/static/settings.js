// How the film looks and sounds.

import { uploadOwn } from "./api.js";
import { checkbox, input, menu } from "./controls.js";
import { button, field, fileButton, fileName, h, redraw, tick } from "./dom.js";
import { change, project, scenes, setSettings, whenChanged } from "./project.js";

const SHAPES = [["1280x720", "Wide, 720p"], ["1920x1080", "Wide, 1080p"], ["1080x1920", "Upright, 9:16"], ["1080x1080", "Square"]];
export const FITS = [["auto", "Automatic"], ["crop", "Crop"], ["bars", "Black bars"], ["blur", "Blurred fill"]];
const SOUNDS = [["narration", "Narration"], ["original", "Original sound"], ["both", "Both"]];
const CAPTIONS = [["burn", "In the picture"], ["words", "Word by word"], ["track", "As a track"], ["off", "None"]];
const JOINS = [["0", "Cuts"], ["0.5", "Cross-fades"]];

// Until there is a film, there is only what has been asked for.
const look = () => (scenes().length ? project.timeline.settings : project.settings);
const setter = (name, convert = (value) => value) => (value) => setSettings({ [name]: convert(value) });
const menuFor = (label, name, choices, convert) => field(label, menu(choices, () => look()[name], setter(name, convert)));

export function shapeField() {
  function resize(size) {
    const [width, height] = size.split("x").map(Number);
    return setSettings({ width, height });
  }
  return field("Shape", menu(SHAPES, () => `${look().width || 1280}x${look().height || 720}`, resize));
}

function fileField(label, name, prompt, accept, signal) {
  const row = h(".row"), set = setter(name);
  function build() {
    if (!look()[name]) return fileButton(prompt, { accept }, async ([file]) => set(await uploadOwn(file)));
    return [h("bdi.grow", fileName(look()[name])), button("Remove", () => set(""), "", { "aria-label": `Remove the ${name}` })];
  }
  whenChanged(() => redraw(row, look()[name], build), signal);
  return h(".field", h("span", label), row);
}

export const musicField = (signal) => fileField("Music", "music", "Choose a track", "audio/*", signal);

export function settingsFields(voices, signal) {
  const voiceName = (voice) => voice.replace(/^[a-z]+_([A-Z]+)-(\w+)-\w+$/, "$2 ($1)");
  const level = field("Music level", input({ type: "range", min: -20, max: 10 }, () => look().music_level, setter("music_level", Number)));
  whenChanged(() => (level.hidden = !look().music), signal);
  return [
    field("Title", input({}, () => project.timeline.title, (title) => change({ title }))),
    h(
      ".pairs",
      shapeField(),
      menuFor("Fitting", "fit", FITS),
      menuFor("Sound", "audio", SOUNDS),
      menuFor("Voice", "voice", voices.map((voice) => [voice, voiceName(voice)])),
      menuFor("Captions", "captions", CAPTIONS),
      menuFor("Between scenes", "crossfade_seconds", JOINS, Number),
    ),
    fileField("Font", "font", "Choose a font", ".ttf,.otf", signal),
    musicField(signal),
    level,
    tick("Title card and credits", checkbox(() => Boolean(look().titles), setter("titles"))),
    tick("Quick draft", checkbox(() => look().draft, setter("draft"))),
  ];
}
