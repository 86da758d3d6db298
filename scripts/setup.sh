# shellcheck shell=bash
# What the other shell scripts share. Source it from the repository's root.

# Installs those of the named packages that are missing. After --optional, it passes over any that
# the system does not offer.
install_packages() {
  local optional=false
  if [[ $1 == --optional ]]; then
    optional=true
    shift
  fi
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here. Install your system's equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
      $optional && return
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing${as_root[*]:+ with sudo}: ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  if $optional; then
    mapfile -t missing < <(apt-cache show "${missing[@]}" 2>/dev/null | sed -n 's/^Package: //p')
  fi
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Arguments name further packages.
# shellcheck disable=SC2120
install_build_tools() {
  local packages
  mapfile -t packages < <(grep -Ev '^(#|$)' scripts/packages.txt)
  install_packages "${packages[@]}" "$@"
}

# Takes a build folder and a target. Further arguments go to CMake.
build_target() {
  local folder=$1 target=$2
  shift 2
  install_build_tools
  # Unlike make, it compiles the program and the tests without waiting for the library.
  if command -v ninja >/dev/null; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
  cmake -S . -B "$folder" "$@"
  cmake --build "$folder" --target "$target" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

# The groups of tests that need these are skipped without them.
test_tools=(dpkg-dev file libonnx-testdata locales oclgrind)

# The tests use PoCL even where there is a GPU.
install_test_tools() {
  install_build_tools pocl-opencl-icd
  install_packages --optional "${test_tools[@]}"
}

# As build_target, and leaves the machine with an OpenCL device.
set_up() {
  build_target "$@"
  if ! ASAN_OPTIONS=detect_leaks=0 "$1/convrun" devices >/dev/null 2>&1; then
    echo "There is no OpenCL device, so convrun will use the CPU through PoCL." >&2
    install_packages pocl-opencl-icd
  fi
}
