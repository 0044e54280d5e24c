#!/bin/sh
# Runs the program of this script's name with the archive's own loader and libraries, wherever the
# archive was unpacked. No variable is set, so jobs and hooks use the system's libraries.
#
# A program takes its loader's path for its own. The loader therefore lies beside this script,
# where programs look for each other, and under each one's name, which is what ps shows.
triga_script=$(command -p readlink -f "$0")
triga_bin=${triga_script%/*}
triga_name=${triga_script##*/}
exec "$triga_bin/.$triga_name" \
    --library-path "$triga_bin/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" \
    "$triga_bin/../libexec/$triga_name" "$@"
