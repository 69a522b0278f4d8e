"""How kernels are compiled. Numba loads with this module, so nothing imports it before a kernel is needed."""

import numba
from numba.extending import register_jitable

kernel = numba.njit(cache=True, error_model="numpy", fastmath=False)
vectorized = numba.njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})
"""Lets sums be reordered. Only for a kernel that no other calls: each caller would compile its own copy, and the
rounding would depend on which was loaded first."""

# What allocates nothing can go without reference counts, which would cost more than a round's own work.
_LEAN = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

compiled = numba.njit(cache=True, **_LEAN)
"""For a function that allocates nothing, and that Python calls."""
stepped = numba.njit(cache=True, forceinline=True, **_LEAN)
"""For one that Python calls a step at a time, and that a fused loop inlines."""
inlined = register_jitable(forceinline=True, **_LEAN)
"""For one that other kernels call. From Python it runs as it is written."""
called = register_jitable(**_LEAN)
"""Likewise, where a copy at each call would only slow the compiler."""
scanning = register_jitable(fastmath={"nnan", "nsz"}, **_LEAN)
"""Likewise, and lets a maximum be taken several entries at a time."""
