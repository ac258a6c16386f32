#!/bin/bash
# What the benchmark scripts share.

# usage: race ROUNDS FIRST SECOND
# Runs the two functions in turn, and sets `first` and `second` to the shortest
# time of each, in microseconds.
race() {
  local round start
  first='' second=''
  for ((round = 0; round < $1; round++)); do
    start=${EPOCHREALTIME/[.,]/}
    "$2"
    first=$(least "$first" $((${EPOCHREALTIME/[.,]/} - start)))
    start=${EPOCHREALTIME/[.,]/}
    "$3"
    second=$(least "$second" $((${EPOCHREALTIME/[.,]/} - start)))
  done
}

least() { echo $((${1:-$2} < $2 ? ${1:-$2} : $2)); }

# usage: quotient A B
quotient() { LC_ALL=C awk "BEGIN { printf \"%.2f\", $1 / $2 }"; }
