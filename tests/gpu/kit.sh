#!/bin/sh
# Usage: run.sh [self-test] [goldens] [training] [sanitizer] [bench] [bench-training]
#
# Runs those parts, or all, on the first GPU of CUDA_VISIBLE_DEVICES, and goes on after one fails.
# GRAPHS is the number of random graphs, and PYTHON an interpreter that has PyTorch.
set -u
cd "$(dirname "$0")" || exit
export CUDA_DEVICE_ORDER=PCI_BUS_ID
python=${PYTHON:-python3}
PATH=$PATH:/usr/local/cuda/bin
parts='self-test goldens training sanitizer bench bench-training'

sanitize() {
    for tool in memcheck initcheck racecheck synccheck; do
        set -- compute-sanitizer --tool "$tool" --target-processes all --error-exitcode 1
        ./check.sh bin/check-cuda models 50 "$@" || return
        "$@" bin/check-cuda training 10 || return
    done
}

time_training() {
    rows=$("$python" -B runner.py . gpu)
    verdict=$?
    echo "$rows"
    [ $verdict = 0 ] && ! echo "$rows" | grep -q 'not measured'
}

run_part() {
    case $1 in
    self-test) bin/triga-worker self-test --gpu "${CUDA_VISIBLE_DEVICES:-0}" ;;
    goldens) ./check.sh bin/check-cuda models "${GRAPHS:-1000}" ;;
    training) bin/check-cuda training 25 ;;
    sanitizer) sanitize ;;
    bench) "$python" infer_gpu.py bin/check-cuda models ;;
    bench-training) time_training ;;
    *) echo "there is no part $1; the parts are: $parts" >&2 && false ;;
    esac
}

# shellcheck disable=SC2086 # a word for each part
[ $# -gt 0 ] || set -- $parts
summary=''
status=0
for part; do
    echo "== $part"
    if [ "$part" = sanitizer ] && ! command -v compute-sanitizer >/dev/null; then
        result='NOT RUN: there is no compute-sanitizer'
    elif run_part "$part"; then
        result=passed
    else
        result=FAILED
        status=1
    fi
    summary="$summary$part: $result\n"
done
printf '\n%b' "$summary"
exit $status
