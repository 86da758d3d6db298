#!/usr/bin/env bash
# Installs what is missing, builds convrun, and runs the tests. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

install_test_tools
set_up build all -DCONVRUN_TESTS=ON "$@"
cd build
ctest --output-on-failure --no-tests=error --parallel "$(nproc)"
