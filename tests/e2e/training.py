"""Training without a cluster, building plug-ins, and interrupting a run."""

import json
import shutil
import signal
import subprocess

import numpy as np
from harness import BIN, REPOSITORY, TIMEOUT_S, wait_until, words, worker

EXAMPLES = REPOSITORY / "examples/environments"
RELEASED = REPOSITORY / "tests/fixtures/released/1/train"
CARTPOLE = ["CartPole-v1", "--algo", "ppo"]
SMALL = ["--algo", "ppo", "--width", 8, "--epochs", 1]

# The example, which after a few updates crawls for as long as the file BRAKE exists.
BRAKED = """
#include <unistd.h>
#define triga_env unbraked
#include "hover.c"
#undef triga_env

static int braked_step(void *batch, const float *actions, const struct triga_env_results *results,
                       struct triga_env_error *error)
{
    static int calls;
    if (++calls > 200 && access(BRAKE, F_OK) == 0)
        usleep(100000);
    return step(batch, actions, results, error);
}

const struct triga_env_table triga_env = {
    1, describe, create, reset, braked_step, save, load, free};
"""


def train(*args, **options):
    return json.loads(worker("train", *args, "--json", **options).stdout)


def evaluate(*args, **options):
    return json.loads(worker("eval", *args, "--json", **options).stdout)


def build_plugin(source, folder, *flags):
    """As a user would, with nothing but the public header."""
    library = folder / f"{source.stem}.so"
    headers = REPOSITORY / "agents/rl/include"
    subprocess.run(
        ["cc", "-shared", "-fPIC", f"-I{headers}", *flags, "-o", library, source], check=True
    )
    return library


def build_braked_plugin(cluster):
    """Returns the library, and the file whose removal lets it go on at full speed."""
    brake = cluster.root / "brake"
    brake.touch()
    source = cluster.root / "braked.c"
    source.write_text(BRAKED)
    return build_plugin(source, cluster.cwd, f'-DBRAKE="{brake}"', f"-I{EXAMPLES}"), brake


def parameters(folder):
    body = (folder / "policy.triga").read_text().splitlines()[1]
    return np.array(json.loads(body)["network"]["parameters"], np.float32)


def outcome(folder):
    """All that a run leaves, but for the times in its curve."""
    curve = [row.rpartition(",")[0] for row in (folder / "curve.csv").read_text().splitlines()]
    return curve, (folder / "policy.triga").read_bytes(), (folder / "policy.tflite").read_bytes()


def interrupt(args, saves, signum, stdout=subprocess.DEVNULL):
    """Signals a run once it has replaced its checkpoint, and returns its exit status."""
    checkpoint = saves / "checkpoint.triga"

    def saved():
        return checkpoint.read_bytes() if checkpoint.exists() else None

    before = saved()
    options = ["--checkpoint-dir", saves, "--checkpoint-every", "20ms"]
    command = words([BIN / "triga-worker", "train", *args, *options])
    with subprocess.Popen(command, stdout=stdout) as run:
        try:
            wait_until(lambda: saved() != before, "a checkpoint")
        finally:
            run.send_signal(signum)
        return run.wait(TIMEOUT_S)


def check_resuming(run, folder, *later_flags):
    """A run that is killed, then evicted, and then finished ends as one that was left alone."""
    run, saves = [*run, "--goal", "none", "--steps", 10**7], folder / "saves"
    assert interrupt(run, saves, signal.SIGKILL) == -signal.SIGKILL
    assert interrupt(run, saves, signal.SIGUSR1) == 0
    copy = shutil.copytree(saves, folder / "copy")
    steps = train(*run, "--steps", 16, "--checkpoint-dir", copy)["steps"]

    run += ["--steps", steps + 3000]
    log = worker(
        "train", *run, *later_flags, "--checkpoint-dir", saves, "--out", folder / "resumed"
    )
    assert f"Resuming after {steps} steps" in log.stdout
    train(*run, "--out", folder / "whole")
    assert outcome(folder / "resumed") == outcome(folder / "whole")


def add_far_node(cluster, name="far"):
    """A node that sees none of the submitter's files."""
    folder = cluster.add_agent(name, "--name", name, "--cpus", 1, "--no-shared-folders")
    wait_until(lambda: (name, "up") in [(n["name"], n["state"]) for n in cluster.json("nodes")])
    return folder
