# Axes that the judge scores in every field, when the plan matches the pattern (in any letter case).
- {axis: ablation_present, pattern: '\b(ablations?|sensitivity analysis)\b', description: 'A part is removed or varied to show what it contributes.'}
- {axis: baseline_comparison_present, pattern: '\b(baselines?|comparisons?|state[- ]of[- ]the[- ]art)\b', description: 'The result is compared with a baseline under the same conditions.'}
- {axis: reproducibility_artifact_present, pattern: '\b(seeds?|reproducible|(build|run) script|artifacts?)\b', description: 'Seeds and scripts let someone run it again.'}
- {axis: statistical_test_present, pattern: '\b(statistical|t-test|confidence intervals?|p-values?|bootstrap)\b', description: 'Differences come with a test or an interval.'}
- {axis: policy_variants_compared, pattern: '\b(policy variants?|configuration sweep|head-to-head)\b', description: 'The planned variants are measured side by side.'}
