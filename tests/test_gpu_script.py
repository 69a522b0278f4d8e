import math
import os
import time
from pathlib import Path

import pytest


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "scripts")
    import gpu

    return gpu


def test_a_row_that_fails_crashes_or_hangs_loses_no_other(gpu):
    worker = gpu.Worker(time.monotonic() + 100)
    assert worker.call(30, math.sqrt, -1) == "failed with ValueError"
    assert worker.call(30, os._exit, 1) == "crashed"
    assert worker.call(0.1, time.sleep, 1000) == "stopped after 0 s"
    assert worker.call(30, math.sqrt, 4) == 2
    worker.close()
    assert gpu.Worker(time.monotonic()).call(30, math.sqrt, 4) == "no time was left"
    assert gpu.line("a", 0.5, 2.0) == "| a | 500 ms | 2 s | 4.00× |"
    assert gpu.line("a", "crashed", 2.0) == "| a | crashed | 2 s |  |"
