#!/usr/bin/env bash
# usage: tools/python/wheels.sh [FOLDER]
# Makes the wheels to publish, in FOLDER or else in dist: one for Python 3.11, and one for 3.12 and later. They run on
# any Linux with glibc 2.17 or later, since the compiler and all it needs come from conda-forge, into a scratch folder.
set -euo pipefail

root=$(readlink -f "$(dirname "$(readlink -f "$0")")/../..")
out=$(readlink -m "${1:-$root/dist}")
conda=$(command -v micromamba mamba conda | head -1) || true
[[ -n $conda ]] || {
    echo "wheels.sh needs micromamba, mamba or conda" >&2
    exit 1
}
machine=$(uname -m)
platform=linux-${machine/x86_64/64}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
create() { "$conda" create --quiet --yes --override-channels --channel conda-forge --prefix "$scratch/$1" "${@:2}"; }
create tools "gxx_$platform=12" "sysroot_$platform=2.17" cmake ninja patchelf libboost-devel fmt cli11 nlohmann_json \
    python=3.12 pip
create oldest python=3.11 pip

unset PYTHONPATH LDFLAGS
export CXXFLAGS=-Wno-deprecated-declarations # The latest {fmt} deprecates what Debian's needs.
export PATH=$scratch/tools/bin:$PATH CXX=$machine-conda-linux-gnu-g++ CMAKE_GENERATOR=Ninja PIP_DISABLE_PIP_VERSION_CHECK=1
# This compiler would have each program search the scratch folder for libraries.
sed -i 's/-rpath [^ }]*//g' "$("$CXX" -print-file-name=specs)"

# One build of the library and the command serves both wheels.
cmake -S "$root" -B build -DDSLC_BUILD_PROGRAMS=OFF -DCMAKE_PREFIX_PATH="$scratch/tools" --log-level=WARNING
cmake --build build
cmake --install build --strip --prefix installed >/dev/null
for python in oldest tools; do
    # The static libgcc comes first, for the 128-bit divisions that an old system's shared one lacks.
    "$python/bin/python" -m pip wheel --quiet --wheel-dir plain "$root" \
        --config-settings=cmake.source-dir=tools/python \
        --config-settings=cmake.define.CMAKE_PREFIX_PATH="$scratch/installed;$scratch/tools" \
        --config-settings=cmake.define.CMAKE_CXX_STANDARD_LIBRARIES=-lgcc
done

python -m pip install --quiet auditwheel
python -m auditwheel repair --plat "manylinux_2_17_$machine" --wheel-dir "$out" plain/*.whl
