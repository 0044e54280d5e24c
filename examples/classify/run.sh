#!/bin/sh
# Usage: run.sh [MODEL FOLDER]
# Classifies every image in the folder, on whichever devices are free, and links each into
# sorted/LABEL.
set -eu

digits=$(dirname "$0")/../digits
triga infer --json --top 1 "${1:-$digits/digits.tflite}" "${2:-$digits/images}" >results.json

python3 - <<'END'
import json
from pathlib import Path

for result in json.loads(Path("results.json").read_text())["results"]:
    image = Path(result["input"]).resolve()
    best = result["top"][0]
    folder = Path("sorted", str(best["label"] or best["class"]).replace("/", "-"))
    folder.mkdir(parents=True, exist_ok=True)
    link = folder / f"{result['index']}-{image.name}"
    link.unlink(missing_ok=True)
    link.symlink_to(image)
    print(link)
END
