#!/usr/bin/env bash
# Runs the host's tests under AddressSanitizer and UndefinedBehaviorSanitizer. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

install_packages clang libclang-rt-dev
install_test_tools
set_up build/sanitized all -DCMAKE_CXX_COMPILER=clang++ -DCONVRUN_SANITIZE=ON "$@"
cd build/sanitized
ctest --output-on-failure --no-tests=error --parallel "$(nproc)" --label-regex sanitized
