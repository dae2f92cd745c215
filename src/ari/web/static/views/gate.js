// What the claim gate finds in the paper as it is on disk now.

import { h } from "../dom.js";
import { count } from "../format.js";
import { badge, card, empty, facts, note, toneOf } from "../parts.js";
import { get, path } from "../server.js";

export function verdict(findings) {
  const errors = findings.filter((finding) => finding.severity === "error").length;
  if (errors) return note("bad", h("strong", `The gate refuses this paper: ${count(errors, "finding")}.`));
  const unread = findings.filter((finding) => finding.severity === "unread").length;
  if (unread)
    return note(
      "warn",
      h("strong", `Unverified: ${count(unread, "sentence")} unread.`),
      " To have a model read them, run ",
      h("code", "ari paper"),
      ".",
    );
  return note("good", h("strong", "The gate passes this paper."), " Every sentence agrees with the evidence.");
}

/** `jump` makes the link to a finding's line. */
export function findingList(findings, jump) {
  const row = (finding) =>
    h(
      "li.finding",
      h(".line", badge(finding.type, toneOf(finding.severity)), finding.line > 0 && jump(finding)),
      h("p", finding.message),
      facts({ Written: finding.written && h("code", finding.written), Measured: finding.measured }),
    );
  return findings.length > 0 && h("ul.rows", findings.map(row));
}

export async function gateView(run) {
  const checked = await get(path`/runs/${run.run_id}/paper/findings`);
  if (!checked)
    return card(
      null,
      empty("Nothing to check yet", "Once there is a paper, every sentence in it is checked against the measurements."),
    );
  const jump = ({ file, line }) => h("a", { href: run.link("paper", "edit", file, line) }, `${file}, line ${line}`);
  return card(
    "Claim gate",
    verdict(checked.findings),
    findingList(checked.findings, jump),
    h("p.sub", "Checked just now, with no model, as ", h("code", "ari verify"), " does."),
  );
}
