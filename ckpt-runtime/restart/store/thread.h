// Work that goes on beside the program's.
#ifndef CKPT_RUNTIME_RESTART_STORE_THREAD_H
#define CKPT_RUNTIME_RESTART_STORE_THREAD_H

#include "support/signals_blocked.h"

#include <pthread.h>
#include <utility>

namespace ckpt::restart {

class Thread {
public:
  /// Unless \p isAllowed, all work is done on the caller's thread.
  explicit Thread(bool isAllowed) : isAllowed(isAllowed) {}
  Thread(const Thread &) = delete;
  Thread &operator=(const Thread &) = delete;
  ~Thread() { join(); }

  /// Calls `object.*Method` on a new thread, or on this one if none can start.
  template <auto Method, class Object> void start(Object &object) {
    join();
    auto work = [](void *argument) -> void * {
      (static_cast<Object *>(argument)->*Method)();
      return nullptr;
    };
    if (isAllowed) {
      // The program's signal handlers must not run on our thread.
      rt::SignalsBlocked blocked;
      isRunning = pthread_create(&handle, nullptr, work, &object) == 0;
    }
    if (!isRunning)
      work(&object);
  }

  bool isBusy() {
    isRunning = isRunning && pthread_tryjoin_np(handle, nullptr) != 0;
    return isRunning;
  }

  void join() {
    if (std::exchange(isRunning, false))
      pthread_join(handle, nullptr);
  }

private:
  pthread_t handle = {};
  bool isAllowed, isRunning = false;
};

} // namespace ckpt::restart

#endif
