// The re-run of the bundle, and the replication from the paper's text with its graded tree of criteria.

import { h } from "../dom.js";
import { count, duration, number, percent } from "../format.js";
import { badge, card, empty, facts, folded, list, meter, muted, prose, table } from "../parts.js";
import { reports } from "../server.js";

function rerunCard(run, rerun) {
  if (!rerun)
    return card(
      "Re-run of the bundle",
      empty("Not re-run yet", "After the paper, the bundle's own reproduce.sh is run in a clean sandbox."),
    );
  return card(
    ["Re-run of the bundle", badge(rerun.verdict)],
    prose(rerun.summary),
    rerun.numbers?.length > 0 &&
      table(
        [
          ["Number", (one) => one.label, "grows"],
          ["In the paper", (one) => number(one.recorded), "numeric"],
          ["Then, on these seeds", (one) => number(one.recorded_on_these_seeds), "numeric wide-only"],
          ["Measured again", (one) => number(one.measured), "numeric"],
          ["Rule", (one) => one.rule, "wide-only"],
          ["Outcome", (one) => badge(one.status)],
        ],
        rerun.numbers,
      ),
    facts({
      "Not re-run":
        rerun.not_rerun?.length > 0 && folded(count(rerun.not_rerun.length, "number"), list(rerun.not_rerun)),
      Bundle: h("code", rerun.bundle_sha256),
      Ran: rerun.executed && [
        `${duration(rerun.elapsed_sec)} under ${rerun.sandbox_kind} · `,
        h("a", { href: run.link("files", rerun.log_path) }, "log"),
      ],
    }),
  );
}

/** A leaf's grade, or the weighted mean of its parts; null if any is missing. */
function scoreOf(task, grades) {
  if (!task.sub_tasks?.length) return grades.get(task.id)?.mean_score ?? null;
  const parts = task.sub_tasks.map((part) => [part.weight, scoreOf(part, grades)]);
  if (parts.some(([, score]) => score == null)) return null;
  return (
    parts.reduce((sum, [weight, score]) => sum + weight * score, 0) /
    (parts.reduce((sum, [weight]) => sum + weight, 0) || 1)
  );
}

function criterion(task, grades, depth) {
  const [score, grade] = [scoreOf(task, grades), grades.get(task.id)];
  const line = h(
    "span.scored",
    h(
      "span.grows",
      task.requirements,
      " ",
      (task.flags ?? []).map((flag) => badge(flag, "warn")),
    ),
    h("span.sub.nowrap.wide-only", `weight ${task.weight}`),
    score == null ? muted("not graded") : [meter(score), h("span.numeric.share", percent(score))],
  );
  const content = task.sub_tasks?.length
    ? task.sub_tasks.map((part) => criterion(part, grades, depth + 1))
    : facts({
        Kind: task.task_category,
        "The paper says": task.rationale_from_paper?.quote,
        Passed: grade && `${grade.passed_runs} of ${count(grade.n_runs, "ruling")}`,
        "The judge": grade?.explanation,
      });
  return h(
    "details.criterion",
    { open: depth < 2 && task.sub_tasks?.length > 0 },
    h("summary", line),
    h("div", content),
  );
}

function replicationCard(run, replication, envelope, graded) {
  const title = "Replication from the text";
  if (!replication) {
    return card(
      title,
      empty(
        "Not tried on this paper",
        "An agent that sees only the paper can rebuild the experiment, and be graded on a rubric:",
        h("code", `ari reproduce ${run.run_id} --replicate`),
      ),
    );
  }
  // A judge that failed its controls gives no score, in part or whole.
  const grades = new Map(
    replication.status === "void" ? [] : (graded?.leaf_grades ?? []).map((leaf) => [leaf.id, leaf]),
  );
  return card(
    [
      title,
      replication.score == null ? badge(replication.status, "warn") : h("span.value", percent(replication.score)),
    ],
    prose(replication.summary),
    h("p.sub", `Replicated by ${replication.replicator_model}, judged by ${replication.judge_model}.`),
    envelope && criterion(envelope.rubric, grades, 0),
  );
}

export async function reproducibilityView(run) {
  const [report, envelope, graded] = await reports(
    run,
    "reproducibility_report.json",
    "ors_rubric.json",
    "ors_grade.json",
  );
  return [rerunCard(run, report?.rerun), replicationCard(run, report?.replication, envelope, graded)];
}
