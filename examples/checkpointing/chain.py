"""Works out a long chain of hashes, and can be moved between nodes while it does.

triga submit --checkpoint --input chain.py -- python3 chain.py --links 1000000000
"""

import argparse
import hashlib
import json
import os
import signal
import sys
import time
from pathlib import Path

FOLDER = Path(os.environ["TRIGA_CHECKPOINT_DIR"])
STATE = FOLDER / "state.json"
PUBLISH_EVERY_S = 600


def save(link: int, digest: bytes) -> None:
    """By renaming, so that triga may copy the folder at any moment."""
    draft = STATE.with_suffix(".draft")
    draft.write_text(json.dumps({"link": link, "digest": digest.hex()}))
    draft.replace(STATE)


def load() -> tuple[int, bytes]:
    if not STATE.exists():
        return 0, b""
    state = json.loads(STATE.read_text())
    return state["link"], bytes.fromhex(state["digest"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--links", type=int, required=True)
    parser.add_argument("--pause-at", type=int, help="wait here for an eviction, to try one out")
    options = parser.parse_args()

    # The handler only takes note, so that the state is saved between two steps.
    signals: list[int] = []
    signal.signal(signal.SIGUSR1, lambda number, _frame: signals.append(number))

    first, digest = load()
    print(f"starting at link {first}")
    publish_at = time.monotonic() + PUBLISH_EVERY_S
    for link in range(first, options.links):
        if link == options.pause_at and link > first:
            print("pausing")
            while not signals:
                time.sleep(0.01)
        if signals:
            save(link, digest)
            sys.exit(0)
        if time.monotonic() > publish_at:  # in case the node is lost
            save(link, digest)
            (FOLDER / ".publish").touch()
            publish_at = time.monotonic() + PUBLISH_EVERY_S
        digest = hashlib.sha256(digest).digest()
    print(digest.hex())


if __name__ == "__main__":
    main()
