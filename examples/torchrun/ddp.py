"""An ordinary PyTorch DistributedDataParallel program, which knows nothing of triga.

    triga run --gang 2 --spread -- torchrun examples/torchrun/ddp.py

It teaches a small network to tell two interleaved spirals apart. Each process sees its own share of
the points, and gloo averages their gradients.
"""

import math

import torch
from torch import distributed, nn

POINTS = 512
STEPS = 300


def spirals() -> tuple[torch.Tensor, torch.Tensor]:
    labels = torch.arange(POINTS) % 2
    radius = 0.2 + 0.8 * torch.rand(POINTS)
    angle = 2 * math.pi * radius + math.pi * labels
    return torch.stack([radius * angle.cos(), radius * angle.sin()], dim=1), labels


def main() -> None:
    distributed.init_process_group("gloo")
    rank, size = distributed.get_rank(), distributed.get_world_size()
    torch.manual_seed(0)
    points, labels = spirals()
    network = nn.Sequential(
        nn.Linear(2, 32), nn.Tanh(), nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, 2)
    )
    model = nn.parallel.DistributedDataParallel(network)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02)

    for _ in range(STEPS):
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(model(points[rank::size]), labels[rank::size])
        torch.autograd.backward(loss)
        optimiser.step()

    with torch.no_grad():
        accuracy = (network(points).argmax(dim=1) == labels).float().mean()
        weights = sum(float(parameter.abs().sum()) for parameter in network.parameters())
    print(f"rank {rank} of {size}: accuracy {accuracy:.3f}, weights {weights:.6f}")
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
