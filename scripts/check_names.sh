#!/usr/bin/env bash
# Fails if two files of a folder use one name in their anonymous namespaces. A Release build
# compiles them as one unit, where a call could silently go to the other file's overload.
set -euo pipefail
cd "$(dirname "$0")/.."

# clang-format starts a line with each declaration there, and with little else.
find app lib test -name '*.cpp' -print0 | sort -z | xargs -0 awk '
  FNR == 1 { folder = FILENAME; sub("/[^/]*$", "", folder) }
  /^namespace \{$/ { inside = 1; next }
  /^\}  \/\/ namespace$/ { inside = 0 }
  inside && /^[[A-Za-z]/ && !/^(template|static_assert|using namespace)/ {
    name = $0
    while (gsub(/<[^<>]*>/, "", name)) {}
    sub(/ *([({=;]| : ).*/, "", name)
    sub(/.*[ *&]/, "", name)
    if (name ~ /::|^operator/) next
    if (!((folder, name) in first)) first[folder, name] = FILENAME
    if (first[folder, name] == FILENAME) next
    printf "%s:%d: %s is also a name in %s\n", FILENAME, FNR, name, first[folder, name]
    found = 1
  }
  END { exit found }'
