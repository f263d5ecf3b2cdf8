"""Move a set of finished files into place, all or none.

No file system does that in one step. So this runs as a program of its own, which goes on when the
process that started it is killed. It needs nothing but the standard library.
"""

import json
import sys
from pathlib import Path


def replace_all(moves: list[tuple[Path, Path]]) -> None:
    """Each move is from a finished file to its place. If one fails, all are undone."""
    # The old files go first, so that not even a power cut leaves old and new ones side by side.
    aside = [(place, new.with_suffix(".old")) for new, place in moves if place.exists()]
    done = []
    try:
        for source, target in aside + moves:
            source.replace(target)
            done.append((source, target))
    except OSError as error:
        error.filename = str(source if (source, target) in aside else target)
        for source, target in reversed(done):
            target.replace(source)
        raise
    for _, old in aside:
        old.unlink()


if __name__ == "__main__":
    try:
        replace_all([(Path(new), Path(place)) for new, place in json.load(sys.stdin)])
    except OSError as failure:
        print(json.dumps([failure.errno, failure.strerror, failure.filename]))
