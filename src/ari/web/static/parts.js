// The pieces that views are made of.

import { fill, h } from "./dom.js";
import { sentence } from "./format.js";

const TONES = {
  good: ["done", "success", "improved", "passed", "accept", "reproduced", "identical", "agrees"],
  busy: ["running", "study"],
  warn: [
    "stopped",
    "unread",
    "interrupted",
    "unconfirmed",
    "blocked",
    "warn",
    "warning",
    "hidden",
    "partly_reproduced",
    "needs_withheld_files",
  ],
  bad: ["failed", "refused", "worse", "unreadable", "error", "reject", "not_reproduced", "differs"],
};

export const toneOf = (status) => Object.keys(TONES).find((tone) => TONES[tone].includes(status)) ?? "plain";
export const badge = (status, tone = toneOf(status)) => h(`span.badge.${tone}`, sentence(status));
export const note = (tone, ...content) => h(`p.note.${tone}`, ...content);
export const prose = (text) => text && h("p.prose", String(text));
export const muted = (...content) => h("span.muted", ...content);
export const code = (text) => h("pre.code", { tabindex: 0 }, text);
export const list = (items) =>
  items?.length > 0 &&
  h(
    "ul.list",
    items.map((item) => h("li", item)),
  );
export const folded = (summary, ...content) => h("details", h("summary", summary), content);
export const meter = (share) =>
  h("span.meter", h("span", { style: { width: `${Math.min(Math.max(share, 0), 1) * 100}%` } }));

/** `title` is text, or [text, something for the right-hand side]. */
export function card(title, ...content) {
  const [name, aside] = [title].flat();
  return h("section.card", name && h("header", h("h2", name), aside), content);
}

export const empty = (title, ...advice) =>
  h(
    ".empty",
    h("h3", title),
    advice.map((part) => h("p", part)),
  );

export function failure(error) {
  return card(
    null,
    h(
      ".empty",
      { role: "alert" },
      h("h3", "This cannot be shown"),
      h("p", error.message),
      h("p", h("a", { href: "#/" }, "All runs")),
    ),
  );
}

export const tile = (name, value, detail) => h(".tile", h(".name", name), h(".value", value), h(".detail", detail));

/** Names and values; a pair with no value is left out. */
export function facts(pairs) {
  const known = Object.entries(pairs).filter(([, value]) => value != null && value !== "" && value !== false);
  return h(
    "dl.facts",
    known.map(([name, value]) => [h("dt", name), h("dd", value)]),
  );
}

/** A column is [heading, cell from row, class]. */
export function table(columns, rows) {
  const head = h(
    "tr",
    columns.map(([name, , kind]) => h("th", { class: kind, scope: "col" }, name)),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      columns.map(([, cell, kind]) => h("td", { class: kind }, [cell(row)])),
    ),
  );
  return h(".scrolls", h("table", h("thead", head), h("tbody", body)));
}

/** Links to sibling views, as [name, address, whether it is the current one]. */
export function tabs(label, entries) {
  const links = entries.map(([name, href, current]) => h("a", { href, "aria-current": current && "page" }, name));
  return h("nav.tabs", { "aria-label": label }, links);
}

/** Buttons of which one is pressed. `options` maps a value to its name. */
export function choice(options, chosen, onchoose) {
  const press = (event, value) => {
    for (const button of buttons) button.setAttribute("aria-pressed", button === event.currentTarget);
    onchoose(value);
  };
  const buttons = Object.entries(options).map(([value, name]) =>
    h(
      "button",
      { type: "button", "aria-pressed": String(value === chosen), onclick: (event) => press(event, value) },
      name,
    ),
  );
  return h(".choice", { role: "group" }, buttons);
}

let toastTimer;
export function toast(text) {
  const place = fill(document.getElementById("toast"), h("p", text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(place), 5000);
}

/** A button that is disabled while `work` runs, and puts a failure's message in `problems`. */
export function action(spec, name, problems, work) {
  const onclick = async () => {
    button.disabled = true;
    fill(problems);
    try {
      await work();
    } catch (error) {
      fill(problems, note("bad", { role: "alert" }, error.message));
    } finally {
      button.disabled = false;
    }
  };
  const button = h(spec, { type: "button", onclick }, name);
  return button;
}

/** A modal dialog. With `confirm`, as [name, work], it closes once the work has succeeded. */
export function dialog(title, content, confirm) {
  const problems = h("div");
  const close = () => box.close();
  const buttons = [
    h("button", { type: "button", onclick: close }, confirm ? "Cancel" : "Close"),
    confirm && action("button.primary", confirm[0], problems, () => confirm[1]().then(close)),
  ];
  const box = h(
    "dialog",
    { "aria-label": title, onclose: () => box.remove() },
    h("h2", title),
    content,
    problems,
    h(".buttons.end", buttons),
  );
  document.body.append(box);
  box.showModal();
}
