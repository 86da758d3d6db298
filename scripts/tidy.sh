#!/usr/bin/env bash
# Runs clang-tidy on every source, as scripts/test.sh compiled it in build/. It needs jq.
#
#   scripts/tidy.sh [PATTERN]    only the units whose paths match, such as lib_io
#
# Most of its time goes to headers, so it takes the build's units (see units.txt). A unit's
# files are pasted together, since some checks pass over what is included.
set -euo pipefail
cd "$(dirname "$0")/.."

# Takes a file of the build's that includes sources.
paste_sources() {
  sed -n 's/^#include "\(.*\)"$/\1/p' "$1" | while read -r source; do
    # A macro makes the check for repeated includes start afresh.
    printf '#define NEXT_SOURCE // %s\n' "$source"
    cat "$source"
    echo '#undef NEXT_SOURCE'
  done
}

# Findings get the names and lines of the sources.
check_unit() {
  set -o pipefail
  # The extra argument lets clang pass over GCC's own flags.
  clang-tidy-14 -p build/tidy --quiet --extra-arg=-Wno-unknown-warning-option "$1" 2>&1 |
    awk -F : -v OFS=: -v unit="$1" '
      FILENAME == unit { if (sub("^#define NEXT_SOURCE // ", "")) { name = $0; start = FNR }
                         names[FNR] = name; lines[FNR] = FNR - start; next }
      $1 == unit && names[$2] != "" { $1 = names[$2]; $2 = lines[$2] }
      !/^[0-9]+ warnings? generated/' "$1" -
}
export -f check_unit

mkdir -p build/tidy
sed 's/_cxx\.cxx/_pasted.cpp/g' build/compile_commands.json >build/tidy/compile_commands.json
# These are a library's code, or generated.
mapfile -t units < <(jq -r '.[].file' build/tidy/compile_commands.json |
  grep -Ev '(/io/stb.cpp|/kernel_files.cpp|[.]pb[.]cc)$' | grep -E "${1:-.}")
((${#units[@]} > 0))
for unit in "${units[@]}"; do
  [[ $unit != *_pasted.cpp ]] || paste_sources "${unit%_pasted.cpp}_cxx.cxx" >"$unit"
done
# shellcheck disable=SC2016
printf '%s\0' "${units[@]}" | xargs -0 -n 1 -P "$(nproc)" bash -c 'check_unit "$0"'
