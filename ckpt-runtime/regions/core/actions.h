// An action is a call that waits for the end of a region, such as a hook, a
// deferred free, or the release of a new block at a rollback.
#ifndef CKPT_RUNTIME_REGIONS_CORE_ACTIONS_H
#define CKPT_RUNTIME_REGIONS_CORE_ACTIONS_H

#include "regions/abi.h"
#include "support/range_set.h"

#include <array>

namespace ckpt::rt {

struct Action {
  enum Kind : uint8_t {
    Allocation, ///< A rollback frees this new block.
    Exception,  ///< A new block that the C++ library frees.
    Deferred,   ///< The commit makes this call.
    Release,    ///< The commit makes this call, which only frees a block.
    CommitHook,
    RollbackHook,
    /// See atomic_pointers.h. The arguments are the shared_ptr, and its
    /// control block before and after.
    AtomicStore,
    /// A rollback, an undo and a redo each call reverse(). The bytes of
    /// block(), if any, are that function's to restore, and not a history's.
    Reversible,
    Cancelled,
  };

  Action(Kind kind, abi::Callback function, std::array<uintptr_t, 3> arguments,
         size_t blockSize = 0)
      : kind(kind), survives(false), isPoisoned(false), isShared(false),
        pointerTag((arguments[0] - untagged(arguments[0])) >> abi::TagShift),
        function(function),
        arguments{untagged(arguments[0]), arguments[1], arguments[2]},
        blockSize(blockSize) {}

  Kind kind;
  /// Whether the coming rollback hands this action to the enclosing region.
  bool survives : 1;
  /// Whether AddressSanitizer has been told that a Release's block is freed.
  bool isPoisoned : 1;
  /// Whether the thread has published its records to a team since this action.
  bool isShared : 1;
  /// The tag that the first argument came with. See untagged().
  uint8_t pointerTag;
  /// Links the chains of NewBlocks. It is one more than the index of the
  /// next action in the chain, or zero at the end.
  uint32_t next = 0;
  abi::Callback function;
  /// For a block, the last argument is the stamp that UndoLog::noteNewBlock
  /// gave it.
  std::array<uintptr_t, 3> arguments;
  union {
    size_t blockSize;
    /// For a Release, the depth of the region whose commit lets it run early,
    /// or zero if it must wait for the outermost commit.
    size_t garbageLevel;
    /// For an AtomicStore, which of the library's locks guards the pointer.
    size_t lockKey;
  };

  bool isBlock() const { return kind == Allocation || kind == Exception; }
  bool waitsForCommit() const { return kind == Deferred || kind == Release; }
  void run() const {
    const uintptr_t tag = uintptr_t(pointerTag) << abi::TagShift;
    function(arguments[0] | (tag - untagged(tag)), arguments[1], arguments[2]);
  }
  void reverse() {
    reinterpret_cast<void (*)(Action &)>(
        reinterpret_cast<void (*)()>(function))(*this);
  }
  Range block() const { return {arguments[0], arguments[0] + blockSize}; }
};

/// Casts \p function to take three words. Every supported ABI passes those in
/// registers, so a function that takes fewer ignores the rest.
template <class Function> abi::Callback asCallback(Function *function) {
  return reinterpret_cast<abi::Callback>(
      reinterpret_cast<void (*)()>(function));
}

/// Adds a call that may use any block which the region has allocated so far.
void addCall(const Action &action);
/// Adds an Allocation or an Exception.
void addBlock(Action::Kind kind, Range block, abi::Callback release,
              uintptr_t extra);
/// Drops the actions from \p first on.
void dropActions(size_t first);

/// Whether the block of an Allocation has preserved bytes.
bool isPreserved(const Action &allocation);
/// Frees that block if it has none.
void freeUnlessPreserved(const Action &allocation);

/// Exempts the blocks of the innermost region, if a rollback hook may use them.
void exemptForHooks();
/// Exempts from the coming rollback whatever the innermost region's actions
/// still need.
void exemptForActions(uintptr_t liveStack);

/// These settle the references of a region that has ended, run its actions, and
/// then drop both.
void runCommitActions();
void runRollbackActions(size_t first, size_t firstReference);

} // namespace ckpt::rt

#endif
