// The paper, in which every number leads to its evidence.

import { fill, h, m } from "../dom.js";
import { count, number, sentence } from "../format.js";
import { card, empty, failure, note, tabs } from "../parts.js";
import { get, path } from "../server.js";
import { editorView } from "./editor.js";
import { downloadAddress, downloadLink } from "./files.js";
import { evidence } from "./measurement.js";

const FORMATS = { "full_paper.pdf": "PDF", "full_paper.tex": "LaTeX", "full_paper.html": "HTML" };

/** The server has reduced the paper to harmless elements and attributes. */
function rebuild(run, part, figure) {
  if (typeof part === "string") return part;
  const { tag, with: attributes } = part;
  const children = part.children.map((child) => rebuild(run, child, tag === "figure" ? attributes.id : figure));
  if (tag === "img")
    return figure && h("img.picture", { src: downloadAddress(run, `${figure}.png`), alt: sentence(figure) });
  if (tag.startsWith("m")) return m(tag, attributes, children);
  if ("data-fact" in attributes) {
    return h(
      "a.fact",
      { href: run.link("paper", "fact", attributes["data-fact"]), "data-fact": attributes["data-fact"] },
      children,
    );
  }
  if (attributes.href?.startsWith("#")) {
    const onclick = () => document.getElementById(attributes.href.slice(1))?.scrollIntoView({ block: "center" });
    return h("button.link", { type: "button", onclick }, children);
  }
  return h(tag, attributes.href ? { ...attributes, target: "_blank", rel: "noreferrer" } : attributes, children);
}

function factPanel(run, fact, onclose) {
  const detail = h("div");
  const open = async () => {
    const id = which.value;
    const content = await evidence(run, id).catch(failure);
    if (id === which.value) fill(detail, content);
  };
  const total = fact.measurements.length;
  const which = h(
    "select",
    { "aria-label": "Measurement", onchange: open, hidden: total < 2 },
    fact.measurements.map((id, index) => h("option", { value: id }, `Measurement ${index + 1} of ${total}`)),
  );
  if (total) open();
  return card(
    ["Evidence", h("button.quiet", { type: "button", onclick: onclose }, "Close")],
    h("div", h(".value", `${number(fact.value, 10)} ${fact.unit}`), h("p", fact.meaning)),
    h(
      "p.sub",
      total ? `It rests on ${count(total, "measurement")}.` : "It is counted from the journal or quoted, not measured.",
    ),
    which,
    detail,
  );
}

/** The reader should know if the gate refuses what they read, and should not wait for that. */
function refusal(run) {
  const place = h("div");
  const show = (checked) => {
    const has = (severity) => checked?.findings.some((finding) => finding.severity === severity);
    const why = h("a", { href: run.link("gate") }, "See why.");
    if (has("error")) fill(place, note("bad", "The gate refuses this paper. ", why));
    else if (has("unread")) fill(place, note("warn", "This paper is unverified. ", why));
  };
  get(path`/runs/${run.run_id}/paper/findings`).then(show, (error) => fill(place, note("warn", error.message)));
  return place;
}

async function reader(run, chosen) {
  const { article, facts } = await get(path`/runs/${run.run_id}/paper/article`);
  if (!article.length)
    return card(
      null,
      empty(
        "Not rendered yet",
        "The text exists, and can be read in the editor. It is rendered once the gate has passed it.",
      ),
    );
  const text = h(
    "article.paper",
    article.map((part) => rebuild(run, part)),
  );
  const panel = h("aside.sticky.fact-panel", { "aria-live": "polite" });
  // Following a number changes the address without drawing the view again, so the reader keeps their place.
  const show = (id) => {
    const known = Object.hasOwn(facts, id);
    for (const link of text.querySelectorAll(".fact")) link.classList.toggle("open", link.dataset.fact === id);
    panel.classList.toggle("open", known);
    fill(
      panel,
      known
        ? factPanel(run, facts[id], () => follow(null))
        : card(
            null,
            empty(
              "Select a number",
              "Each underlined number opens the measurements behind it: command, seed, code and output.",
            ),
          ),
    );
  };
  const follow = (id) => {
    history.replaceState(null, "", id ? run.link("paper", "fact", id) : run.link("paper"));
    show(id);
  };
  text.addEventListener("click", (event) => {
    const link = event.target.closest("a.fact");
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    follow(link.dataset.fact);
  });
  show(chosen);
  requestAnimationFrame(() => text.querySelector(".fact.open")?.scrollIntoView({ block: "center" }));
  return [refusal(run), h(".columns.reading", card(null, text), panel)];
}

export async function paperView(run, [mode, argument, line], signal) {
  const paper = await get(path`/runs/${run.run_id}/paper`);
  if (!paper.editable.length && !paper.files.length) {
    return card(
      null,
      empty(
        "No paper yet",
        run.status === "running"
          ? "It is written after the search and the confirmation."
          : "Resume the run to have it written.",
      ),
    );
  }
  const editing = mode === "edit";
  const editors = paper.editable.map((name) => [
    name.endsWith(".md") ? "Edit Markdown" : "Edit LaTeX",
    run.link("paper", "edit", name),
    editing && name === argument,
  ]);
  const downloads = Object.entries(FORMATS)
    .filter(([name]) => paper.files.includes(name))
    .map(([name, label]) => downloadLink(run, name, label));
  return [
    h(
      ".heading.pills",
      tabs("The paper", [["Read", run.link("paper"), !editing], ...editors]),
      h(".buttons", h("span.sub", "Download"), downloads),
    ),
    !run.confirmation && run.nodes.size > 0 && note("warn", "The search has gone on since this paper was written."),
    editing
      ? await editorView(run, argument, Number(line), signal)
      : await reader(run, mode === "fact" ? argument : null),
  ];
}
