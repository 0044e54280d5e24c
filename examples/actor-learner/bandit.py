"""A learner and its actors find the best arm of a bandit. The gang's variables say who is who.

The learner hands out its estimates, and actors bring back the rewards that they got by them. It
waits for no actor in particular, so they may come and go. Anyone who can reach the port can join.
"""

import contextlib
import json
import os
import random
import socket
import time

CHANCES = [0.2, 0.5, 0.8, 0.4]
DELIVERIES = 50
PULLS_PER_DELIVERY = 100


def serve(listener: socket.socket, wins: list[int], pulls: list[int]) -> bool:
    """One actor's visit. Returns whether it delivered anything."""
    connection, _ = listener.accept()
    connection.settimeout(10)
    with contextlib.suppress(OSError, ValueError), connection, connection.makefile("rw") as link:
        outcomes = json.loads(link.readline())
        for arm, won in outcomes:
            wins[arm] += won
            pulls[arm] += 1
        print(json.dumps([w / p for w, p in zip(wins, pulls, strict=True)]), file=link, flush=True)
        return bool(outcomes)
    return False


def learn(address: tuple[str, int]) -> None:
    wins, pulls = [1] * len(CHANCES), [1] * len(CHANCES)
    delivered = 0
    with socket.create_server(address) as listener:
        while delivered < DELIVERIES:
            delivered += serve(listener, wins, pulls)
    print("the best arm is", max(range(len(CHANCES)), key=lambda arm: wins[arm] / pulls[arm]))


def pull(estimates: list[float]) -> tuple[int, bool]:
    explores = random.random() < 0.2
    arm = random.randrange(len(CHANCES)) if explores else estimates.index(max(estimates))
    return arm, random.random() < CHANCES[arm]


def act(address: tuple[str, int]) -> None:
    """For ever: triga stops elastic members once the learner has succeeded."""
    outcomes: list[tuple[int, bool]] = []
    while True:
        try:
            with socket.create_connection(address) as connection, connection.makefile("rw") as link:
                print(json.dumps(outcomes), file=link, flush=True)
                estimates = json.loads(link.readline())
        except (OSError, ValueError):  # The learner has not begun, or has just finished.
            time.sleep(0.1)
        else:
            outcomes = [pull(estimates) for _ in range(PULLS_PER_DELIVERY)]


if __name__ == "__main__":
    role = learn if os.environ["TRIGA_ROLE"] == "learner" else act
    role((os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])))
