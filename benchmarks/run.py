"""Every benchmark in one run: `make bench`, or `make bench ARGS="core search"` for some.

Answers are checked first, and speeds are ratios to a baseline measured beside them.
"""

import argparse
import platform

import capacity
import inputs
import interfaces
import kernels
import one_board
import packs
import pipeline
import searches

from sichuan.core.native.runtime import usable_cores

USUAL = {
    "core": kernels.core,
    "search": searches.search,
    "shifts": searches.shifts,
    "onet": searches.onet,
    "large": searches.large,
    "rules": searches.mixed_rules,
    "verify": packs.verify,
    "layouts": packs.layouts,
    "table": kernels.in_memory,
    "job": pipeline.job,
    "picking": pipeline.picking,
    "capacity": capacity.capacity,
    "eta": capacity.time_left,
    "inputs": inputs.awkward_inputs,
    "sync": pipeline.sync,
    "memory": pipeline.memory,
    "commands": interfaces.commands,
    "functions": interfaces.functions,
    "cores": interfaces.cores,
    "files": interfaces.many_files,
    "one": one_board.one_board,
    "playing": one_board.playing,
    "replays": one_board.replays,
}
ON_REQUEST = {"scale": pipeline.scale, "deals": pipeline.deals}

if __name__ == "__main__":
    every = USUAL | ON_REQUEST
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(every)}")
    names = parser.parse_args().names or USUAL
    print(f"{platform.machine()}, {usable_cores()} cores, Python {platform.python_version()}")
    for name in names:
        print(f"\n{name}: {every[name].__doc__}", flush=True)
        every[name]()
