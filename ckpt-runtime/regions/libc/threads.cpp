// The entry points that report locking, signalling and waiting: from
// threads.effects, from the marks in C++ code, and from atomic variables.

#include "regions/core/context.h"

#include <cassert>
#include <cerrno>
#include <cstdio>
#include <sys/single_threaded.h>

using namespace ckpt;
using namespace ckpt::rt;

extern "C" size_t __ckpt_keep_position(FILE *stream);

/// Returns the context, once the innermost region will end through the runtime.
static Context &guarded() {
  context().markGuarded();
  return context();
}

static Locks &locks() { return context().locks; }

[[gnu::noinline]] static void noteLockedAfterSignal(LockRef lock) {
  locks().noteLockAfterSignal(lock.address, context().handOffs.unanswered());
  locks().noteHeld(lock, 1);
}

[[gnu::always_inline]] static inline void noteLocked(int error, LockRef lock) {
  // A robust mutex is locked even if its last owner died.
  if (error != 0 && error != EOWNERDEAD)
    return;
  if (context().handOffs.unanswered() != 0)
    return noteLockedAfterSignal(lock);
  locks().noteHeld(lock, 1);
}

static void noteSignal(bool wakesThread) {
  publishToTeam();
  if (!__libc_single_threaded)
    guarded().handOffs.noteSignal(wakesThread);
}

/// These are ordinary memory until the program starts a thread.
static void noteSharedEvent(abi::LockEvent event, void *address,
                            int64_t value) {
  publishToTeam();
  Context &current = guarded();
  auto noteHeld = [&](LockKind kind, int64_t count) {
    current.locks.noteHeld({kind, Exclusive, address}, count);
  };
  switch (event) {
  case abi::LockEvent::Acquired:
    noteHeld(LockKind::Semaphore, value);
    return current.handOffs.noteWait();
  case abi::LockEvent::Released:
    noteHeld(LockKind::Semaphore, -value);
    // To give back a permit that the region took is only to unlock.
    if (current.locks.hasGivenAway(address))
      noteSignal(false);
    return;
  case abi::LockEvent::Registered:
    if (value != 0)
      return noteHeld(LockKind::StopCallback, 1);
    // The callback has run instead, untracked.
    [[fallthrough]];
  case abi::LockEvent::RanCallbacks:
    noteSignal(false);
    return current.handOffs.noteWait();
  case abi::LockEvent::Unregistered:
    return noteHeld(LockKind::StopCallback, -1);
  default:
    assert(event == abi::LockEvent::Swaps && "the caller handles the others");
    uintptr_t old = load<uintptr_t>(address) & ~uintptr_t(1);
    current.log.recordReplaced(Range::of(address, sizeof old), old);
    return noteHeld(LockKind::SharedPointer, value - old);
  }
}

extern "C" {

void __ckpt_mutex_locked(int error, void *mutex) {
  noteLocked(error, {LockKind::Mutex, Exclusive, mutex});
}

void __ckpt_read_locked(int error, void *lock) {
  noteLocked(error, {LockKind::ReadWrite, Shared, lock});
}

void __ckpt_write_locked(int error, void *lock) {
  noteLocked(error, {LockKind::ReadWrite, Exclusive, lock});
}

void __ckpt_spin_locked(int error, void *lock) {
  noteLocked(error, {LockKind::Spin, Exclusive, lock});
}

void __ckpt_mutex_unlocked(int error, void *mutex) {
  if (error == 0)
    locks().noteHeld({LockKind::Mutex, Exclusive, mutex}, -1);
}

void __ckpt_before_rwlock_unlock(pthread_rwlock_t *lock) {
  LockMode mode = lock->__data.__cur_writer != 0 ? Exclusive : Shared;
  locks().noteHeld({LockKind::ReadWrite, mode, lock}, -1);
}

void __ckpt_before_spin_unlock(void *lock) {
  locks().noteHeld({LockKind::Spin, Exclusive, lock}, -1);
}

void __ckpt_lock_remade(void *lock) { locks().noteRemade(lock); }

void __ckpt_before_wait(void *condition, void *mutex) {
  publishToTeam();
  locks().noteHeld({LockKind::Condition, Exclusive, condition}, 0);
  if (mutex)
    locks().noteHeld({LockKind::Mutex, Exclusive, mutex}, 0);
  context().handOffs.noteWait();
}

void __ckpt_before_signal(pthread_cond_t *condition) {
  // glibc counts the waiters above three flags. With none, it changes nothing.
  bool hasWaiter =
      __atomic_load_n(&condition->__data.__wrefs, __ATOMIC_RELAXED) >> 3;
  if (hasWaiter)
    locks().noteHeld({LockKind::Condition, Exclusive, condition}, 0);
  noteSignal(hasWaiter);
}

void __ckpt_lock_event(abi::LockEvent event, void *address, int64_t value) {
  switch (event) {
  case abi::LockEvent::GuardCall:
    return value == 0 ? locks().noteGuardCall(address)
                      : locks().noteGuardChanged(Range::of(address, value));
  case abi::LockEvent::Owned:
  case abi::LockEvent::OwnedShared:
    if (address)
      locks().noteOwned(
          address, event == abi::LockEvent::Owned ? Exclusive : Shared, value);
    return;
  case abi::LockEvent::Remade:
    return __ckpt_lock_remade(address);
  case abi::LockEvent::Signals:
    return noteSignal(false);
  case abi::LockEvent::Waits:
    return context().handOffs.noteWait();
  case abi::LockEvent::Reads:
    __ckpt_keep_position(address ? static_cast<FILE *>(address) : stdin);
    return;
  default:
    if (!__libc_single_threaded)
      noteSharedEvent(event, address, value);
  }
}

// Replaying the two halves of a spin lock's critical section would unlock it
// under another thread. As additions they cancel, and Locks skips them.
void __ckpt_atomic_replaced(void *address, size_t size, uint64_t old,
                            uint64_t value) {
  Range bytes = Range::of(address, size);
  if (size == 0 || old == value)
    return;
  const bool isInTeam = context().member.team;
  const bool isFlag = size == 1 && (old | value) <= 1;
  if (__libc_single_threaded || (size == 1 && !isFlag && !isInTeam))
    return context().log.recordReplaced(bytes, old);
  // A team's threads often add to the same numbers, which are no locks.
  if (!isInTeam || old == 0 || value == 0)
    locks().noteHeld({isFlag ? LockKind::Flag : LockKind::Word, Exclusive,
                      address, uint8_t(size)},
                     int(old == 0) - int(value == 0));
  context().log.recordAdded(bytes, old, value - old);
}
}
