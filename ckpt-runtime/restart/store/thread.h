// Work that goes on beside the program's.
#ifndef CKPT_RUNTIME_RESTART_STORE_THREAD_H
#define CKPT_RUNTIME_RESTART_STORE_THREAD_H

#include <csignal>
#include <pthread.h>
#include <utility>

namespace ckpt::restart {

class Thread {
public:
  Thread() = default;
  Thread(const Thread &) = delete;
  Thread &operator=(const Thread &) = delete;
  ~Thread() { join(); }

  /// Calls `object.*Method`: here and now, if no thread can be had.
  template <auto Method, class Object> void start(Object &object) {
    join();
    auto work = [](void *argument) -> void * {
      (static_cast<Object *>(argument)->*Method)();
      return nullptr;
    };
    // The program's signal handlers must not run on our thread.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    isRunning = pthread_create(&handle, nullptr, work, &object) == 0;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (!isRunning)
      work(&object);
  }

  void join() {
    if (std::exchange(isRunning, false))
      pthread_join(handle, nullptr);
  }

private:
  pthread_t handle = {};
  bool isRunning = false;
};

} // namespace ckpt::restart

#endif
