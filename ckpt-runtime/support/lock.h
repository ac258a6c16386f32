// std::lock_guard, without the C++ library.
#ifndef CKPT_RUNTIME_SUPPORT_LOCK_H
#define CKPT_RUNTIME_SUPPORT_LOCK_H

#include <pthread.h>

namespace ckpt::rt {

class Lock {
public:
  explicit Lock(pthread_mutex_t &mutex) : mutex(mutex) {
    pthread_mutex_lock(&mutex);
  }
  ~Lock() { pthread_mutex_unlock(&mutex); }
  Lock(const Lock &) = delete;
  Lock &operator=(const Lock &) = delete;

private:
  pthread_mutex_t &mutex;
};

} // namespace ckpt::rt

#endif
