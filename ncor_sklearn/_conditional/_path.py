"""Build a finished model again one column at a time, to order its columns and trace its gain."""

from collections.abc import Collection, Iterable

import numpy as np

from .._model import Model, Subset, score_test
from ._terms import copy_terms, pair_of, partners_of


def best_first(
    empty: Model, final: Model, forced: Iterable[int], kept: Iterable[int], paired: Collection[int]
) -> dict[int, float]:
    """Order the kept columns so that each adds most to those before it, with the deviance left.

    The forced columns go first. Those in `paired` matter only in a pair.
    """
    model, waiting, deviances = empty.copy(), list(kept), {}

    def add(index: int) -> None:
        copy_terms(final, model, index)
        deviances[index] = model.deviance

    for index in forced:
        add(index)
    while waiting:
        evidence = zip(waiting, model.evidence(waiting), strict=True)
        options: dict[Subset, float] = {(index,): seen for index, seen in evidence}
        for index in (index for index in waiting if index in paired):
            for pair in (pair_of(index, partner) for partner in partners_of(final, index)):
                # On the scale of `evidence`, a normal score over √2.
                options[pair] = np.sqrt(-score_test(model, pair).log_pvalue)
        for index in max(options, key=options.__getitem__):
            if index in waiting:
                waiting.remove(index)
                add(index)
    return deviances
