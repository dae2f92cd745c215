// Which view the address names; the theme; the keyboard.

import { fill, h } from "./dom.js";
import { dialog, facts, failure } from "./parts.js";
import { later } from "./server.js";
import { runView } from "./views/run.js";

const main = document.querySelector("main");
let leaving = new AbortController();

function viewAt([section, ...rest], signal) {
  if (section === "runs" && rest.length) return runView(rest, signal);
  const view = new Map([
    ["", later("runs", "runsView")],
    ["new", later("wizard", "wizardView")],
    ["settings", later("settings", "settingsView")],
  ]).get(section);
  if (!view) throw new Error("There is no such view.");
  return view(signal);
}

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  document.querySelector("dialog")?.close();
  const parts = location.hash.slice(2).split("/");
  const section = `#/${parts[0] === "runs" ? "" : parts[0]}`;
  for (const link of document.querySelectorAll(".bar nav a")) link.ariaCurrent = link.hash === section ? "page" : null;
  main.ariaBusy = "true";
  let view;
  try {
    view = await viewAt(parts.map(decodeURIComponent), signal);
  } catch (error) {
    view = failure(error);
  }
  if (signal.aborted) return;
  const followed = main.contains(document.activeElement) && document.activeElement.hash;
  fill(main, view).ariaBusy = null;
  document.title = [main.querySelector("h1")?.textContent, "ARI"].filter(Boolean).join(" · ");
  // After a tab or a file was chosen, the keyboard goes on from there; after any other link, from the top.
  const same = [...main.querySelectorAll("a[aria-current]")].findLast((link) => link.hash === followed);
  (same ?? main).focus({ preventScroll: true });
  if (!same) scrollTo(0, 0);
  for (const link of main.querySelectorAll("nav [aria-current]"))
    link.scrollIntoView({ block: "nearest", inline: "center" });
}

const THEMES = ["auto", "light", "dark"];
function setTheme(theme) {
  document.documentElement.dataset.theme = localStorage.theme = theme;
  document.getElementById("theme").textContent = `Theme: ${theme}`;
}
const nextTheme = () => setTheme(THEMES[(THEMES.indexOf(localStorage.theme) + 1) % THEMES.length]);

function stepTab(step) {
  const links = [...(main.querySelector(".tabs")?.children ?? [])];
  links.at((links.findIndex((link) => link.ariaCurrent) + step) % links.length)?.click();
}

const SHORTCUTS = {
  r: ["All runs", () => (location.hash = "#/")],
  n: ["New run", () => (location.hash = "#/new")],
  "/": ["Search in this view", () => main.querySelector("input[type=search]")?.focus()],
  "[": ["Previous tab", () => stepTab(-1)],
  "]": ["Next tab", () => stepTab(1)],
  t: ["Change the theme", nextTheme],
  "?": ["This list", showShortcuts],
};

function showShortcuts() {
  const general = Object.fromEntries(Object.entries(SHORTCUTS).map(([key, [what]]) => [key, what]));
  const local = { "← ↑ → ↓, Enter": "In the tree: move, open the node", "Ctrl+S": "In the editor: save and check" };
  dialog("Keyboard shortcuts", h(".keys", facts({ ...general, ...local })));
}

addEventListener("keydown", (event) => {
  const busy =
    event.target.closest("input, textarea, select, dialog") || event.ctrlKey || event.metaKey || event.altKey;
  if (busy || !Object.hasOwn(SHORTCUTS, event.key)) return;
  event.preventDefault();
  SHORTCUTS[event.key][1]();
});
addEventListener("hashchange", show);
document.getElementById("theme").addEventListener("click", nextTheme);
document.getElementById("shortcuts").addEventListener("click", showShortcuts);
setTheme(localStorage.theme ?? "auto");
show();
