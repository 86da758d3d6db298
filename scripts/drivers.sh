#!/usr/bin/env bash
# Runs the built program on other OpenCL drivers, and prints a line for each check on each.
#
#   scripts/drivers.sh [--selftest] [DRIVER...]
#
# Each is fetched into a folder of its own under CONVRUN_DRIVERS, or else build/drivers. The
# system's vendor folder is left as it is. intel_gpu and amd_gpu are only compilers.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

folder=${CONVRUN_DRIVERS:-$PWD/build/drivers}
build=${CONVRUN_BUILD:-build}

from_debian() { unpack_debian "$@" bash coreutils dash grep; }

from_conda_forge() {
  if ! command -v micromamba >/dev/null; then
    echo "$2 comes from conda-forge. Install micromamba first." >&2
    return 1
  fi
  micromamba create --quiet --yes --prefix "$1" --channel conda-forge "$2"
}

fetch() {
  local root=$folder/$1
  [[ ! -e $root/fetched ]] || return 0
  case $1 in
    pocl3) install_packages pocl-opencl-icd ;;
    pocl7) from_conda_forge "$root" pocl-cpu=7.1 ;;
    intel) from_conda_forge "$root" intel-opencl-rt ;;
    mesa22) from_debian "$root" bookworm mesa-opencl-icd ;;
    mesa25) from_debian "$root" trixie mesa-opencl-icd ;;
    mesa26) from_debian "$root" forky mesa-opencl-icd ;;
    intel_gpu)
      from_debian "$root" forky intel-opencl-icd intel-ocloc
      ln -sfr "$root"/usr/bin/ocloc-* "$root/usr/bin/ocloc"
      ;;
    amd_gpu) install_packages clang && install_libclc ;;
    *)
      echo "There is no driver $1. Use one of: ${all[*]}" >&2
      return 2
      ;;
  esac
  mkdir -p "$root"
  touch "$root/fetched"
}

# Runs a command with one driver alone.
with_driver() (
  local driver=$1 root=$folder/$1
  shift
  unset OCL_ICD_FILENAMES CONVRUN_DEVICE
  export CONVRUN_CACHE_DIR=$root/cache
  case $driver in
    pocl3) OCL_ICD_VENDORS=pocl.icd "$@" ;;
    pocl7) OCL_ICD_VENDORS=$root/etc/OpenCL/vendors "$@" ;;
    intel) OCL_ICD_VENDORS=$root/etc/OpenCL/vendors LD_LIBRARY_PATH=$root/lib "$@" ;;
    intel_gpu) with_usr_of "$root" "$@" ;;
    amd_gpu) "$@" ;;
    mesa*)
      export OCL_ICD_VENDORS=$root/etc/OpenCL/vendors/rusticl.icd RUSTICL_ENABLE=llvmpipe LP_CL=1
      with_usr_of "$root" "$@"
      ;;
  esac
)

failed=0
check() {
  local driver=$1 name=$2 log=$folder/$1/$2.log verdict=ok start=$SECONDS
  if ! with_driver "$driver" "${@:3}" >"$log" 2>&1; then
    verdict="FAILED, see $log"
    failed=1
    tail -n 30 "$log" >&2
  fi
  printf '%-9s %-9s %5d s  %s\n' "$driver" "$name" $((SECONDS - start)) "$verdict"
}

all=(pocl3 pocl7 intel mesa22 mesa25 mesa26 intel_gpu amd_gpu)
only_selftest=false
if [[ ${1:-} == --selftest ]]; then
  only_selftest=true
  shift
fi
(($# > 0)) || set -- "${all[@]}"

for driver in "$@"; do
  fetch "$driver"
  if [[ $driver == *_gpu ]]; then
    check "$driver" spills "$build/convrun_tests" "[$driver]"
    continue
  fi
  with_driver "$driver" "$build/convrun" devices 2>&1 | sed -n "2s/^ */$driver: /p"
  check "$driver" selftest "$build/convrun" selftest
  $only_selftest && continue
  check "$driver" goldens "$build/convrun" run test/goldens --strict
  check "$driver" variants "$build/convrun_tests" '[variants]'
done
exit "$failed"
