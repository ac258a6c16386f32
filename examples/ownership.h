// Regions give a thread recovery, but no isolation. Ownership adds that: a
// thread claims each object before it touches it, and keeps its claims until
// after its try_commit.
#ifndef CKPT_EXAMPLES_OWNERSHIP_H
#define CKPT_EXAMPLES_OWNERSHIP_H

#include <ckpt/ckpt.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

class Claims;

template <class T> struct Owned {
  std::atomic<const Claims *> owner = nullptr;
  T value = {};
};

/// Declare this before the region. A rollback must leave the claims standing
/// until memory is restored, so taking them is untracked.
class Claims {
public:
  Claims() = default;
  Claims(const Claims &) = delete;
  Claims &operator=(const Claims &) = delete;
  ~Claims() {
    for (std::atomic<const Claims *> *owner : held)
      *owner = nullptr;
  }

  /// Returns null if another thread has the object.
  template <class T> CKPT_UNTRACKED T *claim(Owned<T> &object) {
    const Claims *owner = nullptr;
    if (object.owner.compare_exchange_strong(owner, this))
      held.push_back(&object.owner);
    else if (owner != this)
      return nullptr;
    return &object.value;
  }

private:
  std::vector<std::atomic<const Claims *> *> held;
};

/// Lets the other threads run, even on one busy core.
CKPT_UNTRACKED inline void nap(int microseconds = 20) {
  std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
}

/// Calls work(i) for each i below `count`. Threads take them in order.
template <class Work> void inParallel(int count, Work work) {
  std::atomic<int> next = 0;
  std::vector<std::thread> threads(4);
  for (std::thread &thread : threads)
    thread = std::thread([&] {
      for (int i = next++; i < count; i = next++)
        work(i);
    });
  for (std::thread &thread : threads)
    thread.join();
}

#endif
