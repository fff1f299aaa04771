import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zeronav_async._geometry.box_tree import BoxTree, TreeQuery
from zeronav_async._geometry.boxes import EVERYWHERE


def random_bounds(rng):
    """Whole numbers, so that many only just touch. Some are points, and some are endless."""
    low = rng.integers(-20, 20, 3).astype(float)
    high = low + rng.integers(rng.choice([1, 4, 30]), size=3)
    is_endless = rng.random(3) < 0.1
    low[is_endless], high[is_endless] = -math.inf, math.inf
    return tuple(low.tolist()), tuple(high.tolist())


def touch(a, b):
    return all(a[0][axis] <= b[1][axis] and b[0][axis] <= a[1][axis] for axis in range(3))


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.sampled_from([0.1, 0.45, 0.6]))
def test_queries_equal_brute_force_through_any_edits(seed, removal_share):
    rng, tree, held = np.random.default_rng(seed), BoxTree(), {}
    for item in range(200):
        if held and rng.random() < removal_share:
            tree.remove(held.pop(rng.choice(list(held)))[0])
        else:
            bounds = random_bounds(rng)
            held[item] = (tree.add(bounds, item), bounds)
        place = random_bounds(rng)
        truth = [item for item, (_, bounds) in held.items() if touch(bounds, place)]
        query = TreeQuery(tree, place)
        sliced = [item for _ in range(len(truth) // 3 + 2) for item in query.take(3)]
        assert sorted(tree.items_in(place)) == sorted(sliced) == truth
        assert tree.touches(place) == bool(truth)


@pytest.mark.parametrize("stride", [0, 1, -1])
def test_the_worst_orders_keep_it_shallow_enough_to_walk(stride):
    tree = BoxTree()
    leaves = [tree.add(((stride * x, 0, 0),) * 2, x) for x in range(20_000)]
    for leaf in leaves[::2]:
        tree.remove(leaf)
    assert sorted(tree.items_in(EVERYWHERE)) == list(range(1, 20_000, 2))


def test_only_a_leaf_that_is_there_can_be_removed():
    tree = BoxTree()
    leaf = tree.add(EVERYWHERE, 0)
    tree.remove(leaf)
    for wrong in (leaf, -1, 99):
        with pytest.raises(KeyError):
            tree.remove(wrong)
