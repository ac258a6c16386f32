#include "regions/history/recorder.h"

#include "regions/core/address_sanitizer.h"
#include "regions/core/context.h"
#include "regions/history/packer.h"
#include "regions/image/images.h"
#include "support/failure.h"
#include "support/per_thread.h"

#include <cerrno>
#include <unwind.h>

namespace ckpt::rt {
namespace {

/// The memory of a larger step's copies is not kept for the next step.
constexpr size_t MaxKeptCopies = size_t(32) << 20;

/// Returns the frames from \p stack up, on a stack that is no thread's own.
Range callersOnFibre(uintptr_t stack) {
  Range frames = {stack, stack};
  _Unwind_Backtrace(
      [](_Unwind_Context *unwinder, void *argument) {
        // What lies beyond a signal's frame may be on another stack.
        int isInterrupted = 0;
        _Unwind_GetIPInfo(unwinder, &isInterrupted);
        if (isInterrupted)
          return _URC_END_OF_STACK;
        uintptr_t &end = static_cast<Range *>(argument)->end;
        end = std::max<uintptr_t>(end, _Unwind_GetCFA(unwinder));
        return _URC_NO_REASON;
      },
      &frames);
  return frames;
}

class Recorder {
public:
  Step *takeStep(size_t firstAction, Span<Range> included);

  void release() {
    packer.release();
    threads.release();
    watched.release();
    oldest.release();
    actions.release();
    writtenThreads.release();
  }

private:
  void findExempt();
  void takeActions(size_t first);
  void findWatched();
  uint64_t checkWord(uintptr_t address, uint64_t mask, const char *other,
                     Span<Range> included);

  Packer packer;
  Array<ThreadMemory> threads;
  uint64_t threadsVersion = 0;
  /// This is empty unless the step runs on a fibre.
  Range callers;
  /// All stacks and thread-local variables.
  RangeSet watched;

  Array<WordRecord> oldest;
  Array<Action> actions;
  Array<ThreadMemory> writtenThreads;
};

void Recorder::findExempt() {
  Context &current = context();
  const Range dead = deadStack(__ckpt_log.regionStack);
  oldest.clear();
  if (current.locks.wereUsedSince({}) &&
      !current.locks.exemptForStep(dead, current.exempt, oldest))
    __ckpt_unknown(
        "code that left a lock's guard or an atomic<shared_ptr> changed");
  current.exempt.add(dead);
  current.exempt.add(Range::of(&errno, sizeof errno));
  thisThread().preservedLocals.collect({0, UINTPTR_MAX}, current.exempt);
  keepPreservedGlobals();
  exemptForHooks();
}

void Recorder::takeActions(size_t first) {
  Context &current = context();
  actions.clear();
  for (size_t i = first; i != current.actions.size(); ++i) {
    const Action &action = current.actions[i];
    // The C++ library frees an exception whenever its last pointer goes.
    if (action.kind == Action::Exception || action.kind == Action::Reversible)
      current.exempt.add(action.block());
    if (action.kind == Action::AtomicStore)
      __ckpt_unknown("std::atomic_store on a shared_ptr");
    else if (action.kind != Action::Exception &&
             action.kind != Action::Cancelled)
      actions.push(action);
  }
}

void Recorder::findWatched() {
  const uintptr_t stack = __ckpt_log.regionStack;
  const bool wasOnFibre = callers.size() != 0;
  callers = listThisThread().stack.overlaps({stack, stack + 1})
                ? Range()
                : callersOnFibre(stack);
  if (!updateThreads(threads, threadsVersion) && !wasOnFibre &&
      callers.size() == 0)
    return;
  watched.clear();
  watched.add(callers);
  for (const ThreadMemory &thread : threads) {
    watched.add(thread.stack);
    watched.add(thread.locals);
  }
  // The sanitizer's frames could be anywhere.
  if (asan::enabled())
    watched.add({0, UINTPTR_MAX / 2});
  watched.seal();
}

/// Returns the bytes of \p mask that the step keeps.
uint64_t Recorder::checkWord(uintptr_t address, uint64_t mask,
                             const char *other, Span<Range> included) {
  uint64_t outside = mask;
  for (Range object : included)
    outside &= ~maskWithin(object, address);
  if (outside == 0)
    return mask;

  const Range word = {address, address + 8};
  bool isOnStack = callers.overlaps(word);
  for (const ThreadMemory &thread : threads) {
    isOnStack |= thread.stack.overlaps(word);
    if (thread.locals.overlaps(word) &&
        std::none_of(
            writtenThreads.begin(), writtenThreads.end(),
            [&](const ThreadMemory &t) { return t.serial == thread.serial; }))
      writtenThreads.push(thread);
    if (!asan::enabled())
      continue;
    asan::Frame frame = asan::findFrame(
        thread.fakeStack, address,
        thread.serial == listThisThread().serial ? __ckpt_log.regionStack : 0);
    if (frame == asan::Frame::Dead)
      return 0;
    isOnStack |= frame == asan::Frame::Live;
  }
  if (!isOnStack)
    return mask;

  uint64_t changed = outside;
  if (other)
    changed &=
        nonzeroBytes(load(other) ^ load(reinterpret_cast<void *>(address)));
  if (changed != 0)
    fail(
        "ckpt_record: the step changed a variable on the stack, at %#zx, which "
        "may be gone by the time of an undo. If it outlives the history, give "
        "it to ckpt_history_include. If no undo should change it, mark it "
        "CKPT_PRESERVE. Otherwise move it to the heap. What a lambda has "
        "captured is on the stack too, unless the lambda can be copied",
        address + __builtin_ctzll(changed));
  return mask & ~outside;
}

Step *Recorder::takeStep(size_t firstAction, Span<Range> included) {
  Context &current = context();
  current.references.settle();
  current.log.cancelFreedRecords();
  findExempt();
  takeActions(firstAction);
  current.exempt.seal();
  findWatched();

  packer.start();
  packer.add(__ckpt_log.base, __ckpt_log.cursor);
  packer.add(reinterpret_cast<char *>(oldest.begin()),
             reinterpret_cast<char *>(oldest.end()));
  Changes changes = packer.finish(current.exempt, watched);
  writtenThreads.clear();
  if (Range hull = packer.watchedHull(); hull.size() != 0)
    changes.filterWords(
        [&](uintptr_t address, uint64_t mask, const char *other) {
          return address - hull.begin < hull.size()
                     ? checkWord(address, mask, other, included)
                     : mask;
        });

  current.exempt.clear();
  dropActions(0);
  Step *step = Step::create({changes,
                             {actions.begin(), actions.size()},
                             {writtenThreads.begin(), writtenThreads.size()},
                             current.unknown});
  if (packer.bytesInUse() > MaxKeptCopies)
    packer.release();
  return step;
}

} // namespace

Step *takeStep(size_t firstAction, Span<Range> included) {
  return PerThread<Recorder>::get().takeStep(firstAction, included);
}

} // namespace ckpt::rt
