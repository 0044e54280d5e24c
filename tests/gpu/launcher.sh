#!/bin/sh
# Runs the kit's program of this name. It takes the machine's C library if that is new enough, since
# compute-sanitizer's libraries expect it, and otherwise the kit's.
kit=$(dirname "$0")/..
program=$kit/libexec/${0##*/}
export LD_LIBRARY_PATH="$kit/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
if LD_TRACE_LOADED_OBJECTS=1 "$program" 2>&1 | grep -q 'not found'; then
    exec "$kit/libc/loader" --library-path "$kit/libc:$LD_LIBRARY_PATH" "$program" "$@"
fi
exec "$program" "$@"
