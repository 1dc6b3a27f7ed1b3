#!/usr/bin/env bash
# usage: tools/python/check.sh [PREFIX]
# Builds the wheel, installs it outside the checkout, and runs the tests against it there. With the PREFIX of an
# installed dslc, the wheel takes the library and the command from it, and only the binding is compiled.
set -euo pipefail

root=$(readlink -f "$(dirname "$(readlink -f "$0")")/../..")
settings=()
if (($#)); then
    settings=(--config-settings=cmake.source-dir=tools/python "--config-settings=cmake.define.CMAKE_PREFIX_PATH=$(readlink -f "$1")")
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH
export PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONDONTWRITEBYTECODE=1

python3 -m venv venv
venv/bin/pip wheel --quiet "${settings[@]}" "$root"
wheel=(dslc-*.whl)
venv/bin/pip install --quiet --no-compile "${wheel[0]}[prove]" 'numpy>=2.1' ipython ml_dtypes pytest safetensors 'tokenizers>=1'

cp "$root"/examples/{numpy_softmax.py,softmax.dsl} .
venv/bin/python numpy_softmax.py
venv/bin/pytest --quiet -p no:cacheprovider "$root/tools/python/tests"
