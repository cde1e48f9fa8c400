"""Pairs of rows, and the groups that they join rows into."""

import numpy as np

Pairs = np.ndarray  # of shape (2, n): each column holds the positions of two rows in a table

NO_PAIRS: Pairs = np.zeros((2, 0), np.int64)


def same_key_pairs(key: np.ndarray) -> Pairs:
    """Each row that has a key, paired with the first row that has the same one."""
    rows = np.flatnonzero(key >= 0)
    first = np.zeros(key.max(initial=0) + 1, np.int64)
    first[key[rows[::-1]]] = rows[::-1]  # where a key repeats, the last assignment stays
    pairs = np.stack([first[key[rows]], rows])
    return pairs[:, pairs[0] != pairs[1]]


def connected_groups(count: int, links: list[Pairs], apart: Pairs = NO_PAIRS) -> np.ndarray:
    """A number for each row, shared by the rows that a chain of links connects.

    No group holds both rows of a pair in `apart`. Where one would, the later links give way.
    """
    joined = np.hstack(links)
    if not joined.size:
        return np.arange(count)
    from scipy.sparse import coo_array, csgraph  # slow to load, and often not needed

    graph = coo_array((np.ones(joined.shape[1], bool), tuple(joined)), shape=(count, count))
    group = csgraph.connected_components(graph, directed=False)[1]
    # A group that holds a forbidden pair is taken apart, and joined again link by link.
    is_violated = group[apart[0]] == group[apart[1]]
    for number in set(group[apart[0, is_violated]]):
        rows = np.flatnonzero(group == number)
        own_links = joined[:, group[joined[0]] == number]
        group[rows] = group.max() + 1 + np.arange(len(rows))
        for a, b in own_links.T:
            would_violate = np.isin(group[apart], group[[a, b]]).all(axis=0).any()
            if not would_violate:
                group[rows[group[rows] == group[b]]] = group[a]
    return np.unique(group, return_inverse=True)[1] if apart.size else group
