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

install_libclc() { install_packages "libclc-$(clang -dumpversion | cut -d . -f 1)"; }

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

# Takes a folder, a Debian release and packages. It unpacks them there, with all that they need.
unpack_debian() {
  local root=$1 release=$2 state=$1/apt mirror name archive
  shift 2
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  if [[ -z $mirror ]]; then
    echo "apt knows no Debian mirror. On Debian, run apt-get update first." >&2
    return 1
  fi
  mkdir -p "$state"/{lists,archives}/partial "$root"/usr/{bin,lib,lib64,sbin}
  for name in bin lib lib64 sbin; do ln -sfn "usr/$name" "$root/$name"; done
  touch "$state/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $release main" \
    >"$state/sources.list"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$state/lists" -o "Dir::State::Status=$state/status"
    -o "Dir::Cache=$state" -o Acquire::Languages=none -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" install --download-only --no-install-recommends -y "$@"
  for archive in "$state"/archives/*.deb; do
    dpkg --fsys-tarfile "$archive" | tar -x --keep-directory-symlink -C "$root"
  done
  rm -r "$state"
}

# Runs a command that sees such a folder's /usr as the system's. No other process does.
with_usr_of() {
  # shellcheck disable=SC2016
  unshare --map-root-user --mount bash -c 'mount --bind "$0/usr" /usr && exec "$@"' "$@"
}
