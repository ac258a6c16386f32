#!/bin/bash
# Each script reads this first. It answers --help with the script's opening
# comment and --version with the project's, and defines what they share.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
script_name=$(basename "$0")
script_help=$(sed -n '1d; /^#/!q; s/^# \?//p' "$0")

# usage: misuse CAUSE
misuse() {
  printf '%s: error: %s\n%s\n' "$script_name" "$1" "${script_help%%$'\n'*}" >&2
  exit 2
}

# usage: fail CAUSE
fail() {
  echo "$script_name: error: $1" >&2
  exit 1
}

# usage: clang_behind PREFIX
# Prints the path of the Clang that the drivers of that build or installation run.
clang_behind() { "$1/bin/ckpt-cc" -print-prog-name=clang; }

is_debian() { command -v apt-get >/dev/null && grep -qx ID=debian /etc/os-release; }

# Prints the LLVM to build with: 22 on Debian, and elsewhere the newest that is on PATH.
llvm_version() {
  local version
  is_debian || for version in 22 21 20 19; do
    command -v "clang++-$version" >/dev/null && echo "$version" && return
  done
  echo 22
}

# usage: conda_environment NAME PACKAGE...
# Installs those packages of conda-forge in build/conda/NAME, unless it is there, and prints its path.
conda_environment() {
  local path=$root/build/conda/$1
  [[ -d $path/conda-meta ]] || {
    command -v micromamba >/dev/null || fail "this needs micromamba, to install ${*:2}"
    micromamba create -qy -p "$path" -c conda-forge "${@:2}" >&2 || exit
  }
  echo "$path"
}

# usage: run_lit TREE ARGUMENT...
run_lit() { "$(sed -n 's/^CKPT_LIT:[A-Z]*=//p' "$1/CMakeCache.txt")" -v "${@:2}"; }

case ${1-} in
-h | --help)
  echo "$script_help"
  exit 0
  ;;
--version)
  echo "$script_name (ckpt) $(sed -n 's/^project(ckpt VERSION \([0-9.]*\).*/\1/p' "$root/CMakeLists.txt")"
  exit 0
  ;;
esac

# usage: configure FOLDER C_COMPILER CXX_COMPILER [CMAKE_ARGUMENT...]
# Only a new tree is told its compilers. If PATH has since found them elsewhere,
# CMake would empty its cache and lose the other arguments.
configure() {
  local compilers=(-DCMAKE_C_COMPILER="$2" -DCMAKE_CXX_COMPILER="$3")
  [[ ! -f $1/CMakeCache.txt ]] || compilers=()
  cmake -S "$root" -B "$1" -G Ninja --log-level=NOTICE "${compilers[@]}" "${@:4}"
}
