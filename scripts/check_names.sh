#!/usr/bin/env bash
# Fails if two files of a unit in units.txt use one name in their anonymous namespaces. In a Release
# build, a call could then silently go to the other file's overload.
set -euo pipefail
cd "$(dirname "$0")/.."

# clang-format starts a line with each declaration there, and with little else.
# shellcheck disable=SC2016
find app lib test -name '*.cpp' -print0 | sort -z | xargs -0 awk '
  BEGIN { while ((getline < "scripts/units.txt") > 0) if (/^[a-z]/) { gsub(" ", "|"); units[$0] } }
  FNR == 1 {
    unit = FILENAME
    sub("/[^/]*$", "", unit)
    for (folders in units) if (FILENAME ~ "^(" folders ")/") unit = folders
  }
  /^namespace \{$/ { inside = 1; next }
  /^\}  \/\/ namespace$/ { inside = 0 }
  inside && /^[[A-Za-z]/ && !/^(template|static_assert|using namespace)/ {
    name = $0
    while (gsub(/<[^<>]*>/, "", name)) {}
    sub(/ *([({=;]| : ).*/, "", name)
    sub(/.*[ *&]/, "", name)
    if (name ~ /::|^operator/) next
    if (!((unit, name) in first)) first[unit, name] = FILENAME
    if (first[unit, name] == FILENAME) next
    printf "%s:%d: %s is also a name in %s\n", FILENAME, FNR, name, first[unit, name]
    found = 1
  }
  END { exit found }'
