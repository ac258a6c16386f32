// Each device thread has a fibre, which runs until it waits or ends. Warps take
// turns: one goes on until none of its lanes can, and when that holds for all
// of them, the block is at a barrier or some thread has given up its turn.

#include "block.h"
#include "errors.h"

#include <boost/context/fiber.hpp>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <sched.h>
#include <sys/mman.h>
#include <vector>

namespace ckpt::host {
namespace {

namespace context = boost::context;

constexpr size_t StackSize = 256 << 10;

/// Allocates stacks that end in an inaccessible page. Boost's own allocator
/// cannot go into a shared library.
struct Stacks {
  static constexpr size_t GuardSize = 4096;

  /// If all stacks began at one offset in a page, they would fight over a few
  /// sets of the cache.
  size_t stagger;

  context::stack_context allocate() const {
    void *bottom = mmap(nullptr, StackSize, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (bottom == MAP_FAILED || mprotect(bottom, GuardSize, PROT_NONE) != 0)
      __ckpt_host_abort(cudaErrorLaunchOutOfResources);
    context::stack_context stack;
    stack.size = StackSize - stagger;
    stack.sp = static_cast<char *>(bottom) + stack.size;
    return stack;
  }
  static void deallocate(context::stack_context &stack) {
    munmap(static_cast<char *>(stack.sp) - stack.size, StackSize);
  }
};

enum class State : uint8_t {
  Ready,
  AtBarrier,
  AtExchange,
  AtActiveMask,
  Polling,
  Done
};

struct Lane {
  context::fiber fibre, scheduler;
  Place place;
  State state;
  uint32_t mask; ///< The lanes that it waits for, and then those that came.
  uint64_t value;
};

class Scheduler {
public:
  void run(const Block &toRun) {
    block = &toRun;
    count = block->threadCount();
    while (lanes.size() < count)
      addLane();
    for (uint32_t i = 0; i < count; ++i) {
      lanes[i]->place = block->placeOf(i);
      lanes[i]->state = State::Ready;
    }
    do
      for (uint32_t first = 0; first < count; first += WarpSize)
        runWarp(first, std::min(WarpSize, count - first));
    while (releasePollers() || releaseBarrier());
  }

  Lane &wait(State state, uint32_t mask, uint64_t value) {
    Lane &self = *current;
    self.state = state;
    self.mask = mask;
    self.value = value;
    self.scheduler = std::move(self.scheduler).resume();
    return self;
  }

  Tally tally = {};
  /// The values that the running warp's lanes have exchanged. Each lane reads
  /// them before any waits again.
  uint64_t exchanged[WarpSize] = {};

private:
  void addLane() {
    Lane &lane = *lanes.emplace_back(std::make_unique<Lane>());
    lane.fibre = context::fiber(
        std::allocator_arg, Stacks{lanes.size() % 64 * 256},
        [this, &lane](context::fiber &&caller) -> context::fiber {
          lane.scheduler = std::move(caller);
          while (true) {
            block->runThread(lane.place);
            wait(State::Done, 0, 0);
          }
        });
  }

  void runWarp(uint32_t first, uint32_t size) {
    warp = &lanes[first];
    warpSize = size;
    do
      for (uint32_t i = 0; i < size; ++i)
        if (warp[i]->state == State::Ready) {
          current = warp[i].get();
          currentPlace = &current->place;
          current->fibre = std::move(current->fibre).resume();
        }
    while (releaseExchanges() || releaseActive());
  }

  template <class Predicate> uint32_t lanesWhere(Predicate holds) const {
    uint32_t found = 0;
    for (uint32_t i = 0; i < warpSize; ++i)
      found |= uint32_t(holds(*warp[i])) << i;
    return found;
  }

  void release(uint32_t group) {
    for (uint32_t left = group; left != 0; left &= left - 1) {
      Lane &lane = *warp[__builtin_ctz(left)];
      exchanged[__builtin_ctz(left)] = lane.value;
      lane.mask = group;
      lane.state = State::Ready;
    }
  }

  /// Lanes that have ended are not waited for.
  bool releaseExchanges() {
    uint32_t living =
        lanesWhere([](Lane &l) { return l.state != State::Done; });
    uint32_t waiting =
        lanesWhere([](Lane &l) { return l.state == State::AtExchange; });
    bool any = false;
    while (waiting != 0) {
      uint32_t mask = warp[__builtin_ctz(waiting)]->mask;
      uint32_t group = lanesWhere([=](Lane &l) {
        return l.state == State::AtExchange && l.mask == mask;
      });
      waiting &= ~group;
      if ((mask & living & ~group) == 0) {
        release(group);
        any = true;
      }
    }
    return any;
  }

  /// The active lanes are those that ask at the same place in the code.
  bool releaseActive() {
    uint32_t asking =
        lanesWhere([](Lane &l) { return l.state == State::AtActiveMask; });
    if (asking == 0)
      return false;
    uint64_t site = warp[__builtin_ctz(asking)]->value;
    release(asking & lanesWhere([=](Lane &l) { return l.value == site; }));
    return true;
  }

  bool releasePollers() {
    bool any = false;
    for (uint32_t i = 0; i < count; ++i)
      if (lanes[i]->state == State::Polling) {
        lanes[i]->state = State::Ready;
        any = true;
      }
    // They may be waiting for another block, which may have crashed.
    if (cudaError_t error = any ? stickyError() : cudaSuccess)
      __ckpt_host_abort(error);
    if (any)
      sched_yield();
    return any;
  }

  bool releaseBarrier() {
    tally = {};
    for (uint32_t i = 0; i < count; ++i) {
      Lane &lane = *lanes[i];
      if (lane.state == State::Done)
        continue;
      if (lane.state != State::AtBarrier) {
        std::fprintf(stderr,
                     "ckpt: deadlock in kernel '%s': thread %u waits for lanes "
                     "%#x of its warp, which do not all come\n",
                     block->kernel.name, i, lane.mask);
        __ckpt_host_abort(cudaErrorLaunchFailure);
      }
      lane.state = State::Ready;
      ++tally.arrived;
      tally.yes += lane.value;
    }
    return tally.arrived != 0;
  }

  std::vector<std::unique_ptr<Lane>> lanes;
  const Block *block = nullptr;
  uint32_t count = 0;
  std::unique_ptr<Lane> *warp = nullptr;
  uint32_t warpSize = 0;
  Lane *current = nullptr;
};

thread_local std::unique_ptr<Scheduler> scheduler;

} // namespace

void runOnFibres(const Block &block) {
  if (!scheduler)
    scheduler = std::make_unique<Scheduler>();
  scheduler->run(block);
}

// The fibres are leaked. Destroying them would unwind through device code,
// which cannot be unwound.
void abandonFibres() {
  [[maybe_unused]] Scheduler *leaked = scheduler.release();
}

} // namespace ckpt::host

using namespace ckpt::host;

Tally __ckpt_host_wait_block(bool vote) {
  scheduler->wait(State::AtBarrier, 0, vote);
  return scheduler->tally;
}

Exchange __ckpt_host_wait_warp(uint32_t mask, uint64_t value) {
  return {scheduler->wait(State::AtExchange, mask, value).mask,
          scheduler->exchanged};
}

void __ckpt_host_wait_turn() { scheduler->wait(State::Polling, 0, 0); }

uint32_t __ckpt_host_wait_active() {
  auto site = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  return scheduler->wait(State::AtActiveMask, 0, site).mask;
}
