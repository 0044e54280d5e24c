"""Trains Stable-Baselines3's PPO on CartPole until it is solved, and prints what that took.

Usage: time_sb3.py SEED

The settings are the tuned ones of RL Baselines3 Zoo. Importing and building are not timed.
"""

import json
import sys
import time

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

BUDGET = 100_000
GOAL = 475


def is_solved(model: PPO) -> bool:
    """By triga's rule: the buffer holds the last 100 episodes of training."""
    episodes = model.ep_info_buffer
    return len(episodes) == 100 and bool(sum(each["r"] for each in episodes) / 100 >= GOAL)


def main() -> None:
    seed = int(sys.argv[1])
    torch.set_num_threads(1)
    model = PPO(
        "MlpPolicy",
        make_vec_env("CartPole-v1", n_envs=8, seed=seed),
        n_steps=32,
        batch_size=256,
        n_epochs=20,
        gamma=0.98,
        gae_lambda=0.8,
        learning_rate=lambda left: 0.001 * left,
        clip_range=lambda left: 0.2 * left,
        seed=seed,
        device="cpu",
    )

    started_s = time.process_time()
    model.learn(BUDGET, callback=lambda *_: not is_solved(model))
    cpu_s = time.process_time() - started_s
    print(json.dumps({"solved": is_solved(model), "steps": model.num_timesteps, "cpu_s": cpu_s}))


if __name__ == "__main__":
    main()
