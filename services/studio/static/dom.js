// Building the page. Strings only ever become text nodes and attribute values, never markup.

export function h(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  fill(element, parts);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), guarded(value));
    else if (name === "value" || name === "checked") element[name] = value;
    else if (name === "style") Object.assign(element.style, value);
    else if (value || value === 0) element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

const shownIn = new WeakMap();

// Builds an element's children again only if what they show has changed, and leaves the keyboard where it was.
export function redraw(element, shown, build) {
  const description = JSON.stringify([shown]);
  if (shownIn.get(element) === description) return;
  shownIn.set(element, description);
  keepingFocus(element, () => fill(element, build()));
}

function keepingFocus(element, change) {
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  change();
  if (!focused || focused === document.activeElement) return;
  const again = focused.isConnected ? focused : element.querySelector(`[data-key="${CSS.escape(focused.dataset.key)}"]`);
  (again?.disabled ? again.parentNode.querySelector(":enabled") : again)?.focus({ preventScroll: true });
}

// Keeps one child for each item. `build` gives its node, and a `show` that brings that up to date.
export function list(element, keyOf, build) {
  let rows = new Map();
  return (items) =>
    keepingFocus(element, () => {
      const before = rows;
      rows = new Map();
      for (const item of items) {
        let key = keyOf(item);
        while (rows.has(key)) key += "+";
        rows.set(key, before.get(key) ?? build(item));
      }
      for (const [key, { node }] of before) if (!rows.has(key)) node.remove();
      rows.values().forEach(({ node, show }, at) => {
        if (element.children[at] !== node) element.insertBefore(node, element.children[at] ?? null);
        show(items[at], at);
      });
    });
}

// Whatever goes wrong in an action is shown.
export const guarded = (action) => async (...given) => {
  try {
    return await action(...given);
  } catch (error) {
    if (error.name !== "AbortError") toast(error.message, "error");
    if (!error.code && error instanceof TypeError) reportError(error);
  }
};

export function toast(message, kind = "note") {
  const toasts = document.getElementById("toasts");
  if (!message || [...toasts.children].some((shown) => shown.firstChild.textContent === message)) return;
  const note = h(`.toast.${kind}`, h("span", message), button("Dismiss", () => note.remove(), ".quiet"));
  toasts.append(note);
  setTimeout(() => note.remove(), kind === "error" ? 20000 : 8000);
}

export const button = (label, onclick, kind = "", more = {}) => h(`button${kind}`, { type: "button", onclick, ...more }, label);
export const field = (label, control, hint) => h(".field", h("label", h("span", label), control), hint && h("small", hint));
export const tick = (label, control) => h("label.check", control, label);
export const options = (pairs) => pairs.map(([value, label]) => h("option", { value }, label));
export const empty = (title, ...rest) => h(".empty", h("h2", title), rest.map((part) => (typeof part === "string" ? h("p", part) : part)));
export const saveAs = (href, download) => h("a", { href, download }).click();

export function form(kind, submit, ...children) {
  function onsubmit(event) {
    event.preventDefault();
    return submit();
  }
  return h(`form${kind}`, { onsubmit }, children);
}

export function fileButton(label, more, take, kind = "") {
  function onchange() {
    const files = [...picker.files];
    picker.value = "";
    return files.length && take(files);
  }
  const picker = h("input", { type: "file", hidden: true, "aria-label": label, onchange, ...more });
  return [button(label, () => picker.click(), kind, { "data-key": label }), picker];
}

export function dialog(kind, title, ...children) {
  const toasts = document.getElementById("toasts");
  const heading = h("header", h("h2", { dir: "auto" }, title), button("Close", () => box.close(), ".quiet"));
  function onclose() {
    box.remove();
    ([...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body).append(toasts);
  }
  // A modal dialog covers everything outside it.
  const box = h(`dialog${kind}`, { "aria-label": title, onclose }, heading, children, toasts);
  document.body.append(box);
  box.showModal();
  return box;
}

export function progressBar(onCancel) {
  const stage = h("span", "Starting"), bar = h("progress", { "aria-label": "Progress" });
  function show(progress) {
    stage.textContent = progress?.stage || "Starting";
    if (progress?.total) bar.value = progress.done / progress.total;
    else bar.removeAttribute("value");
  }
  return { node: h(".job", stage, bar, button("Cancel", onCancel)), show };
}

export function clock(seconds) {
  const whole = Math.floor(seconds + 0.01);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const fileName = (path) => path.split("/").pop();
