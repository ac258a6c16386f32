// The state of one thread's open regions.
#ifndef CKPT_RUNTIME_REGIONS_CORE_CONTEXT_H
#define CKPT_RUNTIME_REGIONS_CORE_CONTEXT_H

#include "regions/core/hand_offs.h"
#include "regions/core/intrusive_counts.h"
#include "regions/core/locks.h"
#include "regions/core/new_blocks.h"
#include "regions/core/preserved_locals.h"
#include "regions/core/references.h"
#include "regions/core/unknown_code.h"
#include "regions/log/restore.h"
#include "regions/log/undo_log.h"

#include <atomic>
#include <csetjmp>
#include <utility>

namespace ckpt::rt {

/// Holds the enclosing region's state while a nested region is open.
struct Level {
  size_t firstAction;
  size_t firstReference;
  UnknownCode outerUnknown;
  NewBlocks::Nested blocks;
  Locks::Start locks;
  uint64_t signalsBefore;
};

/// The steps by which exceptions outlive a rollback: see language/rescue.h.
/// They are called through pointers, so that only a program that throws links
/// them.
struct RescueSteps {
  /// The argument is the lowest address of the frames that outlast the
  /// rollback.
  void (*beforeRestore)(uintptr_t liveStack);
  void (*afterRestore)();
  void (*afterNestedRollback)();
  void (*release)(Pages &state);
};

/// The state of the trial of a destructor: see language/trial.h.
struct TrialState {
  jmp_buf stop;
  size_t skippedEffects = 0;

  // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp,cert-err52-cpp)
  [[noreturn]] void abandon() { _longjmp(stop, 1); }
};

/// What a thread does for the team that it is in: see team/team.h. These too
/// are called through pointers, so that only a program with teams links them.
struct TeamSteps {
  void (*publish)();
  /// Cancels the published records of \p block, which is about to be freed.
  void (*forget)(Range block);
  /// Whether another thread's waiting call may use any block that it has seen.
  bool (*pinsBlocks)();
  bool (*hasRunUnknownCode)();
  /// Drops the segment of a nested region that has been rolled back.
  void (*dropSegment)();
  /// Ends the team, and resumes the region that it shares.
  void (*close)();
};

class Team;

/// A context in a team stands for one thread's part of a shared region.
struct Membership {
  const TeamSteps *steps = nullptr;
  Team *team = nullptr;
  /// Whether the shared region is this thread's.
  bool isOwner = false;
  /// Whether all threads of the innermost OpenMP construct are in the team.
  bool isInConstruct = false;
};

/// An outermost region and those nested in it.
struct Context {
  UndoLog log;
  /// Most nested regions never need a level: see markBusy().
  Array<Level> levels;
  Array<Action> actions;
  NewBlocks newBlocks;
  References references;
  IntrusiveCounts intrusiveCounts;
  Locks locks;
  HandOffs handOffs;
  /// This is the first unknown code that the innermost region ran.
  UnknownCode unknown;
  /// The coming rollback leaves these bytes alone.
  RangeSet exempt;
  /// A region has ended, and its actions are running.
  bool isEnding = false;
  /// If this context was opened to initialise a static variable, this is that
  /// variable's guard.
  const void *staticGuard = nullptr;
  /// No action before this index is a waiting munmap.
  size_t firstUnmap = 0;

  /// For a few files, one more than the index of the action that restores its
  /// position. An entry may be out of date.
  uint32_t positionActions[8] = {};
  /// The region is a step of a history.
  bool isStep = false;
  Membership member;
  /// Tracked code is making a longjmp with this buffer, from this stack
  /// pointer.
  const void *jumpBuffer = nullptr;
  uintptr_t jumpStack = 0;

  /// Whoever adds an Action::Exception sets this first.
  const RescueSteps *rescue = nullptr;
  Pages rescuePages;
  TrialState *trial = nullptr;

  /// Makes the innermost region end through the runtime (abi::Busy), and gives
  /// it a Level. This must precede any change to `actions` or `unknown`.
  void markBusy() {
    if (__builtin_expect(!hasState(abi::Busy) || levels.size() < log.nesting(),
                         false))
      addLevels();
  }
  /// Does as markBusy, and also keeps inlined code from replaying records
  /// (abi::Guarded), because the rollback must skip some bytes or must fail.
  void markGuarded() {
    markBusy();
    __ckpt_log.state |= abi::Guarded;
  }
  [[gnu::noinline]] void addLevels() {
    log.markBusy();
    while (levels.size() < log.nesting())
      levels.push({actions.size(), references.size(),
                   std::exchange(unknown, {}), newBlocks.enter(), locks.enter(),
                   handOffs.signalsSoFar()});
  }

  /// The exceptions of a destructor on trial die with it.
  bool rescuesExceptions() const { return rescue && !trial; }

  size_t firstAction() const {
    if (levels.size() < log.nesting())
      return actions.size();
    return levels.empty() ? 0 : levels.back().firstAction;
  }

  // These need the innermost region to be busy.
  Locks::Start lockStart() const {
    return levels.empty() ? Locks::Start() : levels.back().locks;
  }
  uint64_t signalsBefore() const {
    return levels.empty() ? 0 : levels.back().signalsBefore;
  }
  size_t firstReference() const {
    return levels.empty() ? 0 : levels.back().firstReference;
  }

  void release() {
    log.release();
    levels.release();
    actions.release();
    newBlocks.release();
    locks.release();
    exempt.release();
    references.release();
    intrusiveCounts.release();
    if (rescue)
      rescue->release(rescuePages);
    rescuePages.release();
  }
};

/// Code that is not tracked, such as a hook or a signal handler, may open a
/// region while another is open. The two have nothing to do with each other, so
/// the first one's context is set aside meanwhile.
struct SetAside {
  abi::Log words;
  Context context;
};

struct Thread {
  Context context;
  /// The first `setAsideCount` are waiting, and the rest are spares.
  Array<SetAside> setAside;
  size_t setAsideCount = 0;
  PreservedLocals preservedLocals;
  /// These bound all preserved bytes, if `preservedVersionSeen` is up to date.
  Hulls preserved;
  uint64_t preservedVersionSeen = 0;
  /// Whether each region is counted or verified.
  bool isObserved = false;
  /// The memory in which this object lies.
  Pages home;
};

/// Only a pointer is thread-local. Inlined code needs the static model of TLS,
/// and glibc has little room for that in the libraries that dlopen loads.
extern __thread Thread *currentThread
    __attribute__((tls_model("initial-exec")));

/// Makes the state of this thread, which is released when the thread ends.
[[gnu::cold]] Thread &makeThread();

inline Thread &thisThread() {
  return currentThread ? *currentThread : makeThread();
}

inline Context &context() { return thisThread().context; }

inline bool isContextTaken() { return hasState(abi::Open); }
inline bool isRegionOpen() { return isContextTaken() && !context().isEnding; }

/// Returns a number that grows with each region that opens, in any of the
/// thread's contexts.
inline uint32_t openRegions() {
  return isContextTaken()
             ? 1 + context().log.nesting() + (thisThread().setAsideCount << 24)
             : 0;
}

void openOutermost(uintptr_t stack);

/// Sets the current context aside, and opens an outermost region in another.
void openInNewContext(uintptr_t stack);
void resumeContext();
/// Closes its team, and aborts unless an outermost region is the innermost one.
void prepareToEndOutermost();
/// Ends an outermost region whose actions have been run or taken away.
void endOutermost();

/// Call this before another thread can learn of the region's writes so far.
inline void publishToTeam() {
  if (hasState(abi::Observed) && context().member.team)
    context().member.steps->publish();
}

/// Whether the innermost region is a thread's part of a shared one.
inline bool isSharedRegion() {
  return context().member.team && context().log.nesting() == 0;
}

/// Resumes the innermost region, if this thread has shared it with a team.
inline void closeTeam() {
  while (isSharedRegion() && context().member.isOwner)
    context().member.steps->close();
}

/// This is null unless ckpt_preserve has been given some range.
extern std::atomic<const AroundPreserved *> aroundPreserved;
/// A trial leaves nothing behind, so nothing is preserved from its rollback.
inline const AroundPreserved *preservedRanges() {
  const AroundPreserved *around = aroundPreserved;
  return around && currentThread && context().trial ? nullptr : around;
}

/// Lets the runtime find the clone of a function that it is given.
void addTakenClones();

template <class Function> Function *cloneOf(Function *function) {
  return reinterpret_cast<Function *>(
      __ckpt_clone(reinterpret_cast<void *>(function)));
}

inline void noteUnknown(UnknownCode code) {
  if (!isRegionOpen())
    return;
  if (TrialState *trial = context().trial)
    trial->abandon();
  context().markGuarded();
  if (!context().unknown)
    context().unknown = code;
}

/// A function may use this much below its stack pointer.
constexpr uintptr_t RedZone = 128;

/// The stack pointer of the function that called the current one. For AArch64,
/// Clang's __builtin_dwarf_cfa gives the frame pointer, which is lower.
#if __has_builtin(__builtin_sponentry)
#define CKPT_CALLER_FRAME __builtin_sponentry()
#else
#define CKPT_CALLER_FRAME __builtin_dwarf_cfa()
#endif
#define CKPT_CALLER_STACK reinterpret_cast<uintptr_t>(CKPT_CALLER_FRAME)

/// Returns the frames below \p liveStack, which have returned but may have
/// backups.
inline Range deadStack(uintptr_t liveStack) {
  return {std::min(__ckpt_log.lowestStack, liveStack) - RedZone, liveStack};
}

inline void noteFrame(uintptr_t stack) {
  __ckpt_log.lowestStack = std::min(__ckpt_log.lowestStack, stack);
}

} // namespace ckpt::rt

#endif
