"""HDQL in integers: on the CPU, and in the RTL of the simulated board."""

from collections.abc import Iterator

from runner import Bench, Row, solved, tally

SEEDS = 10
CARTPOLE = ["CartPole-v1", "--algo", "hdql", "--steps", 40_000]


def integer_model(bench: Bench) -> Row:
    runs = bench.train_seeds(SEEDS, *CARTPOLE, "--integer", 1)
    count = len(solved(runs))
    return Row(
        "HDQL in integers, CartPole",
        "8 of 10 seeds within 40,000 steps",
        tally(count, runs),
        count >= 8,
    )


def simulated_board(bench: Bench) -> Row:
    folders = [bench.scratch / "cpu", bench.scratch / "fpga"]
    bench.train(*CARTPOLE, "--integer", 1, "--out", folders[0])
    options = ["--on", "fpga", "--out", folders[1], "--json"]
    run = bench.run(bench.worker, "train", *CARTPOLE, *options, env={"TRIGA_FPGA": "sim"})
    is_same = len({(folder / "policy.triga").read_bytes() for folder in folders}) == 1
    return Row(
        "HDQL on the simulated FPGA",
        "solves CartPole, with the bits of the C model",
        f"{'solved' if run['solved'] else 'not solved'} in {run['steps']:,} steps, with "
        f"{'the same' if is_same else 'another'} policy; "
        f"{run['cycles_per_update']:.0f} cycles an update",
        run["solved"] and is_same,
    )


def measure(bench: Bench) -> Iterator[Row]:
    yield integer_model(bench)
    yield simulated_board(bench)
