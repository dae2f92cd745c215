// What the model reviewers said, and what the writer was asked to change.

import { h } from "../dom.js";
import { count, number, sentence } from "../format.js";
import { badge, card, empty, folded, meter, muted, note, prose } from "../parts.js";
import { reports } from "../server.js";

// Every other text in a review is one of the sections that its venue's rubric asks for.
const BOOKKEEPING = [
  "rubric_id",
  "rubric_version",
  "rubric_hash",
  "venue",
  "model",
  "status",
  "decision",
  "note",
  "reason",
  "paper_sha256",
];

function sections(review) {
  const written = Object.entries(review).filter(
    ([name, text]) => typeof text === "string" && text && !BOOKKEEPING.includes(name),
  );
  return written.map(([name, text]) => h("div", h("h3", sentence(name)), prose(text)));
}

function scores(review) {
  const row = ({ name, value, scale: [low, high] }) =>
    h(
      "li.scored",
      h("span.grows", sentence(name)),
      meter((value - low) / (high - low)),
      h("span.numeric.share", number(value, 2), muted(` / ${high}`)),
    );
  return h("ul.rows", review.score_dimensions.map(row));
}

function peerReview(review) {
  if (!review.score_dimensions) return card("Peer review", empty("No usable review", review.reason));
  const each = (review.ensemble_reviews ?? []).map((one, index) =>
    folded([`Reviewer ${index + 1} `, badge(one.decision)], h(".stack", sections(one), scores(one))),
  );
  return h(
    ".columns.main-first.top",
    card(
      review.n > 1 ? `The area chair, after ${count(review.n, "review")}` : "Peer review",
      review.note && note("warn", review.note),
      sections(review),
      each,
    ),
    card(
      ["Scores", badge(review.decision)],
      scores(review),
      h("p.sub", `By ${review.model}, under the rubric ${review.rubric_id}. A model's opinion, and no evidence.`),
    ),
  );
}

function revisions(items) {
  const row = (item) =>
    h(
      "li",
      h(".line", h("strong", item.section), item.source && badge(item.source, "plain")),
      prose(item.problem),
      h("p.muted.prose", item.suggestion),
    );
  return items.length > 0 && h("ul.rows", items.map(row));
}

export async function reviewsView(run) {
  const [review, semantic, merged] = await reports(
    run,
    "review_report.json",
    "evaluation/evidence_grounded_semantic_review.json",
    "review_merge_log.json",
  );
  if (!review && !semantic)
    return card(
      null,
      empty("No reviews yet", "The draft is reviewed under the venue's rubric, and read against the evidence."),
    );
  const asked = merged?.suggested_revisions ?? [];
  return [
    review && peerReview(review),
    semantic &&
      card(
        "The draft read against the evidence",
        semantic.reason
          ? muted(`Not done: ${semantic.reason}`)
          : [
              h("p", `The model found ${count(semantic.warnings.length, "overclaim")}.`),
              revisions(semantic.suggested_revisions),
            ],
      ),
    asked.length > 0 && card("What the writer was asked to change", revisions(asked)),
  ];
}
