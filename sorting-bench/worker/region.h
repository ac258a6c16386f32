// The two markers that the sorts use, for each way of rolling back.
//
// A region is a retry loop. With ckpt it is, in effect,
//
//   do { start_ckpt(); ... } while (!try_commit(ok));
//
// `ok` depends on a volatile flag, so no compiler can tell that a timed run
// always commits, and the code that is timed is the code that is checked.
#ifndef SORTING_BENCH_REGION_H
#define SORTING_BENCH_REGION_H

#include "probe.h"

#define BEGIN_ATTEMPT()                                                        \
  do {                                                                         \
    if (probe_active)                                                          \
      probe_enter();

#if defined(REGIONS_CKPT)

#include <ckpt/ckpt.h>

CKPT_UNTRACKED static bool untracked_verdict(void) { return probe_verdict(); }

#define OPEN_REGION() BEGIN_ATTEMPT() start_ckpt()
#define CLOSE_REGION()                                                         \
  }                                                                            \
  while (!try_commit(!probe_active || untracked_verdict()))

#elif defined(REGIONS_GCC_TM)

__attribute__((transaction_pure, noinline)) static bool pure_verdict(void) {
  return !probe_active || probe_verdict();
}

#define OPEN_REGION() BEGIN_ATTEMPT() __transaction_atomic {
#define CLOSE_REGION()                                                         \
  if (!pure_verdict())                                                         \
    __transaction_cancel;                                                      \
  }                                                                            \
  }                                                                            \
  while (probe_rejected)

#elif defined(REGIONS_PEER)

#include "peer.h"

#define OPEN_REGION() BEGIN_ATTEMPT() peer_start()
#define CLOSE_REGION()                                                         \
  }                                                                            \
  while (!peer_try_commit(!probe_active || probe_verdict()))

#else // The plain sort.

#define OPEN_REGION() (void)0
#define CLOSE_REGION() (void)0

#endif

// With one region for the whole sort, entry.c opens it and the markers vanish.
#ifdef WHOLE_SORT
#define BEGIN_REGION() (void)0
#define END_REGION() (void)0
#else
#define BEGIN_REGION() OPEN_REGION()
#define END_REGION() CLOSE_REGION()
#endif

#endif // SORTING_BENCH_REGION_H
