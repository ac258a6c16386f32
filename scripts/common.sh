#!/bin/bash
# Each script reads this first. It answers --help with the script's opening
# comment and --version with the project's, and defines `root` and `misuse`.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
script_name=$(basename "$0")
script_help=$(sed -n '1d; /^#/!q; s/^# \?//p' "$0")

# usage: misuse CAUSE
misuse() {
  printf '%s: error: %s\n%s\n' "$script_name" "$1" "${script_help%%$'\n'*}" >&2
  exit 2
}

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
