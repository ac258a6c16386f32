#include "operations.h"

#include "errors.h"
#include "settings.h"

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <list>
#include <thread>

namespace ckpt::host {

struct Operation {
  Work work;
  Tickets earlier;
  bool mayBlock, hasEnded = false;
};

namespace {

using Lock = std::unique_lock<std::mutex>;

/// A program that waits in a way that CUDA does not see is taken to be waiting
/// after this long.
constexpr std::chrono::milliseconds Patience(200);
/// An operation is chosen among this many of the oldest, so that a long queue
/// does not take quadratic time.
constexpr size_t Window = 256;

bool haveEnded(const Tickets &tickets) {
  return std::all_of(tickets.begin(), tickets.end(), [](const Ticket &ticket) {
    return !ticket || ticket->hasEnded;
  });
}

struct Queue {
  std::mutex mutex;
  std::condition_variable ended;
  std::list<Ticket> waiting;
  bool isBusy = false, isClosed = false;
  uint64_t submitted = 0;

  Queue() {
    std::thread([this] { serveWhenQuiet(); }).detach();
    std::atexit([] {
      Queue &queue = forever<Queue>();
      Lock lock(queue.mutex);
      queue.isClosed = true;
    });
  }

  /// Returns false if nothing can run now.
  bool runOne(Lock &lock, bool mayBlock) {
    std::vector<std::list<Ticket>::iterator> ready;
    size_t seen = 0;
    for (auto at = waiting.begin(); at != waiting.end() && ++seen <= Window;
         ++at)
      if (haveEnded((*at)->earlier) && (mayBlock || !(*at)->mayBlock))
        ready.push_back(at);
    if (isBusy || ready.empty())
      return false;
    auto chosen = ready[randomBelow(ready.size())];
    Ticket operation = std::move(*chosen);
    waiting.erase(chosen);
    isBusy = true;
    lock.unlock();
    operation->work();
    operation->work = nullptr;
    lock.lock();
    operation->earlier.clear();
    operation->hasEnded = true;
    isBusy = false;
    ended.notify_all();
    return true;
  }

  [[noreturn]] void serveWhenQuiet() {
    for (Lock lock(mutex);;) {
      uint64_t before = submitted;
      lock.unlock();
      std::this_thread::sleep_for(Patience);
      lock.lock();
      while (submitted == before && !isClosed && runOne(lock, true))
        ;
    }
  }
};

} // namespace

Ticket enqueue(Work work, Tickets earlier, bool mayBlock) {
  if (!isStrict())
    return work(), nullptr;
  Queue &queue = forever<Queue>();
  Lock lock(queue.mutex);
  ++queue.submitted;
  return queue.waiting.emplace_back(std::make_shared<Operation>(
      Operation{std::move(work), std::move(earlier), mayBlock}));
}

void advanceAtRandom() {
  if (!isStrict())
    return;
  Lock lock(forever<Queue>().mutex);
  while (randomBelow(4) == 1 && forever<Queue>().runOne(lock, false))
    ;
}

bool poll(const Ticket &ticket) {
  if (!ticket)
    return true;
  Lock lock(forever<Queue>().mutex);
  if (ticket->hasEnded)
    return true;
  forever<Queue>().runOne(lock, true);
  return false;
}

void waitFor(const Tickets &tickets) {
  if (!isStrict())
    return;
  Queue &queue = forever<Queue>();
  for (Lock lock(queue.mutex); !haveEnded(tickets);)
    if (!queue.runOne(lock, true))
      queue.ended.wait(lock);
}

} // namespace ckpt::host
