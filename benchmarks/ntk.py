"""Time the tangent kernel as Σ Φ G against explicit Jacobians: `python benchmarks/ntk.py`.

Every route starts from the weights, except the last, which is given the fields h and g. The Jacobian is built both in
the usual way, with one backpropagation for each sample, and in the fastest way we know, with one for all of them.
"""

import time
import timeit
import tracemalloc
from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from numeric.arrays import Array, relative_error
from numeric.kernels import fields, ntk_by_jacobians, ntk_by_layers
from numeric.network import Network, jacobian, ntk_network

INPUTS, WIDTH, DEPTH, SAMPLES = 64, 512, 4, 32


def sample_by_sample(network: Network, x: Array) -> Array:
    rows = np.concatenate([jacobian(network, sample[None]) for sample in x])
    return np.asarray(rows @ rows.T)


def by_layers(network: Network, x: Array) -> Array:
    signals = fields(network, x)
    return ntk_by_layers(signals, signals)


def cpu_seconds(route: Callable[[], Array]) -> float:
    """The best of seven rounds."""
    timer = timeit.Timer(route, timer=time.process_time)
    calls, _ = timer.autorange()
    return min(timer.repeat(7, calls)) / calls


def peak_bytes(route: Callable[[], Array]) -> int:
    tracemalloc.start()
    route()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def main() -> None:
    rng = np.random.default_rng(0)
    network, x = ntk_network((INPUTS, *[WIDTH] * DEPTH, 1), rng), rng.standard_normal((SAMPLES, INPUTS))
    signals = fields(network, x)
    routes: dict[str, Callable[[], Array]] = {
        "Jacobian, sample by sample": lambda: sample_by_sample(network, x),
        "Jacobian, batched": lambda: ntk_by_jacobians(network, network, x),
        "sum over layers": lambda: by_layers(network, x),
        "sum, given the fields": lambda: ntk_by_layers(signals, signals),
    }
    with threadpool_limits(1):
        seconds = {name: cpu_seconds(route) for name, route in routes.items()}
    definition = sample_by_sample(network, x)
    print(f"tanh, width {WIDTH}, {DEPTH} hidden layers, {SAMPLES} samples, double precision, one thread")
    print(f"{'route':<28}{'ms':>8}{'MB':>8}{'time / sum':>12}{'error':>8}")
    for name, route in routes.items():
        print(
            f"{name:<28}{seconds[name] * 1e3:8.2f}{peak_bytes(route) / 1e6:8.1f}"
            f"{seconds[name] / seconds['sum over layers']:12.2f}{relative_error(route(), definition):8.0e}"
        )


if __name__ == "__main__":
    main()
