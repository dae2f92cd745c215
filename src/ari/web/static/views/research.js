// Ideas, literature and figures.

import { h } from "../dom.js";
import { count, sentence } from "../format.js";
import { badge, card, empty, facts, folded, list, meter, muted, note, prose } from "../parts.js";
import { get, path, reports } from "../server.js";
import { downloadAddress, downloadLink } from "./files.js";

const AUTHORS = { model: "Drawn by a script that the model wrote.", evidence: "Drawn by ARI from the measurements." };

const score = (name, share) => h("span.scored.sub", name, meter(share), share.toFixed(2));

function ideaCard(idea, nodes, index) {
  const state = nodes ? badge(`pursued by ${count(nodes, "node")}`, "busy") : badge(index ? "in reserve" : "chosen");
  return card(
    [idea.title, state],
    prose(idea.description),
    facts({ Novelty: prose(idea.novelty), Feasibility: prose(idea.feasibility), Plan: prose(idea.experiment_plan) }),
    idea.overall_score > 0 &&
      h(
        ".legend",
        score("Novelty", idea.novelty_score),
        score("Feasibility", idea.feasibility_score),
        score("Overall", idea.overall_score),
      ),
  );
}

export async function ideasView(run) {
  const { ideas, nodes } = await get(path`/runs/${run.run_id}/ideas`);
  if (!ideas) return card(null, empty("No ideas yet", "They are debated before the search begins."));
  const debate =
    ideas.n_agents > 0 &&
    h(
      "p.sub",
      `${count(ideas.n_agents, "persona")}, ${count(ideas.discussion_rounds, "round")}, ${count(ideas.papers_analyzed, "paper")} read. Scores are the model's own.`,
    );
  return [
    !ideas.novelty_checked && note("warn", "Novelty was not checked against the literature."),
    (ideas.gap_analysis || debate) && card("The gap", prose(ideas.gap_analysis), debate),
    ideas.ideas.map((idea, index) => ideaCard(idea, nodes[index], index)),
  ];
}

function reference(paper) {
  const address = paper.doi
    ? `https://doi.org/${paper.doi}`
    : paper.arxiv_id
      ? `https://arxiv.org/abs/${paper.arxiv_id}`
      : paper.url;
  const title = /^https?:\/\//.test(address)
    ? h("a.strong", { href: address, target: "_blank", rel: "noreferrer" }, paper.title)
    : h("strong", paper.title);
  const authors = paper.authors ?? [];
  const by = authors.slice(0, 6).join(", ") + (authors.length > 6 ? " and others" : "");
  return h(
    "li",
    title,
    h(".muted", [by, paper.venue, paper.year].filter(Boolean).join(" · "), " ", h("code", `@${paper.cite_key}`)),
    paper.abstract && folded(h("span.sub", "Abstract"), prose(paper.abstract)),
  );
}

export async function literatureView(run) {
  const [found] = await reports(run, "related_refs.json");
  if (!found) return card(null, empty("No literature yet", "Related work is collected after the search."));
  if (!found.papers.length)
    return card(
      null,
      empty("No papers were retrieved", found.note, "The paper can cite only retrieved records, so it cites none."),
    );
  return [
    found.note && note("plain", found.note),
    card(
      [count(found.papers.length, "retrieved record"), found.query && h("span.sub", `Query: ${found.query}`)],
      h("ul.rows", found.papers.map(reference)),
    ),
  ];
}

function figureReview(review) {
  if (!review) return null;
  if (review.score == null) return h("p.sub", `Not reviewed: ${review.reason}`);
  return folded(
    h("span.sub", `A model's review: ${review.score.toFixed(2)} of 1`),
    prose(review.review_text),
    facts({ Issues: list(review.issues), Suggestions: list(review.suggestions) }),
  );
}

export async function figuresView(run) {
  const [[manifest, reviews], files] = await Promise.all([
    reports(run, "figures_manifest.json", "vlm_review.json"),
    get(path`/runs/${run.run_id}/files`),
  ]);
  const names = Object.keys(manifest?.figures ?? {});
  if (!names.length)
    return card(null, empty("No figures yet", "They are drawn from the measurements after the search."));
  const figure = (name) => {
    const kinds = ["png", "svg", "pdf"].filter((kind) => files.includes(`${name}.${kind}`));
    const caption = manifest.captions?.[name];
    return card(
      [
        sentence(name.replace("fig", "figure")),
        h(
          ".buttons",
          kinds.map((kind) => downloadLink(run, `${name}.${kind}`, kind.toUpperCase())),
        ),
      ],
      kinds.includes("png")
        ? h("img.picture", { src: downloadAddress(run, `${name}.png`), alt: caption ?? name })
        : muted("Its picture is missing."),
      prose(caption),
      manifest.authors?.[name] && h("p.sub", AUTHORS[manifest.authors[name]]),
      figureReview(reviews?.per_figure?.[name]),
    );
  };
  return h(".columns.top", names.map(figure));
}
