// Makes chosen regions fail once, checks their rollback against a snapshot,
// and times it.
#ifndef SORTING_BENCH_PROBE_H
#define SORTING_BENCH_PROBE_H

#include <stdbool.h>
#include <stddef.h>

struct probe_report {
  long regions;
  long rollbacks;
  long rollbacks_with_writes; // the rejected attempt had changed something
  long unrestored_elements;
  double rollback_seconds; // all rollbacks together
};

// False in a timed run, which then calls nothing here.
extern volatile bool probe_active;
// True from a failed verdict until the next attempt starts.
extern bool probe_rejected;

// Watches `count` elements and rejects one region in every `stride`, or none
// if `stride` is 0.
void probe_start(int *watched, size_t count, long stride);
struct probe_report probe_stop(void);

// Called before each attempt at a region, and at its end.
__attribute__((cold)) void probe_enter(void);
bool probe_verdict(void);

#endif // SORTING_BENCH_PROBE_H
