"""How often a shuffled deal cannot be cleared, by the same commands that a user would run."""

import json
import subprocess
from contextlib import suppress

from common import SICHUAN, WORK, quietly, solve_command

SECONDS = 70  # for each of eight lines
# Height, width, kinds, and more deals than that time allows on two cores.
DEALS = [(6, 14, 21, 2_000_000), (8, 18, 36, 150_000), (12, 24, 36, 300_000), (16, 30, 36, 150_000)]


def rates() -> None:
    """unsolvable deals under the classic rules, from as many as ten minutes allow"""
    path = WORK / "deals.parquet"
    for height, width, kinds, count in DEALS:
        size = f"{height}x{width}"
        deal = f"--size {size} --pairs {height * width // 2} --kinds {kinds} --count {count}"
        deal += " --rules classic --walls 0 --solvable any --quiet"
        quietly([*SICHUAN, "generate", path, *deal.split()])
        for gravity in ("none", "down"):
            command = solve_command(path, "threads", "--rules", "classic", "--gravity", gravity)
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as solving:
                with suppress(subprocess.TimeoutExpired):
                    solving.wait(SECONDS)
                solving.terminate()
            stats = subprocess.check_output([*SICHUAN, "stats", WORK / "out", "--json"])
            found = json.loads(stats)
            low, high = found["solvable_interval"]
            counts = ", ".join(f"{found[n]:,} {n}" for n in ("boards", "impossible", "unknown"))
            print(
                f"{size}, {kinds} kinds, gravity {gravity}: {counts}: "
                f"{found['impossible'] / found['boards']:.4%} ({1 - high:.4%} to {1 - low:.4%})",
                flush=True,
            )
