#!/usr/bin/env bash
# The time of `./dev demo` in a fresh clone of the last commit, on two cores.
set -euo pipefail
readonly most_seconds=180
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

git clone --quiet . "$scratch/clone"
cores=$(python3 -c 'import os; print(*sorted(os.sched_getaffinity(0))[:2], sep=",")')
TIMEFORMAT='%0R %0U %0S'
if ! { time CCACHE_DISABLE=1 taskset --cpu-list "$cores" "$scratch/clone/dev" demo &>"$scratch/log"; } 2>"$scratch/time"; then
    cat "$scratch/log"
    exit 1
fi
read -r wall user system <"$scratch/time"

verdict=met
((wall <= most_seconds)) || verdict=MISSED
echo "./dev demo in a fresh clone, on cores $cores, in seconds."
printf '%-8s%5d  target: at most %d, %s\n' wall "$wall" "$most_seconds" "$verdict"
printf '%-8s%5d\n' CPU $((user + system))
[[ $verdict == met ]]
