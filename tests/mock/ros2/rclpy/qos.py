from dataclasses import dataclass
from enum import Enum

ReliabilityPolicy = Enum("ReliabilityPolicy", "RELIABLE BEST_EFFORT")


@dataclass(kw_only=True)
class QoSProfile:
    depth: int
    reliability: ReliabilityPolicy = ReliabilityPolicy.RELIABLE
