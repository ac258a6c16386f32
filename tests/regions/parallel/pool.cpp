// The threads of the program's own pool join a region with ckpt_run_in.
// RUN: %cxx -std=c++17 -O1 -fsanitize=thread %s -o %t && %t 2>&1 | count 0
// RUN: not --crash %t late 2>&1 | FileCheck %s
// CHECK: ckpt_run_in was given a region that has ended
#include "undo.h"

#include <ckpt/ckpt.hpp>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <vector>

namespace {

constexpr int Threads = 3;

/// Its own state is no region's to undo.
class Pool {
public:
  Pool() {
    for (std::thread &thread : threads)
      thread = std::thread([this] { serve(); });
  }
  ~Pool() {
    start(nullptr);
    for (std::thread &thread : threads)
      thread.join();
  }

  CKPT_UNTRACKED void start(void (*next)(void *)) {
    std::lock_guard lock(mutex);
    region = ckpt_share_region();
    work = next;
    busy = Threads;
    ++round;
    changed.notify_all();
  }
  CKPT_UNTRACKED void wait() {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return busy == 0; });
  }

  ckpt_region region = {};

private:
  void serve() {
    std::unique_lock lock(mutex);
    for (int seen = 0;; ++seen) {
      changed.wait(lock, [&] { return round != seen; });
      if (!work)
        return;
      lock.unlock();
      ckpt_run_in(region, work, nullptr);
      lock.lock();
      --busy;
      changed.notify_all();
    }
  }

  std::mutex mutex;
  std::condition_variable changed;
  void (*work)(void *) = nullptr;
  int round = 0, busy = 0;
  std::thread threads[Threads];
};

std::mutex listMutex;
std::vector<int> list = {1, 2, 3};
std::atomic<int> spinLock, turns;
std::atomic<double> weight{0.5};
unsigned long hash = 7;

void work(void *) {
  for (int i = 0; i < 200; ++i) {
    while (spinLock.exchange(1, std::memory_order_acquire))
      std::this_thread::yield();
    hash = hash * 31 + i;
    spinLock.store(0, std::memory_order_release);
    weight.store(i, std::memory_order_relaxed);
    turns.fetch_add(1, std::memory_order_relaxed);
    std::lock_guard lock(listMutex);
    list.push_back(i);
  }
}

bool isAsAtStart() {
  return list == std::vector{1, 2, 3} && hash == 7 && weight == 0.5 &&
         turns == 0 && spinLock == 0;
}

} // namespace

int main(int argc, char **) {
  Pool pool;
  for (bool throws : {false, true, false}) {
    try {
      ckpt::attempt([&] {
        hash = 8;
        for (int round = 0; round < 2; ++round) {
          pool.start(work);
          work(nullptr);
          pool.wait();
        }
        CHECK(turns == 2 * 200 * (Threads + 1));
        if (throws)
          throw std::runtime_error("rejected");
        return false;
      });
    } catch (const std::runtime_error &error) {
      CHECK(strcmp(error.what(), "rejected") == 0);
    }
    CHECK(isAsAtStart());
  }
  if (argc > 1)
    ckpt_run_in(pool.region, work, nullptr);

  // What an inner region shares and commits, the outer one undoes.
  ckpt::attempt([&] {
    ckpt::attempt([&] { pool.start(work), pool.wait(); });
    return turns == 0;
  });
  CHECK(isAsAtStart());
  pool.start(work), pool.wait();
  CHECK(turns == 200 * Threads);
}
