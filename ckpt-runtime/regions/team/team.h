// A team is the threads that work in one region.
//
// While a region is shared, its context belongs to the team, and each thread
// works in a context of its own: the region's owner too. A thread *publishes*
// its records, by moving them to the region's log, before each operation that
// may let another thread see its writes. In a program with no data race, one
// write to a byte then follows another only if its record does, so the usual
// replay is right. Atomic writes have no such order, and are recorded as
// additions, which commute.
//
// A thread keeps its blocks, references and notes of locks until it leaves. The
// owner gives them all to the region when it closes the team.
#ifndef CKPT_RUNTIME_REGIONS_TEAM_TEAM_H
#define CKPT_RUNTIME_REGIONS_TEAM_TEAM_H

#include "regions/core/context.h"

#include <ckpt/ckpt.h>

namespace ckpt::rt {

/// Teams are reused and never freed, so a stale ckpt_region is safe to test.
class Team {
public:
  /// Returns the team of the innermost region, and opens one if it has none.
  static Team &share();
  static Team &current() { return *context().member.team; }
  ckpt_region handle() { return {this, serial}; }

  /// Calls work(argument) as part of \p region, and returns true. Returns false
  /// if the region has ended. \p work is the runtime's, so it is not cloned.
  static bool run(ckpt_region region, void (*work)(void *), void *argument);

  /// Waits for the other threads to leave, and resumes the region.
  void close();

  /// Cancels the published records of \p block, which is about to be freed.
  void forget(Range block);

  /// The tasks that have been made and have not ended. The region cannot roll
  /// back if there are any as the team closes.
  std::atomic<ptrdiff_t> pendingTasks{0};

  /// Gives the size of the variable of a task reduction.
  void noteReduction(Range variable);
  /// Says that \p copy is a private copy of that variable, or of another copy.
  /// Returns false if \p variable is not known.
  bool notePrivateCopy(uintptr_t copy, uintptr_t variable);

private:
  class Access;
  static const TeamSteps Steps;

  void enter(bool isOwner);
  void leave();
  static void publish(Context &member);
  bool hasNews(const Context &member) const;
  /// Publishes, and calls \p next on the region's log under the same lock.
  template <class Next> void publishAnd(Context &member, Next next);
  void takeCalls(Context &member);
  static bool backUpDirectly(Range range, bool isWritten);
  void noteClearedCounts(Range run, const char *old);
  static void dropSegment();
  void giveToRegion();

  /// Guards all that follows, apart from the atomics.
  pthread_mutex_t mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
  /// Threads hold this for reading while they copy long ranges into the log.
  pthread_rwlock_t copying = PTHREAD_RWLOCK_INITIALIZER;
  pthread_cond_t isEmpty = PTHREAD_COND_INITIALIZER;

  SetAside region = {};
  const Thread *owner = nullptr;
  /// This changes when the team closes.
  uint64_t serial = 0;
  size_t guests = 0; ///< The threads in run().
  std::atomic<bool> pinsBlocks{false}, hasRunUnknownCode{false};

  // What the threads have handed in.
  Array<Action> calls, releases;
  Array<References::Entry> references;
  Array<LockRef> locks;
  Array<uintptr_t> counts;
  AddressMap<size_t> reductionSizes;
  Array<Range> privateCopies, clearedCounts;

  Team *nextSpare = nullptr;
};

} // namespace ckpt::rt

#endif
