"""The job behind an Executor's call. It travels as an input, so nodes need not have this package.

Usage: triga_call.py CALL_FILE OUTCOME_FILE NAME

The name only tells the cost model what is being run.
"""

import pickle
import sys
import traceback
from pathlib import Path

import cloudpickle


def main() -> int:
    call_file, outcome_file = map(Path, sys.argv[1:3])
    try:
        function, args, kwargs = pickle.loads(call_file.read_bytes())
        outcome_file.write_bytes(cloudpickle.dumps(function(*args, **kwargs)))
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        error.add_note(f"On the cluster:\n{traceback.format_exc()}")
        outcome_file.write_bytes(cloudpickle.dumps(error))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
