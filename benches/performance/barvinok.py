"""Prints the energy of one box by barvinok, and the seconds that it took.

Needs the package `islpy-barvinok`, which is GPL and no dependency of rung. barvinok counts the points above a
parametric threshold once, and that count is then evaluated at each square.
"""

import json
import sys
import time
from math import isqrt, prod

import islpy as isl


def barvinok_energy(base: int, sweeps: list[tuple[int, int]]) -> int:
    indices = ", ".join(f"i{k}" for k in range(len(sweeps)))
    bounds = " and ".join(f"0 <= i{k} < {count}" for k, (_, count) in enumerate(sweeps))
    address = " + ".join(f"{stride} i{k}" for k, (stride, _) in enumerate(sweeps))
    above = isl.Set(f"[t] -> {{ [{indices}] : {bounds} and {base} + {address} > t }}").card()
    top = base + sum(stride * (count - 1) for stride, count in sweeps)
    first = isqrt(base - 1) + 1
    origin = isl.Point.zero(above.get_domain_space())
    energy = first * prod(count for _, count in sweeps)
    for radius in range(first, isqrt(top - 1) + 1):
        point = origin.set_coordinate_val(isl.dim_type.param, 0, radius * radius)
        energy += int(above.eval(point).to_python())
    return energy


def main() -> None:
    base, sweeps = json.loads(sys.argv[1])
    start = time.perf_counter()
    energy = barvinok_energy(base, sweeps)
    print(energy, time.perf_counter() - start)


if __name__ == "__main__":
    main()
