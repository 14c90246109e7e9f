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
    else if (value || value === 0) element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

// Whatever goes wrong in an action is shown.
export const guarded = (action) => async (...given) => {
  try {
    return await action(...given);
  } catch (error) {
    if (error.code !== "CANCELLED" && error.name !== "AbortError") toast(error.message, "error");
  }
};

export function toast(message, kind = "note") {
  const toasts = document.getElementById("toasts");
  if ([...toasts.children].some((shown) => shown.firstChild.textContent === message)) return;
  const note = h(`.toast.${kind}`, h("span", message), button("Dismiss", () => note.remove(), ".quiet"));
  toasts.append(note);
  setTimeout(() => note.remove(), kind === "error" ? 20000 : 8000);
}

export const button = (label, onclick, kind = "", more = {}) => h(`button${kind}`, { type: "button", onclick, ...more }, label);

export const field = (label, control, hint) => h("label.field", h("span", label), control, hint && h("small", hint));

export const choice = (options, value, onchange, more = {}) =>
  h("select", { value, onchange: (event) => onchange(event.target.value), ...more }, options.map(([value, label]) => h("option", { value }, label)));

export const form = (kind, submit, ...children) =>
  h(`form${kind}`, { onsubmit: (event) => (event.preventDefault(), submit()) }, children);

export const empty = (title, ...rest) => h(".empty", h("h2", title), rest.map((part) => (typeof part === "string" ? h("p", part) : part)));

export function dialog(title, ...children) {
  const heading = h("header", h("h2", { dir: "auto" }, title), button("Close", () => box.close(), ".quiet"));
  const box = h("dialog", { "aria-label": title, onclose: () => box.remove() }, heading, children);
  // A modal dialog covers everything outside it.
  const toasts = document.getElementById("toasts");
  box.append(toasts);
  box.addEventListener("close", () => document.body.append(toasts), { capture: true });
  document.body.append(box);
  box.showModal();
  return box;
}

// Redraws without taking the keyboard's place away.
export function keepingFocus(redraw) {
  const key = document.activeElement?.dataset.key;
  redraw();
  const again = key && document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (again && again !== document.activeElement) (again.disabled ? again.parentNode.querySelector(":enabled") : again)?.focus();
}

export function clock(seconds) {
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const fileName = (path) => path.split("/").pop();
