"""IB curves kept on disk, so that each is computed once per machine."""

import contextlib
import functools
import hashlib
import os
import tempfile
import zipfile
from pathlib import Path

import numpy as np

from lewisgym.games.signaling import SignalingGame
from lewisgym.metrics import bottleneck, information, inputs
from lewisgym.metrics.bottleneck import IBCurve, ib_curve
from lewisgym.solvers import annealing

MOST_FILES = 64
# Read on import, so that an upgrade under a running process cannot file an old curve under the new name.
_SOLVER = b"".join(Path(str(module.__file__)).read_bytes() for module in (annealing, bottleneck, information, inputs))


def cache_folder() -> Path:
    """Return `$LEWISGYM_CACHE`, or else the user's cache."""
    import pooch

    return Path(os.environ.get("LEWISGYM_CACHE") or pooch.os_cache("lewisgym")).expanduser()


@functools.lru_cache(maxsize=8)
def curve_of(game: SignalingGame) -> IBCurve:
    """The game's IB curve, from `$LEWISGYM_CACHE` or the user's cache if it was computed before.

    A file appears whole or not at all, so processes that start together need no lock.
    """
    digest = hashlib.sha256(_SOLVER + game.need.tobytes() + np.asarray(game.meanings, dtype=float).tobytes())
    path = cache_folder() / f"ib-curve-{game.n_meanings}-{digest.hexdigest()[:24]}.npz"
    with contextlib.suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return _read(path, game)
    curve = ib_curve(game.need, game.meanings)
    # A cache that cannot be written only costs time.
    with contextlib.suppress(OSError):
        _write(path, curve)
    return curve


def _read(path: Path, game: SignalingGame) -> IBCurve:
    with path.open("rb") as file, np.load(file) as stored:
        encoders = np.split(stored["encoders"], np.cumsum(stored["words"])[:-1])
        beta, complexity, accuracy = stored["points"]
    speakers = tuple(np.ascontiguousarray(encoder.T) for encoder in encoders)
    return IBCurve(*bottleneck.domain(game.need, game.meanings), beta, complexity, accuracy, speakers)


def _write(path: Path, curve: IBCurve) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        np.savez(
            draft := Path(scratch, path.name),
            points=[curve.beta, curve.complexity, curve.accuracy],
            words=[encoder.shape[1] for encoder in curve.encoders],
            encoders=np.concatenate([encoder.T for encoder in curve.encoders]),
        )
        draft.replace(path)
    for old in sorted(path.parent.glob("ib-curve-*.npz"), key=os.path.getmtime)[:-MOST_FILES]:
        old.unlink()
