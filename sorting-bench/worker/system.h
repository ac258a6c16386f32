// What a worker needs from the operating system. Failures end the program.
#ifndef SORTING_BENCH_SYSTEM_H
#define SORTING_BENCH_SYSTEM_H

#include <stddef.h>

// Prints `what` with the reason in errno, and exits.
_Noreturn void die(const char *what);

double now_seconds(void);

size_t page_size(void);
size_t round_up_to_pages(size_t bytes);

// Page-aligned, already resident, and kept until the program ends.
void *allocate_pages(size_t bytes);

// Exits with a status from protocol.h once either limit is passed.
void enforce_limits(double seconds, long resident_mib);

#endif // SORTING_BENCH_SYSTEM_H
