// Notices that a region has handed work to another thread and waited for it. No
// rollback undoes that thread's half, so the first such rollback warns.
#ifndef CKPT_RUNTIME_REGIONS_CORE_HAND_OFFS_H
#define CKPT_RUNTIME_REGIONS_CORE_HAND_OFFS_H

#include "support/failure.h"

#include <algorithm>
#include <cstdint>

namespace ckpt::rt {

/// Numbers the signals that the regions of one context send, from one.
class HandOffs {
public:
  uint64_t signalsSoFar() const { return sent; }

  /// Noting a signal needs the innermost region to be guarded.
  void noteSignal(bool wakesThread) {
    ++sent;
    if (wakesThread)
      woke = sent;
  }
  void noteWait() { awaited = sent; }
  /// Returns the latest signal that woke a thread and that no wait has
  /// followed, or zero.
  uint64_t unanswered() const { return woke > awaited ? woke : 0; }
  /// If the other thread is quick, a loop around pthread_cond_wait never calls
  /// it. All that shows is that the region takes the mutex again.
  void noteRelock(uint64_t signal) { awaited = std::max(awaited, signal); }

  /// Takes the value of signalsSoFar() at the start of the region.
  void checkRollback(uint64_t signalsBefore) const {
    static Warning warning;
    if (awaited > signalsBefore)
      warning.once("a region handed work to another thread and waited for it. "
                   "Its rollback undoes only its own thread's writes. Have the "
                   "other thread join the region with ckpt_run_in, or hand the "
                   "work over after try_commit");
  }

private:
  uint64_t sent = 0;
  uint64_t woke = 0;    ///< The latest signal that a thread was waiting for.
  uint64_t awaited = 0; ///< The latest signal that a wait has followed.
};

} // namespace ckpt::rt

#endif
