#include "regions/core/lock_kinds.h"

#include "regions/log/record.h"
#include "support/futex.h"

#include <cassert>
#include <cstring>
#include <sched.h>
#include <sys/single_threaded.h>

namespace ckpt::rt {

/// Linux gives no thread a larger number.
constexpr unsigned MaxThreadId = 1 << 22;

/// Whether \p mutex is a state that glibc can leave a mutex in. Between two of
/// its instructions, a locked mutex has no owner, if \p mayBeChanging.
static bool isState(const pthread_mutex_t &mutex, bool mayBeChanging) {
  // A robust or priority-inheriting mutex has its owner in the futex too.
  constexpr int Robust = 16, InheritsPriority = 32;
  const auto &state = mutex.__data;
  if (state.__kind & (Robust | InheritsPriority))
    return true;
  bool isRecursive = (state.__kind & 3) == PTHREAD_MUTEX_RECURSIVE;
  if ((state.__count != 0 && !isRecursive) || state.__list.__prev ||
      state.__list.__next || unsigned(state.__owner) > MaxThreadId)
    return false;
  if (state.__lock == 0)
    return state.__owner == 0;
  return unsigned(state.__lock) <= 2 && (state.__owner != 0 || mayBeChanging);
}

static bool isState(const pthread_rwlock_t &lock) {
  const auto &state = lock.__data;
  return state.__readers / 8 <= MaxThreadId && state.__writers <= MaxThreadId &&
         state.__wrphase_futex <= 3 && state.__writers_futex <= 3 &&
         state.__pad3 == 0 && state.__pad4 == 0 && state.__pad2 == 0;
}

size_t LockRef::size() const {
  switch (kind) {
  case LockKind::Mutex:
    return sizeof(pthread_mutex_t);
  case LockKind::ReadWrite:
    return sizeof(pthread_rwlock_t);
  case LockKind::Condition:
    return sizeof(pthread_cond_t);
  case LockKind::Spin:
    return sizeof(pthread_spinlock_t);
  case LockKind::Flag:
    return 1;
  case LockKind::SharedPointer:
    return sizeof(uintptr_t);
  case LockKind::Word:
  case LockKind::TeamWord:
    return width;
  default:
    return 0;
  }
}

bool LockRef::wasAndIsLock(const char *old) const {
  // Only these two kinds are commonly made by assigning an initialiser.
  if (kind == LockKind::Mutex) {
    auto was = load<pthread_mutex_t>(old), is = load<pthread_mutex_t>(address);
    return was.__data.__kind == is.__data.__kind && isState(was, false) &&
           isState(is, !__libc_single_threaded);
  }
  if (kind == LockKind::ReadWrite) {
    auto was = load<pthread_rwlock_t>(old);
    auto is = load<pthread_rwlock_t>(address);
    return was.__data.__flags == is.__data.__flags &&
           was.__data.__shared == is.__data.__shared && isState(was) &&
           isState(is);
  }
  return true;
}

bool LockRef::tryAcquire() const {
  switch (kind) {
  case LockKind::Mutex:
    return pthread_mutex_trylock(static_cast<pthread_mutex_t *>(address)) == 0;
  case LockKind::ReadWrite:
    return (mode == Shared ? pthread_rwlock_tryrdlock
                           : pthread_rwlock_trywrlock)(
               static_cast<pthread_rwlock_t *>(address)) == 0;
  case LockKind::Spin:
    return pthread_spin_trylock(static_cast<pthread_spinlock_t *>(address)) ==
           0;
  case LockKind::Semaphore: {
    auto *counter = static_cast<int *>(address);
    for (int count = __atomic_load_n(counter, __ATOMIC_RELAXED); count > 0;)
      if (__atomic_compare_exchange_n(counter, &count, count - 1, true,
                                      __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return true;
    return false;
  }
  default:
    assert(kind == LockKind::Flag && "no guard can hold any other kind");
    return !__atomic_test_and_set(address, __ATOMIC_ACQUIRE);
  }
}

void LockRef::acquire() const {
  if (kind == LockKind::Mutex)
    pthread_mutex_lock(static_cast<pthread_mutex_t *>(address));
  else if (kind == LockKind::ReadWrite)
    (mode == Shared ? pthread_rwlock_rdlock : pthread_rwlock_wrlock)(
        static_cast<pthread_rwlock_t *>(address));
  else
    while (!tryAcquire())
      sched_yield();
}

void LockRef::release() const {
  switch (kind) {
  case LockKind::Mutex:
    return void(pthread_mutex_unlock(static_cast<pthread_mutex_t *>(address)));
  case LockKind::ReadWrite:
    return void(
        pthread_rwlock_unlock(static_cast<pthread_rwlock_t *>(address)));
  case LockKind::Spin:
    return void(
        pthread_spin_unlock(static_cast<pthread_spinlock_t *>(address)));
  case LockKind::Semaphore:
    __atomic_fetch_add(static_cast<int *>(address), 1, __ATOMIC_RELEASE);
    return wakeWaiters(address);
  default:
    assert(kind == LockKind::Flag && "no guard can hold any other kind");
    return __atomic_clear(address, __ATOMIC_RELEASE);
  }
}

} // namespace ckpt::rt
