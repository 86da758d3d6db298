#!/usr/bin/env bash
# Installs what is missing, builds convrun, and runs the sample. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

set_up build convrun "$@"
echo
sample=(build/convrun run configs/resnet18_stem.json --expect samples/resnet18_stem.golden.npy)
echo "\$ ${sample[*]}"
"${sample[@]}"
