#!/bin/bash
# Usage: run.sh UNIT_TEST_PROGRAM...
# Runs the unit tests and then pytest, from the repository's root; `make test` calls it. It fails
# if a test fails, if any process leaves a sanitizer report, or if CI=true and a test is skipped.
set -u

results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT
failures=()

# Nobody reads a daemon's standard error or exit status, so reports go to files. Processes may
# run as any user. Criterion overlooks a leak unless it aborts the test.
reports=$results/sanitizer
mkdir -m 1777 "$reports"
chmod 711 "$results"
export ASAN_OPTIONS="${ASAN_OPTIONS:+$ASAN_OPTIONS:}abort_on_error=1:log_path=$reports/report"
export UBSAN_OPTIONS="${UBSAN_OPTIONS:+$UBSAN_OPTIONS:}print_stacktrace=1:log_path=$reports/report"

# Usage: run_suite NAME OPTION_FOR_A_JUNIT_FILE COMMAND...
run_suite() {
    local name=$1 option=$2 junit=$results/junit.xml
    shift 2
    echo "== $name"
    rm -f "$junit"
    "$@" "$option=$junit" || failures+=("$name failed")
    if [[ ${CI-} == true ]] && grep -qs '<skipped' "$junit"; then
        failures+=("$name skipped a test, which CI does not allow")
    fi
}

# One test at a time: Criterion's runner leaks when tests with different time-outs overlap.
for program; do
    run_suite "$program" --xml "$program" --jobs=1
done
# These tests mostly wait, so more of them run at once than there are cores.
run_suite pytest --junitxml /usr/bin/python3 -m pytest --numprocesses=$((2 * $(nproc)))

shopt -s nullglob
for report in "$reports"/*; do
    cat "$report"
    if grep -Eq 'ERROR: |runtime error: |CHECK failed' "$report"; then
        failures+=("process ${report##*.} left a sanitizer report, shown above")
    fi
done

if ((${#failures[@]} > 0)); then
    printf 'FAILED: %s\n' "${failures[@]}" >&2
    exit 1
fi
echo "All suites passed."
