// The list of projects.

import { call } from "./api.js";
import { picture } from "./clips.js";
import { button, count, dialog, h } from "./dom.js";
import { go, libraryInAddress } from "./navigation.js";
import { create, project, settled } from "./project.js";

const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function row({ id, name, library }, outline) {
  const title = name || outline.opening || "Untitled";
  const facts = [count(outline.scene_count, "scene"), library, when.format(outline.saved_at * 1000), id === project.id && "open now"];
  async function remove() {
    if (!confirm(`Delete the project ${title}? Its footage stays.`)) return;
    await settled();
    await call("projects/DeleteProject", { id });
    if (id === project.id) location.replace("/");
    else node.remove();
  }
  const about = h("span.grow", h("bdi", title), h("small", facts.filter(Boolean).join(" · ")));
  const opener = button([outline.poster ? picture(outline.poster) : h("span.frame"), about], () => go({ project: id }, ""), ".project");
  const node = h(".row.tight", opener, button("Delete", remove, ".quiet", { "aria-label": `Delete ${title}` }));
  return node;
}

export async function chooseProject() {
  await settled();
  const { projects, outlines } = await call("projects/ListProjects");
  const startNew = async () => go({ project: await create(libraryInAddress() ?? project.library) }, "write");
  dialog(".medium", "Projects", button("New project", startNew, ".primary"), projects.map((listed, at) => row(listed, outlines[at])));
}
