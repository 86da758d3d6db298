#!/usr/bin/env bash
# Writes what release 0.1.0 gives into data/. It needs jq, and PoCL as the CPU device.
#
#   test/release/record.sh PATH/TO/0.1.0/convrun
set -euo pipefail
program=$(realpath "$1")
[[ $("$program" --version) == "convrun 0.1.0" ]]
cd "$(dirname "$0")/data"
data=$PWD
export CONVRUN_DEVICE=reference LC_ALL=C

convrun() { "$program" "$@" </dev/null; }

# Enters a copy of the data, laid out as Fixtures in fixtures.h has it.
enter_copy() {
  cd "$(mktemp -d -p "$scratch")"
  cp -R "$data/." .
  cp -R "$data/../../models/data" models
  cp -R "$data/../../io/data" images
  export CONVRUN_CACHE_DIR=cache
}

record_imports() {
  local model name
  for model in models/*.tflite models/*.onnx; do
    name=$(basename "${model%.*}")
    convrun import "$model" --input "models/$name.npy" -o "$name" >/dev/null
    cp "$name/multipliers.csv" "$data/imports/$name.multipliers.csv"
    find "$name" -type f -printf '%P\n' | sort >"$data/imports/$name.files.txt"
    jq -r '.layers[].name' "$name/network.json" >"$data/imports/$name.layers.txt"
  done
  cp -R int8 "$data/imported"
}

record_model_outputs() {
  convrun run models/float.onnx --input models/float.npy --output-dir "$data/float_outputs"
  convrun run models/qdq.onnx --input models/qdq.npy --output-dir "$data/qdq_outputs" \
    --output-format raw
}

record_flags() {
  local command
  for command in run bench tune import compare devices selftest; do
    echo "$command $(convrun "$command" --help | grep -oE '^  -[-a-z,]+' | tr , ' ' | xargs)"
  done
}

# With an option that fails every build at once, since only the names matter.
list_kernels() { POCL_EXTRA_BUILD_FLAGS=-absent convrun selftest --device cpu --json; }

record_kernels() {
  local kernel
  for kernel in $(list_kernels | jq -r '.kernels[].kernel'); do
    echo "$kernel $(convrun run configs --device cpu --kernel "$kernel" --dry-run --json 2>/dev/null |
      jq -r '.layers[] | select(.status == "ok") | .name' | xargs)"
  done | sed 's/ $//'
}

record_tunings() {
  local kernel
  for kernel in $(jq -r '.layers[].name' tuned.json); do
    convrun tune tuned.json --filter "$kernel" --kernel "$kernel" --device cpu --budget 2
    mv cache/tuning/*.json "$data/tunings/$kernel.json"
  done
}

record_reports() {
  local name arguments
  while IFS=: read -r name arguments; do
    [[ $name != slower ]] ||
      jq '.layers[].time_us.median = 1e-6' "$data/reports/baseline.json" >fast_baseline.json
    # shellcheck disable=SC2086
    convrun $arguments --json >"$data/reports/$name.json" || true
  done <reports.txt
  convrun run imported/layers/003_add.json --csv "$data/reports/run.csv"
}

# As transcript_of() in runs_test.cpp.
record_runs() {
  local arguments status name row file
  sed -n 's/^\$ //p' runs.txt | while read -r arguments; do
    status=0
    rm -rf outputs
    [[ $arguments == *--json ]] && file=(--output-dir outputs) || file=()
    # shellcheck disable=SC2086
    convrun $arguments "${file[@]}" >report.json 2>/dev/null || status=$?
    printf '$ %s\nexit %s\n' "$arguments" "$status"
    [[ $arguments == *--json ]] || continue
    jq -r 'def text: "\(.dtype)\(.shape)";
      .layers[] | [(if .output.dtype // "" | test("int8") then .output.file // "-" else "-" end),
        .name, .op, .status, (.inputs[]? | text), "->", (.output // empty | text), .tensor // empty]
      | join(" ")' report.json | while read -r name row; do
      [[ $name == - ]] || row+=" crc=$(cksum <"$name" | cut -d ' ' -f 1)"
      echo "$row"
    done
  done
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
rm -rf imported imports ./*_outputs pictures reports tunings
mkdir imports pictures reports tunings
enter_copy
record_imports
record_model_outputs
set -f
enter_copy
convrun run configs --output-dir "$data/config_outputs"
cp image.png grey_image.png "$data/pictures"
list_kernels | jq -c '.kernels |= [.[0], (.[-1] | .failures |= .[:1])]' \
  >"$data/reports/selftest.json" || true
record_flags >"$data/flags.txt"
record_kernels >"$data/kernels.txt"
(set +f && record_tunings)
enter_copy
record_reports
enter_copy
record_runs >"$data/runs.txt"
