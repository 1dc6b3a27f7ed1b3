#!/usr/bin/env bash
# Runs one libFuzzer target under ASan and UBSan.     usage: tests/fuzz/run.sh source|ptx|npy [SECONDS]
#
# It needs clang with its sanitizers' libraries (Debian's clang and libclang-rt-dev), and what `./dev test`
# installs and builds. The inputs found so far stay in build-fuzz/corpus, and findings land in build-fuzz.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/../.."

readonly target=${1:?usage: tests/fuzz/run.sh source|ptx|npy [SECONDS]} seconds=${2:-900}
readonly build=build-fuzz dslc=${DSLC:-build/dslc}
readonly corpus=$build/corpus/$target words=$build/$target.dict
mapfile -t sources < <(git ls-files '*.dsl')

# Each source, and also each of its paragraphs, since short inputs run many times faster.
seed_source() {
    cat "${sources[@]}" | awk -v RS= -v to="$corpus/paragraph" '{ print > (to NR); close(to NR) }'
    for path in "${sources[@]}"; do sed -E 's,^ +| *//.*,,g' "$path" >"$corpus/${path//\//-}"; done
    iconv -t UTF-16 examples/saxpy.dsl >"$corpus/utf-16"
    grep -ohE '\b[a-z_][a-z0-9_]+\b' "${sources[@]}"
    printf '%s\n' 2147483647 4294967295u 9223372036854775807 1e39 '[0]' '{}'
}

seed_ptx() {
    for path in "${sources[@]}"; do
        "$dslc" "$path" --arch sm_90 --checked 2>/dev/null >"$corpus/${path//\//-}" || true
    done
    # A kernel for each instruction that the compiler emits or the simulator's tests spell out.
    local registers='.reg .pred %p<9999>; .reg .b16 %h<9999>; .reg .b32 %r<9999>; .reg .b64 %rd<9999>;'
    registers+=' .reg .f32 %f<9999>; .reg .f64 %fd<9999>;'
    cat "$corpus"/*.dsl tests/sim/*.cpp | grep -oE '\b[a-z]+[0-9a-z]*\.[a-z0-9_.:A-Z]+ [^;"]+;' | sort -u -k1,1 |
        awk -v to="$corpus/line" -v head=".entry k() { $registers" '{ print head, $0, "}" > (to NR); close(to NR) }'
    cat "$corpus"/* | grep -aoE '[.%][a-z][a-z0-9_:]*[a-z0-9]' | grep -vE '^%[a-z]{1,2}[0-9]+$'
    printf '%s\n' 4294967295 18446744073709551615 0f7FC00000
}

seed_npy() {
    for name in single wide narrow whole flags none records one; do
        "$dslc" run tests/fuzz/seeds.dsl --device sim one=1 single=iota wide=random whole=iota records=iota \
            --out "$name=$corpus/$name.npy" 2>/dev/null
        LC_ALL=C sed "1s/False/True /; 1s/'</'>/g" "$corpus/$name.npy" >"$corpus/$name-other.npy"
    done
    printf '%s\n' True False "'descr'" "'shape'" "'|V4'" "'<u4'" "'>f2'" '(0,)' '()' 9223372036854775807
}

[[ -f $build/build.ninja ]] || cmake -S . -B "$build" -G Ninja --log-level=WARNING -DDSLC_BUILD_TESTS=ON \
    -DCMAKE_CXX_COMPILER="${CXX:-clang++}" -DCMAKE_BUILD_TYPE=None -DCMAKE_UNITY_BUILD=ON \
    -DCMAKE_CXX_FLAGS='-O1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'
cmake --build "$build" --target "fuzz_$target"

mkdir -p "$corpus"
"seed_$target" | sort -u | sed 's/.*/"&"/' >"$words"

ulimit -s 65536 # On a smaller stack each compilation would start a thread.
exec "$build/tests/fuzz/fuzz_$target" "$corpus" -dict="$words" -max_total_time="$seconds" -max_len=8192 \
    -entropic_scale_per_exec_time=1 -timeout=120 -rss_limit_mb=4096 -artifact_prefix="$build/$target-" \
    -print_final_stats=1 "${@:3}"
