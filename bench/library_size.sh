#!/usr/bin/env bash
# The size of the stripped library.     usage: library_size.sh [PATH_OF_LIBDSLC.A]
set -euo pipefail
readonly library=${1:-build/libdslc.a} most_bytes=5000000
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The target is for a shared object of all of it, which is NVRTC's form and the most that a program gains.
# An archive also keeps what the linker needs: symbols, relocations, and each file's copy of every template.
"${CXX:-c++}" -shared -s -o "$scratch/linked" -Wl,--whole-archive "$library" -Wl,--no-whole-archive
strip --strip-unneeded -o "$scratch/archive" "$library"

bytes=$(stat --format=%s "$scratch/linked")
verdict=met
((bytes < most_bytes)) || verdict=MISSED
echo "The stripped library, in bytes."
printf '%-14s%10d  target: under %d, %s\n' "linked whole" "$bytes" "$most_bytes" "$verdict"
printf '%-14s%10d\n' archive "$(stat --format=%s "$scratch/archive")"
[[ $verdict == met ]]
