# ARI's default workflow. A file given with --workflow is laid over it; see docs/extending.md.
version: 2
complete: true

# Which tools agents are shown: nodes in phase bfts, beside their core and memory tools; `react:` stages in their own.
# A stage can call any tool of any skill.
skills:
  - {name: benchmark, phase: [bfts]}
  - {name: coding, phase: [reproduce]}
  - {name: hpc, phase: [bfts, reproduce]}
  - {name: vlm, phase: [paper, reproduce], tools: [review_figure, review_table]}
  - name: web
    phase: [bfts, paper, reproduce]
    tools: [web_search, fetch_url, search_arxiv, search_semantic_scholar]

pipeline:
  - stage: set_up_experiment
    description: Measure the provided files, and settle what the goal left open.
    part: ideas
    skill: ari
    tool: set_up_experiment
    depends_on: []

  - stage: choose_ideas
    description: Survey the literature, and debate hypotheses.
    part: ideas
    skill: ari
    tool: choose_ideas
    depends_on: [set_up_experiment]

  - stage: search_tree
    description: Write and measure candidates.
    part: search
    skill: ari
    tool: search_tree
    depends_on: []

  - stage: confirm_result
    description: Measure the result again on fresh seeds, and give the verdict.
    part: search
    skill: ari
    tool: confirm_result
    depends_on: [search_tree]

  - stage: run_experiments
    description: Plan rivals, ablations, sweeps and other instances, and measure them on fresh seeds.
    part: paper
    skill: ari
    tool: run_experiments
    depends_on: [confirm_result]

  - stage: search_related_work
    description: Collect the literature that the paper may cite.
    skill: web
    tool: collect_references_iterative
    depends_on: []
    settings: [offline, retrieval_backend, related_papers, citation_rounds]
    writes: [related_refs.json]

  - stage: transform_data
    description: Turn the tree into the data that the paper may state.
    skill: transform
    tool: nodes_to_science_data
    after: [search_related_work]
    reads: [related_refs.json]
    writes: [science_data.json, verified_context.json, evidence.json]
    rebuildable: true

  - stage: generate_figures
    description: Draw the figures from the measurements.
    skill: plot
    tool: generate_figures_llm
    depends_on: [transform_data]
    inputs: {vlm_feedback: "{{vlm_feedback}}"}
    settings: [model, role_models, model_figures]
    writes: [figures_manifest.json, "fig_*.*"]
    rebuildable: true

  - stage: vlm_review_figures
    description: Have a vision model look at the figures, and redraw poor ones.
    skill: vlm
    tool: review_figures_all
    depends_on: [generate_figures]
    settings: [model, role_models]
    writes: [vlm_review.json]
    loop_back_to: generate_figures
    loop_threshold: 0.7
    loop_max_iterations: 2
    rebuildable: true

  - stage: generate_ear
    description: Assemble the artifact bundle.
    skill: transform
    tool: generate_ear
    depends_on: [transform_data]
    after: [generate_figures]
    reads: [ear/publish.yaml]
    writes: [ear_manifest.json, ear]
    rebuildable: true

  - stage: ear_curate
    description: Choose the files to publish, and fix their digest.
    skill: transform
    tool: curate_ear
    depends_on: [generate_ear]
    reads: [ear]
    writes: [ear_published/manifest.lock]
    rebuildable: true

  - stage: write_paper
    description: Write the draft.
    skill: paper
    tool: write_paper_iterative
    depends_on: [transform_data]
    after: [search_related_work, generate_figures]
    settings: [model, role_models, venue, template, author_name, writing, paper_repairs, max_revision_rounds]
    writes: [full_paper.md, full_paper.tex, refs.bib]
    drafts: true
    rebuildable: true

  - stage: evidence_grounded_semantic_review
    description: Read the draft back for the gate, and name what it overstates.
    skill: evaluator
    tool: evidence_grounded_semantic_review
    depends_on: [write_paper]
    settings: [model, role_models, semantic_review, claim_gate_mode]
    writes: [evaluation/evidence_grounded_semantic_review.json]
    rebuildable: true

  - stage: link_paper_claims_draft
    description: Tie the draft's numbers to their measurements.
    skill: paper
    tool: link_paper_claims
    depends_on: [write_paper]
    after: [evidence_grounded_semantic_review]
    writes: [paper_claim_links.json]
    rebuildable: true

  - stage: claim_evidence_hard_gate_draft
    description: Test the draft's sentences, for the revision.
    skill: evaluator
    tool: claim_evidence_hard_gate
    depends_on: [write_paper]
    after: [evidence_grounded_semantic_review, link_paper_claims_draft]
    inputs: {phase: draft}
    settings: [claim_gate_mode, comparison_scope]
    writes: [evaluation/claim_evidence_hard_gate_draft.json]
    rebuildable: true

  - stage: review_paper
    description: Review the draft by the venue's rubric.
    skill: paper
    tool: review_compiled_paper
    depends_on: [write_paper]
    settings: [model, role_models, venue, num_reviews_ensemble, num_reflections]
    writes: [review_report.json]
    rebuildable: true

  - stage: merge_reviews
    description: Join the reviews into one list of revisions.
    skill: paper
    tool: merge_reviews
    depends_on: [write_paper]
    after: [review_paper, vlm_review_figures, claim_evidence_hard_gate_draft, evidence_grounded_semantic_review]
    writes: [review_merge_log.json]
    rebuildable: true

  - stage: paper_refine
    description: Revise the draft, and strike what the gate does not pass.
    skill: paper
    tool: paper_refine
    depends_on: [write_paper, merge_reviews]
    settings:
      [model, role_models, venue, template, author_name, writing, paper_repairs, max_revision_rounds, claim_gate_mode]
    writes: [full_paper.md, full_paper.tex]
    drafts: true
    rebuildable: true

  - stage: evidence_grounded_semantic_review_post_refine
    description: Tell the user what the revised wording still overstates.
    skill: evaluator
    tool: evidence_grounded_semantic_review
    depends_on: [write_paper]
    after: [paper_refine]
    inputs: {phase: post_refine}
    settings: [model, role_models, semantic_review]
    writes: [evaluation/evidence_grounded_semantic_review_post_refine.json]
    rebuildable: true

  - stage: ear_publish
    description: Publish the bundle.
    enabled: false
    enabled_by: publish
    skill: transform
    tool: publish_ear
    depends_on: [ear_curate]
    after: [paper_refine]
    writes: [publish_record.json]

  - stage: ors_run_reproduce
    description: Run the bundle afresh, and compare its result with the paper's.
    skill: paper-re
    tool: run_reproduce
    depends_on: [ear_curate]
    writes: [ors_phase1.json, reproducibility_report.json]

  - stage: finalize_paper
    description: Add the Code Availability section, and take up edits of the Markdown.
    skill: paper
    tool: inject_code_availability
    depends_on: [write_paper]
    after: [paper_refine, evidence_grounded_semantic_review_post_refine, ear_curate, ear_publish, ors_run_reproduce]
    reads: [full_paper.md, publish_record.json, ear_published/manifest.lock]
    settings: [venue, template, author_name]
    writes: [full_paper.md, full_paper.tex, refs.bib]
    rebuildable: true

  - stage: link_paper_claims_final
    description: Tie the paper's numbers to their measurements.
    skill: paper
    tool: link_paper_claims
    depends_on: [finalize_paper]
    inputs: {phase: final}
    reads: [full_paper.tex]
    writes: [paper_claim_links_final.json]
    rebuildable: true

  - stage: claim_evidence_hard_gate_final
    description: Have any edits read, and refuse a paper that the evidence does not support.
    skill: evaluator
    tool: claim_evidence_hard_gate
    depends_on: [finalize_paper]
    after: [link_paper_claims_final]
    inputs: {phase: final}
    reads:
      [full_paper.md, full_paper.tex, refs.bib, "fig_*.*", related_refs.json, evidence.json, science_data.json,
       confirmation.json, full_paper.readings.json]
    settings: [model, role_models, claim_gate_mode, comparison_scope]
    writes: [evaluation/claim_evidence_hard_gate_final.json, full_paper.readings.json]
    rebuildable: true

  - stage: render_paper
    description: Make the PDF and the HTML.
    skill: paper
    tool: compile_paper
    depends_on: [claim_evidence_hard_gate_final]
    reads: [full_paper.md, full_paper.tex, refs.bib, "fig_*.*", ors_phase1.json]
    settings: [venue, template, author_name, pdf_engine, claim_gate_mode]
    writes: [full_paper.pdf, full_paper.html]
    rebuildable: true

  - stage: ors_generate_rubric
    description: Write a rubric for replicating the paper.
    when: replicate
    skill: replicate
    tool: generate_rubric
    depends_on: [claim_evidence_hard_gate_final]
    reads: [full_paper.tex]
    settings: [model, role_models, rubric_leaves]
    writes: [ors_rubric.json]

  - stage: ors_build_reproduce
    description: Have an agent replicate the paper from its text alone.
    when: replicate
    skill: paper-re
    tool: build_reproduce_sh
    depends_on: [ors_generate_rubric]
    settings: [model, role_models, replicator_steps]
    writes: [ors_replicator.json]

  - stage: ors_grade
    description: Grade the replication by the rubric.
    when: replicate
    skill: paper-re
    tool: grade_with_simplejudge
    depends_on: [ors_generate_rubric, ors_build_reproduce]
    after: [ors_run_reproduce]
    settings: [model, role_models, judge_runs]
    writes: [ors_grade.json, reproducibility_report.json]

  - stage: render_paper_replicated
    description: Add the replication's grade to the HTML. The first rendering does not wait hours for it.
    when: replicate
    skill: paper
    tool: compile_paper
    depends_on: [render_paper, ors_grade]
    writes: [full_paper.pdf, full_paper.html]
    rebuildable: true
