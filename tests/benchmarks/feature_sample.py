"""Draw the sample that samples/features.csv labels, from the shipped features.

python -m tests.benchmarks.feature_sample
"""

import json
import random
from collections.abc import Iterator
from typing import Any

from catalog import locations

SIZE, SEED = 60, 13


def shipped_features() -> Iterator[dict[str, Any]]:
    for path in sorted((locations.FIXTURES / "features").glob("*.json")):
        yield from sorted(json.loads(path.read_bytes())["features"], key=lambda each: each["id"])


def main() -> None:
    features = list(shipped_features())
    drawn = sorted(random.Random(SEED).sample(range(len(features)), min(SIZE, len(features))))
    print(f"{len(drawn)} of {len(features)} features")
    for each in (features[at] for at in drawn):
        print(each["repository"], each["id"], each["title"], sep="\t")


if __name__ == "__main__":
    main()
