#!/bin/sh
# Stands in for sbatch, squeue and scancel, by the name that it is run under. Its jobs are the
# files ID.state, ID.args and ID.script in $MOCK_SLURM, and start only when a test runs them.
# While the file NAME.fails is there, that command prints it and fails.
set -eu
name=$(basename "$0")
cd "$MOCK_SLURM"
echo "$name $(date +%s.%N)" >>calls
if cat "$name.fails" >&2 2>/dev/null; then
    exit 1
fi

case $name in
sbatch)
    id=$((101 + $(find . -name '*.state' | wc -l)))
    printf '%s\n' "$@" >"$id.args"
    cat >"$id.script"
    echo 'PENDING|Priority' >new && mv new "$id.state"
    printf 'Welcome to the cluster\n%s\n' "$id"
    ;;
squeue)
    for wanted; do :; done
    for file in *.state; do
        if [ -e "$file" ] && grep -Fqx -e "--job-${wanted#--}" "${file%.state}.args"; then
            echo "${file%.state}|$(cat "$file")"
        fi
    done
    ;;
scancel)
    echo 'CANCELLED|None' >new && mv new "$1.state"
    ;;
esac
