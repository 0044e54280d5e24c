"""Trains a PyTorch model, and can be moved between nodes while it does.

triga submit --checkpoint --input regression.py -- python3 regression.py --steps 100000
"""

import argparse
import os
import signal
import sys
import threading
import time
from pathlib import Path

import torch

STATE = Path(os.environ["TRIGA_CHECKPOINT_DIR"], "state.pt")


def save(step: int, model: torch.nn.Module, optimiser: torch.optim.Optimizer) -> None:
    """With the random state, so that a moved run draws the batches that it would have."""
    state = {
        "step": step,
        "model": model.state_dict(),
        "optimiser": optimiser.state_dict(),
        "random": torch.get_rng_state(),
    }
    draft = STATE.with_suffix(".draft")
    torch.save(state, draft)
    draft.replace(STATE)


def resume(model: torch.nn.Module, optimiser: torch.optim.Optimizer) -> int:
    if not STATE.exists():
        return 0
    state = torch.load(STATE)
    model.load_state_dict(state["model"])
    optimiser.load_state_dict(state["optimiser"])
    torch.set_rng_state(state["random"])
    return int(state["step"])


def error(model: torch.nn.Module, x: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.mse_loss(model(x), torch.sin(3 * x))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--pause-at", type=int, help="wait here for an eviction, to try one out")
    options = parser.parse_args()

    # The handler only takes note, so that the state is saved between two steps.
    evicted = threading.Event()
    signal.signal(signal.SIGUSR1, lambda _number, _frame: evicted.set())

    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(1, 64), torch.nn.Tanh(), torch.nn.Linear(64, 1))
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)

    first = resume(model, optimiser)
    print(f"starting at step {first}")
    for step in range(first, options.steps):
        if step == options.pause_at and step > first:
            print("pausing")
            while not evicted.is_set():
                time.sleep(0.01)
        if evicted.is_set():
            save(step, model, optimiser)
            sys.exit(0)
        optimiser.zero_grad()
        error(model, 2 * torch.rand(64, 1) - 1).backward()
        optimiser.step()
    print(f"loss {error(model, torch.linspace(-1, 1, 100).unsqueeze(1)).item()!r}")


if __name__ == "__main__":
    main()
