from itertools import pairwise, product

import numpy as np
import pytest

from graphshape.datasets import read_amlworld
from graphshape.structure.typology import TYPOLOGIES, role_of, typology_of


def layered(*layers):
    return [link for pair in pairwise(layers) for link in product(*pair)]


FORMS = {
    "fan-in": layered("abcdefg", "z"),
    "fan-out": layered("z", "abcdefg"),
    "cycle": layered(*"abcdefa"),
    "chain": layered(*"abcdefg"),
    "scatter-gather": layered("y", "abcde", "z"),
    "gather-scatter": layered("abcd", "z", "efg"),
    "bipartite": layered("abc", "def"),
    "stack": layered("abc", "def", "ghi"),
}


@pytest.mark.parametrize("name", TYPOLOGIES)
def test_ideal_forms_keep_their_name_beside_a_stray_link(name):
    links = FORMS[name]
    assert typology_of(links) == typology_of(links[::-1] * 2) == name
    assert typology_of([*links, ("stranger", "b")]) == name


def test_parallel_pieces():
    assert typology_of(["ab", "cd", "ef"]) == "bipartite"
    assert typology_of(["ab", "bc", "de", "ef", "gh", "hi"]) == "stack"


def test_roles():
    counts = [(0, 1), (1, 0), (1, 1), (5, 1), (0, 4), (3, 2)]
    expected = "origin destination intermediary collector distributor hub"
    assert [role_of(*pair) for pair in counts] == expected.split()


def test_amlworld_patterns_are_named_as_their_simulator_did(data):
    attempts = read_amlworld(data / "amlworld" / "HI-Small_Patterns.txt")
    attempts = attempts[attempts.sizes >= 4]
    named = [typology_of(each.edges[["source", "target"]].to_numpy().tolist()) for each in attempts]
    truth = attempts.labels[attempts.ids].str.lower().replace("random", "chain")
    assert np.mean(truth == named) > 0.95
