"""Times the pricing of four boxes beside barvinok, in one run.

Needs the package `islpy-barvinok`, which is GPL and no dependency of rung. barvinok counts the points above a
parametric threshold once, and that count is then evaluated at each square.
"""

import json
import subprocess
import time
from math import isqrt, prod

import islpy as isl

BASE = 1000


def barvinok_energy(sweeps: list[tuple[int, int]]) -> int:
    indices = ", ".join(f"i{k}" for k in range(len(sweeps)))
    bounds = " and ".join(f"0 <= i{k} < {count}" for k, (_, count) in enumerate(sweeps))
    address = " + ".join(f"{stride} i{k}" for k, (stride, _) in enumerate(sweeps))
    above = isl.Set(f"[t] -> {{ [{indices}] : {bounds} and {BASE} + {address} > t }}").card()
    top = BASE + sum(stride * (count - 1) for stride, count in sweeps)
    first = isqrt(BASE - 1) + 1
    origin = isl.Point.zero(above.get_domain_space())
    energy = first * prod(count for _, count in sweeps)
    for radius in range(first, isqrt(top - 1) + 1):
        point = origin.set_coordinate_val(isl.dim_type.param, 0, radius * radius)
        energy += int(above.eval(point).to_python())
    return energy


def main() -> None:
    command = ["cargo", "bench", "--quiet", "--bench", "scoring", "--", "--json"]
    boxes = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    print("| Stride × count | rung (ms) | barvinok (ms) | Ratio |\n|---|--:|--:|--:|")
    for box in boxes:
        start = time.perf_counter()
        energy = barvinok_energy(box["sweeps"])
        seconds = time.perf_counter() - start
        if energy != int(box["energy"]):
            raise SystemExit(f"barvinok gives {energy}, and rung {box['energy']}")
        name = ", ".join(f"{stride} × {count}" for stride, count in box["sweeps"])
        print(f"| {name} | {box['seconds'] * 1e3:.3g} | {seconds * 1e3:.0f} | {seconds / box['seconds']:,.0f} |")


if __name__ == "__main__":
    main()
