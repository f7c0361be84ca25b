"""How often a shuffled deal cannot be cleared, by the same commands that a user would run."""

import json

from common import SICHUAN, WORK, quietly, show, solve_command

# Height, width, kinds, and deals without gravity and with it: about ten minutes in all.
DEALS = [
    (6, 14, 21, 2_000_000, 1_500_000),
    (8, 18, 36, 120_000, 40_000),
    (12, 24, 36, 350_000, 250_000),
    (16, 30, 36, 150_000, 90_000),
]


def rates() -> None:
    """unsolvable deals under the classic rules"""
    rows, path = [], WORK / "deals.parquet"
    for height, width, kinds, *counts in DEALS:
        for gravity, count in zip(("none", "down"), counts, strict=True):
            size, rules = f"{height}x{width}", ["--rules", "classic", "--gravity", gravity]
            deal = f"--size {size} --pairs {height * width // 2} --kinds {kinds} --count {count}"
            quietly(
                [
                    *SICHUAN,
                    "generate",
                    path,
                    *rules,
                    *deal.split(),
                    "--walls=0",
                    "--solvable=any",
                    "-q",
                ]
            )
            quietly(solve_command(path, "threads", *rules))
            found = json.loads((WORK / "out" / "summary.json").read_text())
            low, high = found["solvable_interval"]
            tally = (f"{found[name]:,}" for name in ("boards", "impossible", "unknown"))
            shares = (f"{share:.4%}" for share in (found["impossible"] / count, 1 - high, 1 - low))
            rows.append(
                [
                    size,
                    kinds,
                    gravity,
                    *tally,
                    *shares,
                    f"{sum(found['stage_seconds'].values()):.0f}",
                ]
            )
    show(
        [
            "size",
            "kinds",
            "gravity",
            "deals",
            "impossible",
            "unknown",
            "rate",
            "from",
            "to",
            "CPU s",
        ],
        *rows,
    )
