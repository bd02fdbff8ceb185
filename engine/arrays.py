"""Array types, and the one way that hot loops are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Flags = NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., object])

PLANE = "Array(uint8, 2, 'A', readonly=True)"
"""The numba type of a frame's plane, which may be a flipped or transposed view."""


def kernel(signature: str) -> Callable[[_Function], _Function]:
    """Compile a function at import, or load it from the cache, for exactly these argument types.

    The cache notices changes to the function's own file only, so kernels that call each other share a file.
    """
    compiler = numba.njit(signature, cache=True, fastmath=True, error_model="numpy", nogil=True)
    return cast("Callable[[_Function], _Function]", compiler)
