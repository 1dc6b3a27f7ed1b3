#!/usr/bin/env bash
# Builds and runs a user's project outside the checkout, on the simulator.
#   check_consumer.sh PREFIX    against a copy of the dslc that is installed there
#   check_consumer.sh --fetch   against the work tree's files, through FetchContent and a git URL
set -euo pipefail
root=$(readlink -f "$(dirname "$0")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CUDA_VISIBLE_DEVICES=
project="$scratch/my project"
build="$project/build"

fail() {
    printf 'check_consumer: %s\n' "$*" >&2
    exit 1
}

# expect TEXT PROGRAM: it succeeds, and prints that.
expect() {
    local printed
    printed=$("$build/$2") || fail "$2 failed: $printed"
    [[ $printed == *"$1"* ]] || fail "$2 printed '$printed', and not '$1'"
}

check_package() {
    if grep -rh '# *include' "$1/include" | grep -Ev '^#include <(dslc/\w+\.hpp|[a-z_]+)>'; then
        fail "a public header includes more than the standard library"
    fi
    if grep -rF "$root" "$1/include" "$1"/lib* --include='*.hpp' --include='*.cmake'; then
        fail "the package names the checkout"
    fi
    # {fmt}'s own symbols start with fmt::v9 and so on, and would clash with those of a user's copy.
    if nm --demangle "$1"/lib*/libdslc.a | grep -E '\bfmt::v[0-9]'; then
        fail "the library shows {fmt}'s symbols"
    fi
}

cp -r "$root/tests/package/consumer" "$project"
cp -r "$root/examples/embedding" "$project/embedding"
if [[ ${1:?usage: check_consumer.sh PREFIX|--fetch} == --fetch ]]; then
    git init --quiet --initial-branch=main "$scratch/dslc"
    git --git-dir="$scratch/dslc/.git" --work-tree="$root" add --all
    git -C "$scratch/dslc" -c user.name=test -c user.email=test@example.invalid commit --quiet --message=Snapshot
    # With no build type and in few translation units, which is the cheapest way to compile dslc once more.
    settings=(-DDSLC_URL="file://$scratch/dslc" -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0)
else
    cp -r "$1" "$scratch/moved dslc"
    check_package "$scratch/moved dslc"
    settings=(-DCMAKE_PREFIX_PATH="$scratch/moved dslc")
fi

cmake -S "$project" -B "$build" --log-level=WARNING "${settings[@]}"
cmake --build "$build" --parallel "$(nproc)"
expect "the moving sums are 1 3 6 9 12" embedding/from_string
expect "fell to (4, 92.5)" embedding/from_header
expect "" plugin_host

again=$(cmake --build "$build")
[[ $again != *"Compiling the kernels"* && $again != *"Building CXX"* ]] || fail "nothing changed, yet: $again"

sed -i 's/GRAVITY = -10/GRAVITY = -20/' "$project/embedding/particle.dsl"
cmake --build "$build" --target from_header
expect "fell to (4, 85)" embedding/from_header

# expect_unproved CODE: the build of `proved` fails with that diagnostic.
expect_unproved() {
    if refusal=$(cmake --build "$build" --target proved_dslc_0 2>&1); then fail "a kernel was built unproved"; fi
    [[ $refusal == *"[$1]"* ]] || fail "the build does not say why the proof failed: $refusal"
}

cmake --build "$build" --target proved_dslc_0
sed -i 's/SLOTS = 8/SLOTS = 7/' "$project/slots.dsl"
expect_unproved out-of-bounds
expect_unproved out-of-bounds # A second try does not get past it.
sed -i 's/SLOTS = 7/SLOTS = 9/' "$project/slots.dsl"
DSLC_Z3=$scratch/absent.so expect_unproved unproved
cmake --build "$build" --target proved_dslc_0
again=$(cmake --build "$build" --target proved_dslc_0)
[[ $again != *"once they are proved"* ]] || fail "nothing changed, yet: $again"

echo "kernel broken( {" >>"$project/embedding/particle.dsl"
if refusal=$(cmake --build "$build" --target from_header 2>&1); then fail "a wrong kernel was built"; fi
[[ $refusal == *"particle.dsl:"*"[syntax]"* ]] || fail "the build does not say what is wrong: $refusal"
echo "The consumer works."
