#!/usr/bin/env bash
# The size of the stripped library.     usage: library_size.sh [PATH_OF_LIBDSLC.A]
set -euo pipefail
readonly library=${1:-build/libdslc.a} most_bytes=5000000
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# An archive keeps the symbols that linking needs. A shared object of all of it compares with NVRTC's.
strip --strip-unneeded -o "$scratch/archive" "$library"
"${CXX:-c++}" -shared -s -o "$scratch/shared object" -Wl,--whole-archive "$library" -Wl,--no-whole-archive

echo "The stripped library. Target: under $most_bytes bytes."
status=0
for form in archive "shared object"; do
    bytes=$(stat --format=%s "$scratch/$form")
    verdict=met
    ((bytes < most_bytes)) || verdict=MISSED status=1
    printf '%-16s%10d  %s\n' "$form" "$bytes" "$verdict"
done
exit "$status"
