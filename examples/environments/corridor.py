"""An ordinary Gymnasium environment: walk to whichever end of a corridor is lit.

triga train corridor.py --algo ppo --env-args length=9
"""

from typing import Any

import gymnasium
import numpy as np


class Corridor(gymnasium.Env):  # type: ignore[misc]
    def __init__(self, length: int = 7) -> None:
        self.length = length
        self.observation_space = gymnasium.spaces.Box(0, length - 1, (2,), np.float32)
        self.action_space = gymnasium.spaces.Discrete(2)

    def observe(self) -> Any:
        return np.array([self.position, self.lit_end], np.float32)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.position = self.length // 2
        self.lit_end = int(self.np_random.choice([0, self.length - 1]))
        return self.observe(), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.position += 1 if action == 1 else -1
        at_an_end = self.position in (0, self.length - 1)
        return self.observe(), float(self.position == self.lit_end), at_an_end, False, {}


gymnasium.register("Corridor-v0", Corridor, max_episode_steps=50, reward_threshold=0.95)
