"""Numba's settings for the count-based kernels.

These allocate nothing, so they run without reference counts, which would cost more than their own work.
"""

import numba
from numba.extending import register_jitable

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

compiled = numba.njit(cache=True, **_OPTIONS)
"""For a function that Python calls."""
inlined = register_jitable(forceinline=True, **_OPTIONS)
"""For one that other kernels call. From Python it runs as it is written."""
called = register_jitable(**_OPTIONS)
"""Likewise, where a copy at each call would only slow the compiler."""
