"""Time PhasePanel beside each baseline, and project the times to a study of the paper's size.

python -m benchmarks [--footage VIDEO]
"""

from collections import defaultdict

from benchmarks import (
    answers,
    commands,
    crowd,
    cutting,
    features,
    frames,
    heads,
    phone,
    screening,
    training,
    waits,
)
from benchmarks.measuring import (
    PAPER_ITEMS,
    PAPER_PROCEDURES,
    PAPER_VIDEO_S,
    Row,
    parser_for,
    run,
)

PARTS = (
    cutting,
    screening,
    frames,
    features,
    heads,
    training,
    answers,
    crowd,
    waits,
    phone,
    commands,
)


def hours(seconds: tuple[float, ...]) -> str:
    return " to ".join(dict.fromkeys(f"{pick(seconds) / 3600:.1f}" for pick in (min, max))) + " h"


def main() -> None:
    projections = defaultdict(list)
    for row in run(parser_for(__doc__).parse_args(), *(part.measure for part in PARTS)):
        if row.projected:
            work, *seconds = row.projected
            projections[work].append(seconds)
    print(
        f"\nProjected for {PAPER_PROCEDURES} procedures, {PAPER_VIDEO_S // 3600} hours and "
        f"{PAPER_ITEMS:,} items, from the easiest of those videos to the hardest"
    )
    for work, seconds in projections.items():
        print(Row(work, *map(hours, zip(*seconds, strict=True))))


if __name__ == "__main__":
    main()
