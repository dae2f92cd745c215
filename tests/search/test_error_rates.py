"""How often the confirmation is wrong, over seeded searches of 19 candidates. docs/evidence.md quotes these rates."""

import random

import pytest

from ari.experiments.comparison import MOST_FINALISTS, Comparison
from support.simulation import PLAN, NoisySampler, grown

SEARCHES = 200


async def rates(truth, *, fixed_test_set=False, held_out_seed_noise=None):
    """The shares that end `improved`, and in which the search's best beat the baseline."""
    improved = naive = 0
    for seed in range(SEARCHES):
        rng = random.Random(seed)
        seen = [rng.gauss(value, 1) for value in truth]
        tree = grown(
            *[(0 if n else None, value) for n, value in enumerate(seen)],
            plan=PLAN.model_copy(update={"fixed_test_set": fixed_test_set}),
        )
        # On one fixed test set a classifier's luck is the same every time.
        sampler = NoisySampler(seen, seed, noise=0) if fixed_test_set else NoisySampler(truth, seed)
        if held_out_seed_noise is not None:  # Its luck on the second set is new, and as fixed.
            sampler = NoisySampler([rng.gauss(value, 1) for value in truth], seed, held_out_seed_noise, held_out=True)
        finalists = [node for node in tree.ranking if node.parent][:MOST_FINALISTS]
        improved += (await Comparison(tree, sampler, finalists, 40).conclude()).verdict == "improved"
        naive += tree.best != tree.baseline
    print(f"improved {improved / SEARCHES:.1%}, search's best ahead {naive / SEARCHES:.1%}")
    return improved / SEARCHES, naive / SEARCHES


async def test_equally_good_candidates_seldom_end_improved():
    improved, naive = await rates([0] * 20)
    assert improved <= 0.05 < 0.9 <= naive


async def test_a_gain_of_two_deviations_is_found():
    assert (await rates([0] + [2] * 19))[0] >= 0.9


async def test_such_a_gain_is_found_even_in_one_candidate_of_nineteen():
    assert (await rates([0] * 19 + [2]))[0] >= 0.9


@pytest.mark.parametrize("seed_noise", [0, 0.3])
async def test_equally_good_classifiers_on_a_held_out_set_seldom_end_improved(seed_noise):
    assert (await rates([0] * 20, fixed_test_set=True, held_out_seed_noise=seed_noise))[0] <= 0.05


async def test_equally_good_classifiers_on_one_test_set_never_end_improved():
    improved, naive = await rates([0] * 20, fixed_test_set=True)
    assert improved == 0 and naive >= 0.9
