// Where a rollback cannot tell who owns something, it warns. Each case stands
// beside a near one that is exact, and must be silent.
// RUN: %cxx -std=c++17 -O1 %s -o %t
// RUN: %t silent 2>&1 | count 0
// RUN: for what in released arena descriptor swapped constructor ticket pooled mutex; do \
// RUN:   echo $what && %t $what 2>&1 || exit; done | FileCheck %s
// RUN: not --crash %t weak 2>&1 | FileCheck %s --check-prefix=WEAK

// CHECK:      released
// CHECK-NEXT: warning: an exception holds a pointer or a handle
// CHECK-NEXT: arena
// CHECK-NEXT: warning: an exception holds a pointer or a handle
// CHECK-NEXT: descriptor
// CHECK-NEXT: warning: an exception holds a pointer or a handle
// CHECK-NEXT: swapped
// CHECK-NEXT: warning: an exception holds a pointer or a handle
// CHECK-NEXT: constructor
// CHECK-NEXT: warning: the destructor of an exception changes data
// CHECK-NEXT: ticket
// CHECK-NEXT: warning: a rollback puts back the old value of an atomic variable
// CHECK-NEXT: pooled
// CHECK-NEXT: warning: a rollback changes an atomic count
// CHECK-NEXT: mutex
// CHECK-NEXT: warning: a rollback restores an object around what seems to be a mutex
// WEAK: another thread took a reference to the new object
#include "undo.h"

#include <ckpt/ckpt.hpp>

#include <atomic>
#include <memory>
#include <pthread.h>
#include <string_view>
#include <unistd.h>
#include <utility>

namespace {

/// Runs \p body to its end on another thread.
CKPT_UNTRACKED void elsewhere(void *(*body)(void *)) {
  pthread_t thread;
  pthread_create(&thread, nullptr, body, nullptr);
  pthread_join(thread, nullptr);
}

template <class Body> void throwing(Body body) {
  try {
    ckpt::attempt(body);
  } catch (...) {
    return;
  }
  CHECK(!"the body threw");
}

struct Piece {
  char *bytes;
  NOINLINE ~Piece() { bytes = nullptr; }
};

int mode = 0;
struct Mode {
  Mode() { mode = -1; }
  NOINLINE ~Mode() { mode = 5; }
};

void exceptions(std::string_view what) {
  static char arena[64];
  static char *piece = arena;
  static int descriptor = 17;
  static auto owner = std::make_unique<long>(1),
              other = std::make_unique<long>(2);
  if (what == "released")
    throwing([] { throw owner.release(); });
  if (what == "arena")
    throwing([] { throw Piece{std::exchange(piece, nullptr)}; });
  if (what == "descriptor")
    throwing([] { throw std::exchange(descriptor, -1); });
  if (what == "swapped")
    throwing([] {
      auto *thrown = new std::unique_ptr<long>(new long());
      owner.swap(*thrown);
      throw thrown;
    });
  if (what == "constructor")
    throwing([] { throw Mode(); });
  throwing([] { throw owner.get(); });
  throwing([] { throw std::move(other); });
  CHECK(*owner == 1 && *other == 2 && piece == arena && descriptor == 17);
}

std::atomic<long> spinLock, serving{5};

/// Another thread holds the lock by the time of the rollback.
void ownLocks(std::string_view what) {
  ckpt::attempt([&] {
    while (spinLock.exchange(getpid()) != 0)
      ;
    spinLock.store(0, std::memory_order_release);
    serving.store(6, std::memory_order_release);
    elsewhere([](void *) -> void * { return spinLock = 99, nullptr; });
    if (what == "ticket")
      elsewhere([](void *) -> void * { return serving = 7, nullptr; });
    return false;
  });
  CHECK(spinLock == 99 && serving == 5);
}

struct Pooled {
  std::atomic<int> references{2};
  NOINLINE bool drop() { return references.fetch_sub(1) == 1; }
} *pooled = new Pooled;

void countsAndMutexes(std::string_view what) {
  static struct Account {
    long balance;
    pthread_mutex_t mutex;
  } account = {3, PTHREAD_MUTEX_INITIALIZER};
  static std::atomic<int> stage;
  pthread_t holder;
  pthread_create(
      &holder, nullptr,
      [](void *) -> void * {
        while (stage == 0)
          usleep(100);
        pthread_mutex_lock(&account.mutex);
        for (++stage; stage == 2;)
          usleep(100);
        return nullptr;
      },
      nullptr);
  auto letHolderLock = []() CKPT_UNTRACKED {
    for (stage = 1; stage == 1;)
      usleep(100);
  };

  ckpt::attempt([&] {
    CHECK(!pooled->drop());
    if (what == "pooled")
      elsewhere(
          [](void *) -> void * { return pooled->drop() ? nullptr : pooled; });
    if (what == "mutex")
      account = {4, PTHREAD_MUTEX_INITIALIZER};
    letHolderLock();
    return false;
  });
  stage = 3;
  pthread_join(holder, nullptr);
  CHECK(account.balance == 3);
}

void weakPointer() {
  static std::shared_ptr<int> published;
  static std::weak_ptr<int> seen;
  ckpt::attempt([] {
    ckpt::attempt(
        [] { std::atomic_store(&published, std::make_shared<int>()); });
    elsewhere([](void *) -> void * {
      return seen = std::atomic_load(&published), nullptr;
    });
    return false;
  });
}

} // namespace

int main(int argc, char **argv) {
  std::string_view what = argv[argc - 1];
  elsewhere([](void *) -> void * { return nullptr; });
  exceptions(what);
  ownLocks(what);
  countsAndMutexes(what);
  if (what == "weak")
    weakPointer();
}
