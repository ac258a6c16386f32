// The arrays to sort: non-negative keys, the same in every run.
#ifndef SORTING_BENCH_INPUT_H
#define SORTING_BENCH_INPUT_H

#include <stdbool.h>

// Fills `input` in the order that `kind` names, and `sorted` with the same keys
// in ascending order. Returns false if there is no such kind.
bool make_input(const char *kind, int n, int *input, int *sorted);

#endif // SORTING_BENCH_INPUT_H
