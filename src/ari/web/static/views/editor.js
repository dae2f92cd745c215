// The paper's source beside its PDF. Saving renders it and runs the gate.

import { fill, h } from "../dom.js";
import { action, card, code, dialog, empty, muted } from "../parts.js";
import { get, path, post, signed } from "../server.js";
import { findingList, verdict } from "./gate.js";

function pages(run, pdf) {
  if (!pdf?.pages) return empty("No PDF", "Saving makes one, unless the gate refuses the paper.");
  const address = (page) => signed(path`/runs/${run.run_id}/paper/pages/${page}`, { version: pdf.sha256 });
  return Array.from({ length: pdf.pages }, (_, page) =>
    h("img", { src: address(page), alt: `Page ${page + 1} of the PDF`, loading: "lazy" }),
  );
}

/** A text area over a hidden copy of its lines, which wraps alike and carries the numbers and the marks. */
function textPane(label, oninput) {
  const lines = h(".lines", { "aria-hidden": "true" });
  const area = h("textarea", { "aria-label": label, spellcheck: "false", oninput: () => (mirror(), oninput()) });
  const mirror = () => {
    const wanted = area.value.split("\n");
    // Only the changed stretch is replaced, so marks stay with their lines while text is added above them.
    const old = [...lines.children];
    let [start, end] = [0, 0];
    while (start < Math.min(old.length, wanted.length) && old[start].textContent === wanted[start]) start++;
    while (end < Math.min(old.length, wanted.length) - start && old.at(-1 - end).textContent === wanted.at(-1 - end))
      end++;
    for (const line of old.slice(start, old.length - end)) line.remove();
    lines.insertBefore(
      fill(
        document.createDocumentFragment(),
        wanted.slice(start, wanted.length - end).map((text) => h("div", text)),
      ),
      old[old.length - end] ?? null,
    );
  };
  const element = h(".editor", h(".sheet", lines, area));
  return {
    element,
    area,
    set(text) {
      area.value = text;
      mirror();
    },
    mark(findings) {
      for (const line of lines.children) line.className = "";
      for (const finding of findings) lines.children[finding.line - 1]?.classList.add(finding.severity);
    },
    goTo(number) {
      const start = area.value
        .split("\n")
        .slice(0, number - 1)
        .reduce((sum, line) => sum + line.length + 1, 0);
      area.focus({ preventScroll: true });
      area.setSelectionRange(start, start);
      element.scrollTop = (lines.children[number - 1]?.offsetTop ?? 0) - 80;
    },
  };
}

export async function editorView(run, name, line, signal) {
  const address = path`/runs/${run.run_id}/paper/source/${name}`;
  let stored = await get(address);
  // Unsaved text outlives a reload, together with the version that it was based on.
  const key = `edit ${run.run_id} ${name}`;
  const unsaved = JSON.parse(sessionStorage[key] ?? "null");
  let base = unsaved?.base ?? stored.sha256;
  const [state, problems, results, preview] = [
    muted(),
    h("div"),
    h(".stack.findings", { role: "status" }),
    h(".pages", { tabindex: 0 }),
  ];
  const remember = () => {
    const changed = pane.area.value !== stored.text;
    state.textContent = changed ? "Unsaved changes" : "Saved";
    if (changed) sessionStorage[key] = JSON.stringify({ base, text: pane.area.value });
    else delete sessionStorage[key];
  };
  const pane = textPane(name, remember);

  function showChecked() {
    const jump = (finding) =>
      h("button.link", { type: "button", onclick: () => pane.goTo(finding.line) }, `Line ${finding.line}`);
    if (pane.area.value === stored.text) pane.mark(stored.findings);
    fill(results, verdict(stored.findings), findingList(stored.findings, jump));
    fill(preview, pages(run, stored.pdf));
    remember();
  }

  async function resolveConflict() {
    const newer = await get(address);
    const take = () => {
      [stored, base] = [newer, newer.sha256];
      pane.set(newer.text);
      fill(problems);
      showChecked();
      document.querySelector("dialog").close();
    };
    const overwrite = async () => {
      base = newer.sha256;
      save.click();
    };
    const discard = h(".buttons", h("button", { type: "button", onclick: take }, "Discard my changes and edit this"));
    dialog(
      `${name} has changed since you opened it`,
      [h("p", "Nothing was saved. The file now reads:"), h(".wraps.evidence", code(newer.text)), discard],
      ["Replace it with mine", overwrite],
    );
  }

  const save = action("button.primary", "Save and check", problems, async () => {
    state.textContent = "Rendering and checking…";
    try {
      stored = await post(address, { text: pane.area.value, base });
      base = stored.sha256;
      showChecked();
    } catch (error) {
      remember();
      if (error.status === 409) await resolveConflict();
      throw error;
    }
  });
  addEventListener(
    "keydown",
    (event) => {
      if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      save.click();
    },
    { signal },
  );
  addEventListener("beforeunload", (event) => key in sessionStorage && event.preventDefault(), { signal });

  pane.set(unsaved?.text ?? stored.text);
  showChecked();
  if (line) requestAnimationFrame(() => pane.goTo(line));
  return h(
    ".columns",
    card([name, h(".buttons", state, save)], problems, results, pane.element),
    card("full_paper.pdf", preview),
  );
}
