// Gives each thread a T when it first asks, and calls its release() when the
// thread ends. Only a pointer is thread-local: see currentThread in
// regions/core/context.h.
#ifndef CKPT_RUNTIME_SUPPORT_PER_THREAD_H
#define CKPT_RUNTIME_SUPPORT_PER_THREAD_H

#include "support/failure.h"
#include "support/pages.h"

#include <cstring>
#include <new>
#include <pthread.h>

namespace ckpt::rt {

template <class T> class PerThread {
public:
  static T &get() { return (home ? *home : make()).object; }

private:
  struct Home {
    Pages pages;
    T object;
  };

  [[gnu::cold]] static Home &make() {
    Pages pages;
    pages.growTo(sizeof(Home));
    home = new (pages.data()) Home{pages, {}};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, [] {
      if (int error = pthread_key_create(&key, release))
        fail("cannot create a thread-specific key: %s", std::strerror(error));
    });
    pthread_setspecific(key, home);
    return *home;
  }

  static void release(void *) {
    home->object.release();
    Pages(home->pages).release();
    home = nullptr;
  }

  static inline __thread Home *home __attribute__((tls_model("initial-exec")));
  static inline pthread_key_t key;
};

} // namespace ckpt::rt

#endif
