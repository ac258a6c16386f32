#include "regions/language/trial.h"

#include "regions/image/images.h"
#include "regions/language/allocators.h"

#include <cerrno>

extern "C" [[gnu::weak]] int __asan_address_is_poisoned(const void *address);

namespace ckpt::rt {

void Trial::destroy(const Thrown &exception) {
  const size_t nesting = UndoLog::nesting();
  // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp,cert-err52-cpp)
  if (_setjmp(context().trial->stop) == 0)
    return cloneOf(exception.destructor)(exception.object);
  isComplete = false;
  while (UndoLog::nesting() != nesting)
    __ckpt_commit_nested();
}

void Trial::readCalls(const OwnedBlocks &blocks) {
  Context &current = context();
  calls.clear();
  freed.clear();
  made.clear();
  for (size_t i = current.firstAction(); i != current.actions.size(); ++i) {
    const Action &call = current.actions[i];
    if (call.isBlock())
      made.add(call.block());
    if (!call.waitsForCommit() || call.arguments[0] == 0)
      continue;
    calls.push(call);
    if (!freesHeapBlock(call))
      continue;
    const OwnedBlocks::Block *block = blocks.find(call.arguments[0]);
    freed.add(block ? block->bytes
                    : Range{call.arguments[0],
                            call.arguments[0] + sizeOfFreedBlock(call)});
  }
  freed.seal();
  made.seal();

  shared.clear();
  const References &references = current.references;
  for (size_t i = current.firstReference(); i != references.size(); ++i)
    if (int amount = references.heldBy(references[i]) - references[i].taken;
        amount > 0)
      shared.push({references[i].count, amount});
}

void Trial::readChanges(const OwnedBlocks &blocks, uintptr_t liveStack) {
  const Range frames = {__ckpt_log.lowestStack - RedZone, liveStack};
  RangeSet &preserved = context().exempt;
  thisThread().preservedLocals.collect({0, UINTPTR_MAX}, preserved);
  keepPreservedGlobals();
  preserved.seal();
  const AroundPreserved *ranges = aroundPreserved;
  auto add = [&](uintptr_t at, uint32_t mask, uint64_t sum) {
    if (preserved.overlaps({at, at + 1}) ||
        (ranges && ranges->overlaps({at, at + 1}))) {
      hasLastingEffects = true;
      return;
    }
    const OwnedBlocks::Block *block = blocks.find(at);
    auto *address = reinterpret_cast<int *>(at & ~uintptr_t(3));
    if (frames.overlaps({at, at + 1}) || made.overlaps({at, at + 1}) ||
        address == &errno ||
        (block && (block->isException || freed.overlaps(block->bytes))))
      return;
    unsigned shift = at % 4 * 8;
    changes.push(
        {address, mask << shift, *address, int(-sum << shift), mask == 0});
  };
  changes.clear();
  UndoLog &log = context().log;
  log.cancelFreedRecords();
  forEachRecord(
      log.innermostSegment(), __ckpt_log.cursor, [&](const Record &record) {
        record.forEachRun([&](Range run, const char *) {
          for (uintptr_t at = run.begin, end; at != run.end; at = end) {
            end = std::min(run.end, (at | 3) + 1);
            add(at, byteMask(0, 8 * (end - at)), 0);
          }
        });
        record.forEachSum([&](Range integer, uint64_t sum) {
          unsigned unused = 64 - 8 * integer.size();
          add(integer.begin, 0, int64_t(sum << unused) >> unused);
        });
      });
  preserved.clear();

  std::sort(
      changes.begin(), changes.end(),
      [](const Change &a, const Change &b) { return a.address < b.address; });
  size_t kept = 0;
  for (const Change &change : changes) {
    if (kept == 0 || changes[kept - 1].address != change.address) {
      changes[kept++] = change;
      continue;
    }
    Change &same = changes[kept - 1];
    same.mask |= change.mask;
    same.drop = int(unsigned(same.drop) + change.drop);
    same.isAtomic |= change.isAtomic;
  }
  changes.truncate(kept);
}

void Trial::run(const Array<Thrown> &exceptions, const OwnedBlocks &blocks) {
  Context &current = context();
  std::swap(current.exempt, outerExempt);
  __ckpt_begin_nested();
  // This makes compiled code call __ckpt_lasting_effect.
  __ckpt_log.state |= abi::Observed;
  TrialState state;
  current.trial = &state;
  isComplete = true;
  for (const Thrown &exception : exceptions)
    destroy(exception);
  hasLastingEffects = state.skippedEffects != 0;
  readCalls(blocks);
  readChanges(blocks, CKPT_CALLER_STACK);
  __ckpt_rollback_nested(nullptr);
  current.trial = nullptr;
  std::swap(current.exempt, outerExempt);

  for (Change &change : changes)
    if (change.mask != 0) {
      change.after = int(change.after & change.mask);
      change.drop = int((*change.address & change.mask) - change.after);
    }
  // AddressSanitizer keeps frames off the stack, and poisons them as they end.
  changes.eraseIf([](const Change &change) {
    return change.drop == 0 || (__asan_address_is_poisoned &&
                                __asan_address_is_poisoned(change.address));
  });
}

void releaseToArena(uintptr_t, uintptr_t, uintptr_t) {}

void Trial::release() {
  calls.release();
  freed.release();
  made.release();
  changes.release();
  shared.release();
  outerExempt.release();
}

} // namespace ckpt::rt

using namespace ckpt::rt;

int __ckpt_lasting_effect(int canSkip) {
  // A loop may be waiting for one of the effects that are skipped.
  constexpr size_t MaxSkipped = 1 << 20;
  TrialState *trial = context().trial;
  if (trial && (!canSkip || ++trial->skippedEffects == MaxSkipped))
    trial->abandon();
  if (!trial)
    publishToTeam();
  return trial != nullptr;
}

extern "C" void __ckpt_arena_released(void *piece) {
  if (context().trial)
    __ckpt_defer(releaseToArena, asWord(piece), 0, 0);
}
