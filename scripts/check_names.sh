#!/usr/bin/env bash
# Fails if two files of a unit in units.txt use one name in their anonymous namespaces. In a Release
# build, a call could then silently go to the other file's overload. Nor may a function's constant
# shadow another file's.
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
  /^namespace [a-z:_]+ \{$/ { outer = unit " convrun"; scope = unit " " $2 }
  /^namespace \{$/ { inside = 1; next }
  /^\}  \/\/ namespace$/ { inside = 0 }
  inside && /^[[A-Za-z]/ && !/^(template|static_assert|using namespace)/ {
    name = $0
    while (gsub(/<[^<>]*>/, "", name)) {}
    sub(/ *([({=;]| : ).*/, "", name)
    sub(/.*[ *&]/, "", name)
    if (name ~ /::|^operator/) next
    if (!((scope, name) in first)) first[scope, name] = FILENAME
    if (first[scope, name] == FILENAME) next
    printf "%s:%d: %s is also a name in %s\n", FILENAME, FNR, name, first[scope, name]
    found = 1
  }
  /^ +(static )?const[^=(]* k[A-Z]/ && match($0, / k[A-Z][A-Za-z0-9]*/) {
    name = substr($0, RSTART + 1, RLENGTH - 1)
    locals[scope, name] = locals[outer, name] = FILENAME
  }
  END {
    for (key in locals) {
      if (!(key in first) || first[key] == locals[key]) continue
      split(key, parts, SUBSEP)
      printf "%s: a local %s shadows that of %s\n", locals[key], parts[2], first[key]
      found = 1
    }
    exit found
  }'
