"""Matrix products that never wake OpenBLAS's worker threads.

Once woken they spin between calls and burn a third of a core at real-time pace. Inside Home
Assistant it is too late for an environment variable, and the thread count belongs to the whole
process, so each product is cut into pieces that OpenBLAS keeps on the calling thread.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..common.audio import Floats

Call = Callable[[], object]
# OpenBLAS shares out a product from 262,144 multiplications up.
_MAX_MULTIPLICATIONS = 250_000
# Fewer rows go one by one, which spares OpenBLAS repacking the whole matrix.
_FEWEST_ROWS = 4
_USUAL_ROWS = 12


class Weights:
    """A constant right-hand matrix, laid out once in blocks of columns."""

    def __init__(self, matrix: Floats) -> None:
        depth, columns = matrix.shape
        width = max(16, _MAX_MULTIPLICATIONS // (_USUAL_ROWS * depth) // 16 * 16)
        self._matrix = np.ascontiguousarray(matrix)
        self._blocks = [
            (piece, np.ascontiguousarray(matrix[:, piece]))
            for piece in (slice(first, first + width) for first in range(0, columns, width))
        ]

    def calls(self, rows: Floats, product: Floats) -> list[Call]:
        """What to call whenever `product` should become `rows @ matrix`."""
        if len(rows) < _FEWEST_ROWS and self._matrix.size <= _MAX_MULTIPLICATIONS:
            return [partial(np.matmul, rows[:, None], self._matrix, product[:, None])]
        calls: list[Call] = []
        for columns, block in self._blocks:
            most = min(len(rows), max(1, _MAX_MULTIPLICATIONS // block.size))
            size = next((n for n in range(most, most // 2, -1) if len(rows) % n == 0), most)
            whole = len(rows) // size * size
            for part, count in (slice(whole), size), (slice(whole, None), len(rows) - whole):
                if count:
                    pieces = rows[part].reshape(-1, count, rows.shape[1])
                    out = product[part].reshape(-1, count, product.shape[1])[..., columns]
                    calls.append(partial(np.matmul, pieces, block, out))
        return calls
