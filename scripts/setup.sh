# shellcheck shell=bash
# What demo.sh and test.sh share. Source it from the repository's root.

# Installs those of the named packages that are missing.
install_packages() {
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
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing${as_root[*]:+ with sudo}: ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Builds a target in build/, and leaves the machine with an OpenCL device.
# Arguments after the target go to CMake.
set_up() {
  local target=$1 packages
  shift
  mapfile -t packages < <(grep -Ev '^(#|$)' scripts/packages.txt)
  install_packages "${packages[@]}"
  cmake -S . -B build "$@"
  cmake --build build --target "$target" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
  if ! build/convrun devices >/dev/null 2>&1; then
    echo "There is no OpenCL device, so convrun will use the CPU through PoCL." >&2
    install_packages pocl-opencl-icd
  fi
}
