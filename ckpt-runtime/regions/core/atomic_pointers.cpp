#include "regions/core/atomic_pointers.h"

#include "regions/core/context.h"
#include "support/failure.h"

#include <sys/single_threaded.h>

namespace ckpt::rt {

/// The layout of std::_Sp_locker. Each key selects one lock of the pool.
struct Locker {
  uint8_t key, secondKey;
};

extern "C" [[gnu::weak]] void
lockPointer(Locker *, uintptr_t pointer) asm("_ZNSt10_Sp_lockerC1EPKv");
extern "C" [[gnu::weak]] void
unlockPointer(Locker *) asm("_ZNSt10_Sp_lockerD1Ev");

namespace {

constexpr unsigned PoolSize = 16;

/// The layout of std::shared_ptr.
struct SharedPointer {
  uintptr_t object, controlBlock;
};

struct Held {
  /// The pointer that the region is using, and its value when it was locked.
  const SharedPointer *pointer;
  SharedPointer value;
  /// A rollback holds the lockers whose bits are set in `keys`.
  Locker lockers[PoolSize];
  unsigned keys;
};

__thread Held held __attribute__((tls_model("initial-exec")));

/// What the innermost region did to a count of a new control block.
struct Owners {
  int own = 1;
  bool hasEnded = false;
};

[[noreturn]] void failToRestore(const char *why) {
  fail("cannot roll back: the region stored to a shared_ptr with "
       "std::atomic_store or the like, and another thread %s. Store to it "
       "after try_commit",
       why);
}

/// Calls \p visit on the innermost region's stores, newest first.
template <class Visitor> void forEachStore(Visitor visit) {
  const Array<Action> &actions = context().actions;
  for (size_t i = actions.size(); i != context().firstAction(); --i)
    if (actions[i - 1].kind == Action::AtomicStore)
      visit(actions[i - 1]);
}

/// The rollback frees the region's new objects, whatever their counts.
void checkOwners() {
  constexpr size_t StrongOffset = sizeof(void *);
  Context &current = context();
  AddressMap<Owners> owners;
  Array<uintptr_t> counts;
  forEachStore([&](Action &store) {
    uintptr_t block = store.arguments[2];
    const Action *made = block ? current.newBlocks.find(block) : nullptr;
    if (made && made >= current.actions.begin() + current.firstAction()) {
      for (size_t offset : {StrongOffset, StrongOffset + sizeof(int)})
        owners[counts.push(block + offset)] = {};
    } else if (made) {
      // The region that made the object must still ask who has seen it.
      store.survives = true;
      store.arguments[0] = 0;
    }
  });
  forEachRecord(current.log.innermostSegment(), __ckpt_log.cursor,
                [&](const Record &record) {
                  record.forEachSum([&](Range integer, uint64_t sum) {
                    if (Owners *found = owners.find(integer.begin)) {
                      found->own += int(sum);
                      found->hasEnded |= record.kind == Record::Added &&
                                         int(sum) == -1 &&
                                         load<int>(record.payload) == 1;
                    }
                  });
                });
  for (uintptr_t count : counts) {
    auto [own, hasEnded] = owners[count];
    // If the region's last release left owners, they may have freed the block.
    if ((own == 0 && !hasEnded) ||
        __atomic_load_n(reinterpret_cast<int *>(count), __ATOMIC_ACQUIRE) > own)
      failToRestore("took a reference to the new object");
  }
  owners.release();
  counts.release();
}

} // namespace

void lockAtomicPointers(Range dead) {
  // A pointer in a block that the region has freed has no records left.
  RangeSet restored;
  forEachRecord(context().log.innermostSegment(), __ckpt_log.cursor,
                [&](const Record &record) {
                  record.forEachRun([&](Range run, const char *) {
                    dead.forEachGap(run,
                                    [&](Range part) { restored.add(part); });
                  });
                });
  restored.seal();
  auto isRestored = [&](uintptr_t pointer) {
    return restored.overlaps({pointer, pointer + sizeof(SharedPointer)});
  };

  uintptr_t pointers[PoolSize] = {};
  forEachStore([&](const Action &store) {
    assert(store.lockKey < PoolSize && "libstdc++'s pool has grown");
    if (store.arguments[0] != 0)
      pointers[store.lockKey] = store.arguments[0];
  });
  // The library too takes the lower key first.
  for (unsigned key = 0; key != PoolSize; ++key)
    if (pointers[key] != 0) {
      lockPointer(&held.lockers[key], pointers[key]);
      held.keys |= 1U << key;
    }

  AddressMap<uintptr_t> replaced;
  forEachStore([&](const Action &store) {
    auto [pointer, before, after] = store.arguments;
    if (!isRestored(pointer))
      return;
    const uintptr_t *later = replaced.find(pointer);
    if (after !=
        (later ? *later
               : reinterpret_cast<SharedPointer *>(pointer)->controlBlock))
      failToRestore("has stored to it since");
    replaced[pointer] = before;
  });
  replaced.release();
  restored.release();
  checkOwners();
}

void unlockAtomicPointers() {
  for (; held.keys != 0; held.keys &= held.keys - 1)
    unlockPointer(&held.lockers[__builtin_ctz(held.keys)]);
}

} // namespace ckpt::rt

using namespace ckpt::rt;

extern "C" {

void __ckpt_pointer_locked(const SharedPointer *pointer) {
  if (__libc_single_threaded)
    return;
  held.pointer = pointer;
  held.value = *pointer;
}

void __ckpt_pointer_unlocking(const Locker *locker) {
  publishToTeam();
  const SharedPointer *pointer = std::exchange(held.pointer, nullptr);
  if (!pointer || (pointer->object == held.value.object &&
                   pointer->controlBlock == held.value.controlBlock))
    return;
  Action store = {
      Action::AtomicStore,
      nullptr,
      {asWord(pointer), held.value.controlBlock, pointer->controlBlock}};
  store.lockKey = locker->key;
  context().markGuarded();
  context().actions.push(store);
}
}
