// The frame around every view of one run: its heading, its buttons and its tabs.

import { fill, h, onChange } from "../dom.js";
import { date, sentence } from "../format.js";
import { LiveRun } from "../live.js";
import { badge, failure, note, tabs, toneOf } from "../parts.js";
import { later, to } from "../server.js";
import { overview } from "./overview.js";
import { steering } from "./steering.js";

const paperView = later("paper", "paperView");

// A view is (run, the rest of the address, signal) => content.
const VIEWS = {
  overview,
  nodes: (run, rest, signal) =>
    (rest.length ? later("node", "nodeView") : later("nodes", "nodesView"))(run, rest, signal),
  goal: later("setup", "setupView"),
  ideas: withOutputs(later("research", "ideasView")),
  literature: withOutputs(later("research", "literatureView")),
  figures: withOutputs(later("research", "figuresView")),
  // The editor is never drawn again under someone's hands.
  paper: (run, rest, signal) => (rest[0] === "edit" ? paperView : withOutputs(paperView))(run, rest, signal),
  gate: withOutputs(later("gate", "gateView")),
  reviews: withOutputs(later("reviews", "reviewsView")),
  reproducibility: withOutputs(later("reproducibility", "reproducibilityView")),
  files: (run, [name]) => later("files", "filesView")(run, null, name, (file) => run.link("files", file)),
};

/** A view of what stages wrote, drawn again when a stage begins or ends. */
function withOutputs(view) {
  return async (run, rest, signal) => {
    let version = run.outputsVersion;
    const body = h(".stack", await view(run, rest, signal));
    run.watch(signal, async () => {
      if (version === run.outputsVersion) return;
      const mine = (version = run.outputsVersion);
      const content = await view(run, rest, signal).catch(failure);
      if (mine === version) fill(body, content);
    });
    return body;
  };
}

function heading(run) {
  const parent = run.parent_run && [
    " · sub-experiment of ",
    h("a", { href: to("runs", run.parent_run) }, run.parent_run),
  ];
  return [
    h(
      ".heading",
      h(
        "div",
        h(".titled", h("h1", run.title), badge(run.status)),
        h("p.muted", h("span.mono", run.run_id), ` · ${run.settings.model} · ${date(run.started_at)}`, parent),
      ),
      steering(run),
    ),
    run.reason && note(toneOf(run.status), run.reason),
  ];
}

let last; // Going from tab to tab reads nothing twice.

export async function runView([id, tab = "overview", ...rest], signal) {
  if (!Object.hasOwn(VIEWS, tab)) throw new Error("A run has no such view.");
  const run = (last = last?.run_id === id ? last : new LiveRun(id));
  await run.update();
  run.follow(signal);
  const top = h("div");
  const redraw = onChange(top, () => heading(run));
  run.watch(signal, () => redraw(run.status, run.reason, run.settings));
  const names = Object.keys(VIEWS).map((name) => [sentence(name), run.link(name), name === tab]);
  const body = await (async () => VIEWS[tab](run, rest, signal))().catch(failure);
  return [top, tabs("Views of this run", names), h(".stack", body)];
}
