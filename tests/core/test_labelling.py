from hashlib import sha256
from itertools import combinations, permutations, product
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_ipuart._core import limits
from pytest_ipuart._core.findings import InputError
from pytest_ipuart._kinds.shared.labelling import canonical_order


def shape(colours, edges, order):
    position = {vertex: index for index, vertex in enumerate(order)}
    return [colours[v] for v in order], sorted({(position[a], position[b], n) for a, b, n in edges})


def canonical(colours, edges):
    return shape(colours, edges, canonical_order(dict(enumerate(colours)), edges))


def renumbered(colours, edges, rng):
    return shape(colours, edges, rng.sample(range(len(colours)), len(colours)))


vertices = st.integers(0, 4)
graphs = st.tuples(
    st.lists(st.integers(0, 1), min_size=5, max_size=5),
    st.lists(st.tuples(vertices, vertices, st.integers(0, 1)), max_size=25),
)


@given(graphs, graphs, st.integers())
def test_shapes_are_equal_just_when_some_numbering_makes_them_so(one, other, seed):
    assert canonical(*renumbered(*one, Random(seed))) == canonical(*one)
    naive = [
        min(shape(*graph, order) for order in permutations(range(5))) for graph in (one, other)
    ]
    assert (canonical(*one) == canonical(*other)) == (naive[0] == naive[1])


def undirected(points, are_linked):
    points = list(points)
    pairs = [
        (a, b) for a, b in combinations(range(len(points)), 2) if are_linked(points[a], points[b])
    ]
    return [0] * len(points), [edge for a, b in pairs for edge in ((a, b, 0), (b, a, 0))]


GRID = list(product(range(4), repeat=2))
ROOK = undirected(GRID, lambda p, q: p[0] == q[0] or p[1] == q[1])
SHRIKHANDE = undirected(
    GRID,
    lambda p, q: (
        ((p[0] - q[0]) % 4, (p[1] - q[1]) % 4) in {(0, 1), (0, 3), (1, 0), (3, 0), (1, 1), (3, 3)}
    ),
)


@pytest.mark.parametrize(
    "graph",
    [
        ROOK,
        SHRIKHANDE,
        undirected(range(60), lambda a, b: True),
        undirected(range(60), lambda a, b: a // 2 != b // 2),
        undirected(range(300), lambda a, b: b - a in (1, 299)),
        undirected(range(300), lambda a, b: a // 3 == b // 3),
        undirected(range(64), lambda a, b: (a ^ b).bit_count() == 1),
        undirected(range(255), lambda a, b: a == (b - 1) // 2),
    ],
)
def test_highly_symmetric_graphs_have_one_shape(graph):
    assert canonical(*renumbered(*graph, Random(1))) == canonical(*graph)


@given(st.integers())
def test_random_regular_graphs_have_one_shape(seed):
    rng = Random(seed)
    links = [(a, b) for _ in range(2) for a, b in enumerate(rng.sample(range(9), 9))]
    graph = [0] * 9, [(a, b, 0) for a, b in links]
    assert canonical(*renumbered(*graph, rng)) == canonical(*graph)


def test_graphs_that_refinement_cannot_tell_apart_differ():
    assert canonical(*ROOK) != canonical(*SHRIKHANDE)


def test_a_search_beyond_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "TIE_BREAKING_STEPS", 100)
    with pytest.raises(InputError, match=r"input\.limit"):
        canonical(*ROOK)


def test_a_large_grid_of_twins_is_within_the_limit():
    grid = undirected(product(range(12), repeat=2), lambda p, q: p[0] == q[0] or p[1] == q[1])
    assert canonical(*renumbered(*grid, Random(1))) == canonical(*grid)


@pytest.mark.parametrize(
    ("graph", "digest"),
    [
        (ROOK, "8bccb80b"),
        (SHRIKHANDE, "08a17227"),
        (undirected(combinations(range(7), 2), lambda a, b: {*a} & {*b}), "1dca82b3"),
    ],
)
def test_the_order_is_the_one_that_released_goldens_hold(graph, digest):
    assert sha256(repr(canonical(*graph)).encode()).hexdigest().startswith(digest)
