// What the runtime knows of each kind of lock: its bytes, and how to take and
// release it.
#ifndef CKPT_RUNTIME_REGIONS_CORE_LOCK_KINDS_H
#define CKPT_RUNTIME_REGIONS_CORE_LOCK_KINDS_H

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <pthread.h>

namespace ckpt::rt {

enum class LockKind : uint8_t {
  Unknown, ///< Only a guard or a constructor has named this address.
  // These three are POSIX's locks.
  Mutex,
  ReadWrite,
  Spin,
  Condition,
  Semaphore,     ///< The counter of a std::counting_semaphore.
  Flag,          ///< An atomic byte that went from 0 to 1, or from 1 to 0.
  SharedPointer, ///< The word of an atomic<shared_ptr> that has its lock bit.
  StopCallback,  ///< It counts as held while it is registered.
  /// Any other atomic variable whose value was replaced, which may be a lock of
  /// the program's own. It counts as held while it is not zero.
  Word,
  /// A Flag or a Word that a team has changed, in an order that is not known.
  TeamWord,
};

enum LockMode : uint8_t { Exclusive, Shared };

constexpr size_t MaxLockSize =
    std::max({sizeof(pthread_mutex_t), sizeof(pthread_rwlock_t),
              sizeof(pthread_cond_t)});

/// A lock, and the way in which a thread holds it or wants to.
struct LockRef {
  LockKind kind;
  LockMode mode;
  void *address;
  uint8_t width = 0; ///< The size of a Word or a TeamWord.

  /// The number of bytes that locking changes behind the log's back.
  size_t size() const;

  /// Whether the present bytes and \p old are both states of this lock. They
  /// are not if the region built the lock over other data, or the reverse.
  bool wasAndIsLock(const char *old) const;

  void acquire() const;
  bool tryAcquire() const;
  void release() const;
};

} // namespace ckpt::rt

#endif
