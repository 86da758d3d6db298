#!/usr/bin/env bash
# Fuzzes convrun's own readers with libFuzzer, under both sanitizers.
#
#   scripts/fuzz.sh [SECONDS [READER...]]    600 seconds for each reader by default
#
# Corpora grow in build/fuzz/corpus, and an input that fails is left in build/fuzz/findings.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

seconds=${1:-600}
readers=("${@:2}")
((${#readers[@]} > 0)) || readers=(config npy npz safetensors pb text labels image tflite onnx)

# Prints the files that a reader's corpus starts from.
seeds() {
  case $1 in
    config) ls configs/*.json test/fuzz/seeds/*.json ;;
    npy) find test/goldens test/models/data -name '*.npy' -size -2 ;;
    npz | safetensors | pb) ls test/io/data/*."$1" ;;
    text) ls test/fuzz/seeds/*.csv ;;
    labels) ls test/fuzz/seeds/*.txt ;;
    image) find test/io/data -name '*.jpg' -o -name '*.png' -o -name '*.bmp' -o -name '*.p[gp]m' ;;
    tflite | onnx) ls test/{models/data,operators}/*."$1" ;;
    *) echo "There is no reader named $1." >&2 && return 2 ;;
  esac
}

install_packages clang libclang-rt-dev
build_target build/fuzz convrun_fuzz -DCMAKE_CXX_COMPILER=clang++ -DCONVRUN_FUZZ=ON
mkdir -p build/fuzz/findings
for reader in "${readers[@]}"; do
  corpus=build/fuzz/corpus/$reader
  files=$(seeds "$reader")
  mkdir -p "$corpus"
  xargs cp --backup=numbered -t "$corpus" <<<"$files"
  options=(-max_total_time="$seconds" -timeout=10 -malloc_limit_mb=64 -print_final_stats=1)
  if [[ $reader == config ]]; then
    # Every key and name in the schema, and numbers at the limits.
    {
      grep -oE '"[a-z0-9_]+"' configs/schema/convrun.schema.json | sort -u | sed 's/"/\\"/g; s/.*/"&"/'
      printf '"%s"\n' 16777216 1073741824 2147483647 -2147483648 68719476736 3e38 2e-38
    } >build/fuzz/config.dict
    options+=(-dict=build/fuzz/config.dict)
  fi
  CONVRUN_FUZZ_TARGET=$reader build/fuzz/convrun_fuzz "$corpus" "${options[@]}" \
    -artifact_prefix="build/fuzz/findings/$reader-"
done
