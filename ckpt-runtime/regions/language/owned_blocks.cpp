#include "regions/language/owned_blocks.h"

#include "regions/language/allocators.h"
#include "support/failure.h"

#include <cstring>

namespace ckpt::rt {

/// Smaller words are numbers, and larger ones are most often text.
constexpr uintptr_t LowestPointer = 1 << 16,
                    HighestPointer = untagged(UINTPTR_MAX) == UINTPTR_MAX
                                         ? 1ULL << 56
                                         : 1ULL << 52;

/// Calls visit(place, word) on each word of \p bytes that may be a pointer.
template <class Visitor>
static void forEachPointer(Range bytes, Visitor visit) {
  for (uintptr_t at = abi::padToWord(bytes.begin); at + 8 <= bytes.end;
       at += 8) {
    auto *place = reinterpret_cast<void *>(at);
    if (uintptr_t word = untagged(load(place));
        word >= LowestPointer && word <= HighestPointer)
      visit(place, word);
  }
}

void OwnedBlocks::indexBlocks() {
  const Array<Action> &actions = context().actions;
  blocks.clear();
  for (size_t i = context().firstAction(); i != actions.size(); ++i)
    if (actions[i].isBlock())
      blocks.push(
          {actions[i].block(), i, actions[i].kind == Action::Exception});
  std::sort(blocks.begin(), blocks.end(), [](const Block &a, const Block &b) {
    return a.bytes.begin < b.bytes.begin;
  });

  // A shared block is listed once for each reference, and each free ends one.
  for (size_t i = context().firstAction(); i != actions.size(); ++i)
    if (uintptr_t freed = actions[i].arguments[0]; actions[i].waitsForCommit())
      for (Block *block = firstBlockAt(freed);
           block != blocks.end() && block->bytes.begin == freed; ++block)
        if (block->isException || !std::exchange(block->isDead, true))
          break;
}

/// A pointer to the end of a block does not count: it may be the start of the
/// next, and whatever owns a block points to its start too.
OwnedBlocks::Block *OwnedBlocks::firstBlockAt(uintptr_t address) const {
  return std::partition_point(
      blocks.begin(), blocks.end(),
      [=](const Block &block) { return block.bytes.end <= address; });
}

OwnedBlocks::Block *OwnedBlocks::find(uintptr_t address) const {
  Block *block = firstBlockAt(address);
  return block != blocks.end() && block->bytes.begin <= address ? block
                                                                : nullptr;
}

void OwnedBlocks::trace() {
  indexBlocks();
  std::sort(copies.begin(), copies.end(), [](const Copy &a, const Copy &b) {
    return a.original.begin < b.original.begin;
  });
  sortedCopies = copies.size();
  for (Block &block : blocks) {
    block.isReached = block.isException;
    if (block.isReached)
      worklist.push(block.bytes);
  }
  while (!worklist.empty())
    scan(worklist.pop());
}

void OwnedBlocks::scan(Range bytes) {
  forEachPointer(bytes, [&](void *place, uintptr_t word) {
    if (uintptr_t moved = relocated(word); moved != word)
      store(place, load(place) - std::exchange(word, moved) + moved);
    for (Block *block = firstBlockAt(word);
         block != blocks.end() && block->bytes.begin <= word; ++block)
      if (!block->isDead && !std::exchange(block->isReached, true))
        worklist.push(block->bytes);
  });
}

void OwnedBlocks::keep() const {
  for (const Block &block : blocks)
    if (block.isReached) {
      context().actions[block.action].survives = true;
      context().exempt.add(block.bytes);
    }
}

bool OwnedBlocks::copy(const Action &release) {
  size_t size = sizeOfFreedBlock(release);
  void *block = size == 0 ? nullptr : allocateLike(release, size);
  if (!block)
    return false;
  const auto *original = reinterpret_cast<const void *>(release.arguments[0]);
  std::memcpy(block, original, size);
  copies.push({Range::of(original, size), addressOf(block)});
  return true;
}

/// Here a pointer to the end does count, as a vector has one.
const OwnedBlocks::Copy *
OwnedBlocks::firstCopyReaching(uintptr_t address) const {
  const Copy *end = copies.begin() + sortedCopies;
  const Copy *copy = std::partition_point<const Copy *>(
      copies.begin(), end,
      [=](const Copy &copy) { return copy.original.end < address; });
  return copy != end && copy->original.begin <= address ? copy : nullptr;
}

bool OwnedBlocks::wasCopied(uintptr_t address) const {
  return firstCopyReaching(address + 1);
}

uintptr_t OwnedBlocks::relocated(uintptr_t word) const {
  const Copy *copy = firstCopyReaching(word);
  if (!copy)
    return word;
  if (word == copy->original.end && (find(word) || wasCopied(word)))
    fail("cannot roll back: an exception has taken heap blocks that adjoin, so "
         "its pointers to them cannot be told apart. Copy data into the "
         "exception, and do not move it");
  return copy->address + (word - copy->original.begin);
}

void OwnedBlocks::collectWords(const RangeSet &ignored) {
  words.clear();
  for (Block &block : blocks)
    block.hasOtherOwner = false;
  for (const Block &block : blocks)
    if (block.isReached && !ignored.overlaps(block.bytes))
      forEachPointer(block.bytes, [&](void *, uintptr_t word) {
        if (Block *target = find(word))
          target->hasOtherOwner |= target != &block;
        else
          words.push(word);
      });
  std::sort(words.begin(), words.end());
}

static bool isOrphan(const OwnedBlocks::Block &block, const RangeSet &freed) {
  return block.isReached && !block.isException && !block.isLinkedIn &&
         !freed.overlaps(block.bytes);
}

bool OwnedBlocks::reachesAnyBut(const RangeSet &freed) const {
  return std::any_of(blocks.begin(), blocks.end(), [&](const Block &block) {
    return isOrphan(block, freed);
  });
}

void OwnedBlocks::markLinkedIn(uintptr_t pointer) {
  auto mark = [&](void *, uintptr_t word) {
    if (Block *block = find(word);
        block && !block->isDead && !std::exchange(block->isLinkedIn, true))
      worklist.push(block->bytes);
  };
  for (mark(nullptr, pointer); !worklist.empty();)
    forEachPointer(worklist.pop(), mark);
}

void OwnedBlocks::collectOrphanWords(const RangeSet &freed) {
  words.clear();
  for (const Block &block : blocks)
    if (isOrphan(block, freed))
      forEachPointer(block.bytes, [&](void *, uintptr_t word) {
        if (!find(word))
          words.push(word);
      });
  std::sort(words.begin(), words.end());
}

uintptr_t OwnedBlocks::firstWordFrom(uintptr_t low) const {
  const uintptr_t *found = std::lower_bound(words.begin(), words.end(), low);
  return found == words.end() ? UINTPTR_MAX : *found;
}

bool OwnedBlocks::holdsInteger(int value) const {
  return std::any_of(blocks.begin(), blocks.end(), [=](const Block &block) {
    const auto *first = reinterpret_cast<const int *>(block.bytes.begin);
    const auto *last = reinterpret_cast<const int *>(block.bytes.end & -4);
    return block.isReached && std::count(first, last, value) != 0;
  });
}

void OwnedBlocks::release() {
  blocks.release();
  copies.release();
  words.release();
  worklist.release();
}

} // namespace ckpt::rt
