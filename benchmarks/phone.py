"""The waits of a reader on a phone at 2 Mbit/s and 150 ms, who takes 12 s for each snippet.

    python -m benchmarks.phone [--footage VIDEO]

Chromium limits the line, and begins with an empty cache. The reader looks at the phases for 2 s and
then presses each Start at once, so little is loaded ahead. Every picture waits for one round trip
after Next, in which the page learns of any new mask or withdrawal.
"""

import argparse
import statistics
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Row, parser_for, run
from benchmarks.survey import Line, take_survey

PHONE = Line(latency_ms=150, bytes_per_s=2_000_000 // 8)
STILL_MS, SNIPPET_MS = 1500, 12_000
ITEMS = 6


def measure(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    pace = {"items": 2 if options.tiny else ITEMS, "delays_ms": (STILL_MS, SNIPPET_MS)}
    for kind, (first, *later) in take_survey(options, folder, PHONE, intro_ms=0, **pace).items():
        one, waits_ms = kind.removesuffix("s"), [row["appearMs"] for row in later]
        note = "from asking for the section's page"
        yield Row(f"Phone, first {one}", f"{first['paintedAt'] / 1000:.1f} s", note=note)
        note = (
            f"longest of {len(later)}, with a round trip of {PHONE.latency_ms} ms; "
            f"median {statistics.median(waits_ms):.0f} ms"
        )
        yield Row(f"Phone, next {one}", f"{max(waits_ms):.0f} ms", note=note)


if __name__ == "__main__":
    run(parser_for(__doc__).parse_args(), measure)
