#include "regions/core/new_blocks.h"

#include "regions/core/address_sanitizer.h"
#include "regions/core/context.h"
#include "support/failure.h"

#include <cassert>

namespace ckpt::rt {

/// Up to this many of the newest actions are searched one by one, without the
/// index.
constexpr size_t MaxUnindexed = 4;
constexpr size_t MinBuckets = 1024, MinCancelled = 1024;

/// Neighbouring blocks share a cache line of buckets.
uint32_t &NewBlocks::bucketOf(uintptr_t address) const {
  return buckets[(address / 32 + (address >> 16) * 0x9E3779B1) &
                 (buckets.size() - 1)];
}

void NewBlocks::indexAll() {
  Array<Action> &actions = context().actions;
  if (actions.size() > buckets.size()) {
    if (actions.size() >= UINT32_MAX)
      fail("a region cannot keep more than %u blocks and calls", UINT32_MAX);
    buckets.assign(
        std::max(MinBuckets, size_t(2)
                                 << (63 - __builtin_clzll(actions.size()))),
        0);
    indexed = 0;
  }
  for (; indexed != actions.size(); ++indexed)
    if (Action &action = actions[indexed]; action.isBlock())
      action.next = std::exchange(bucketOf(action.arguments[0]), indexed + 1);
}

Action *NewBlocks::find(uintptr_t address) {
  Array<Action> &actions = context().actions;
  address = untagged(address);
  if (actions.size() - indexed > MaxUnindexed)
    indexAll();
  for (Action *action = actions.end(); action != actions.begin() + indexed;) {
    --action;
    if (action->arguments[0] == address && action->isBlock())
      return action;
  }
  for (uint32_t link = indexed == 0 ? 0 : bucketOf(address); link != 0;
       link = actions[link - 1].next)
    if (actions[link - 1].arguments[0] == address)
      return &actions[link - 1];
  return nullptr;
}

static bool isGarbage(const Action &action) {
  return action.kind == Action::Release && action.garbageLevel != 0;
}

void NewBlocks::addGarbage(Action &release) {
  release.next =
      std::exchange(context().levels[release.garbageLevel - 1].blocks.garbage,
                    &release - context().actions.begin() + 1);
}

bool NewBlocks::isFreeable(const Action &block) const {
  size_t index = &block - context().actions.begin();
  return index >= pinned && index >= context().firstAction() &&
         !(block.isShared && context().member.steps->pinsBlocks());
}

Action *NewBlocks::findFreeable(uintptr_t address) {
  Action *block = find(address);
  return block && isFreeable(*block) ? block : nullptr;
}

void NewBlocks::cancel(Action &block) {
  assert(block.isBlock() && "only blocks are indexed");
  Array<Action> &actions = context().actions;
  context().log.forget(block.block(), block.arguments[2]);
  if (block.isShared)
    context().member.steps->forget(block.block());
  if (size_t index = &block - actions.begin(); index < indexed) {
    uint32_t *link = &bucketOf(block.arguments[0]);
    while (*link != index + 1) {
      assert(*link != 0 && "an indexed block is in its bucket's chain");
      link = &actions[*link - 1].next;
    }
    *link = block.next;
  }
  block.kind = Action::Cancelled;
  ++cancelled;
}

void NewBlocks::forget(Action &block) {
  Array<Action> &actions = context().actions;
  cancel(block);
  if (&block == &actions.back()) {
    actions.pop();
    indexed = std::min(indexed, actions.size());
    --cancelled;
  } else if (cancelled >= MinCancelled) {
    dropCancelled();
  }
}

void NewBlocks::forgetAnywhere(Action &block) {
  if (isFreeable(block))
    return forget(block);
  Context &current = context();
  cancel(block);
  if (&block < current.actions.begin() + current.firstAction())
    current.log.forgetInAllSegments(block.block());
}

/// Removes the cancelled actions, but only once they are half of the actions
/// that may move, so that the cost is amortised.
void NewBlocks::dropCancelled() {
  Array<Action> &actions = context().actions;
  size_t first = std::max(pinned, context().firstAction());
  if (2 * cancelled < actions.size() - first)
    return;
  truncate(first);
  actions.truncate(std::remove_if(actions.begin() + first, actions.end(),
                                  [](const Action &action) {
                                    return action.kind == Action::Cancelled;
                                  }) -
                   actions.begin());
  std::for_each(actions.begin() + first, actions.end(), [&](Action &action) {
    if (isGarbage(action))
      addGarbage(action);
  });
  cancelled = 0;
}

void NewBlocks::free(const Action &release) {
  if (asan::enabled())
    asan::checkRelease(release);
  Action *block = find(release.arguments[0]);
  if (block && isFreeable(*block)) {
    forget(*block);
    return release.run();
  }
  context().markBusy();
  Action &waiting = context().actions.push(release);
  if (asan::enabled())
    asan::poison(waiting);
  if (!block)
    return;
  // Of the regions that began after the block was made, find the outermost.
  Array<Level> &levels = context().levels;
  size_t index = block - context().actions.begin();
  Level *inside = std::partition_point(
      levels.begin(), levels.end(),
      [=](const Level &level) { return level.firstAction <= index; });
  if (inside != levels.end()) {
    waiting.garbageLevel = inside - levels.begin() + 1;
    addGarbage(waiting);
  }
}

void NewBlocks::commit(Nested inner) {
  Array<Action> &actions = context().actions;
  cancelled += inner.outerCancelled;
  for (uint32_t link = inner.garbage; link != 0;
       link = actions[link - 1].next) {
    Action &release = actions[link - 1];
    release.garbageLevel = 0;
    if (Action *block = findFreeable(release.arguments[0])) {
      cancel(*block);
      release.kind = Action::Cancelled;
      ++cancelled;
      release.run();
    }
  }
  if (cancelled >= MinCancelled)
    dropCancelled();
}

void NewBlocks::pinAll() { pinned = context().actions.size(); }

void NewBlocks::truncate(size_t size) {
  Array<Action> &actions = context().actions;
  // Chains go from newest to oldest, so each action heads its chain when this
  // loop reaches it.
  for (; indexed > size; --indexed)
    if (Action &action = actions[indexed - 1]; action.isBlock())
      bucketOf(action.arguments[0]) = action.next;
  pinned = std::min(pinned, size);
  if (size == 0)
    cancelled = 0;
  Array<Level> &levels = context().levels;
  if (!levels.empty())
    for (size_t i = actions.size(); i > size; --i)
      if (Action &action = actions[i - 1];
          isGarbage(action) && action.garbageLevel <= levels.size())
        levels[action.garbageLevel - 1].blocks.garbage = action.next;
}

} // namespace ckpt::rt
