// What the worker asks of the rollback mechanism that it is linked with.
#ifndef SORTING_BENCH_MECHANISM_H
#define SORTING_BENCH_MECHANISM_H

#include <stdbool.h>
#include <stddef.h>

// Whether a rollback should restore the scratch space as well as the array.
extern const bool mechanism_covers_scratch;

// Called once, before any region. The array has its pages to itself.
void mechanism_attach(int *array, size_t bytes);

// The most backup data held at once, or -1 if the mechanism does not say here.
long mechanism_peak_log_bytes(void);

#endif // SORTING_BENCH_MECHANISM_H
