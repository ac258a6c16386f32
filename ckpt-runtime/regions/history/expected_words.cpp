#include "regions/history/expected_words.h"

#include "regions/log/preserved_ranges.h"
#include "regions/verify/live_blocks.h"
#include "support/failure.h"

#include <cstdlib>
#include <new>

namespace ckpt::rt {

static uint64_t blockOf(uintptr_t address, uint64_t mask) {
  return verify::LiveBlocks().serialAt(address + __builtin_ctzll(mask));
}

ExpectedWords *ExpectedWords::create(const Changes &changes) {
  size_t most = changes.words.count + LineSize / 8 * changes.lines.count +
                changes.sums.count;
  void *block = std::malloc(sizeof(ExpectedWords) + most * sizeof(Word));
  if (!block)
    fail("verify: there is no memory for a copy of a step");
  auto *result = new (block) ExpectedWords();
  Span<Word> &words = result->words;
  words.first = reinterpret_cast<Word *>(result + 1);
  changes.filterWords([&](uintptr_t address, uint64_t mask, const char *) {
    if (mask != 0)
      words.first[words.count++] = {address,
                                    load(reinterpret_cast<void *>(address)),
                                    blockOf(address, mask)};
    return mask;
  });
  return result;
}

void ExpectedWords::check(const Changes &changes, const char *operation) const {
  const Word *next = words.begin();
  changes.filterWords([&](uintptr_t address, uint64_t mask, const char *other) {
    if (mask == 0)
      return mask;
    // The variables of a thread that has ended have left the changes since.
    while (next->address != address)
      ++next;
    const Word &word = *next++;
    uint64_t restored = mask & ~PreservedRanges::Reader()->maskOfWord(address);
    if (restored == 0)
      return mask;
    if (word.block != 0 && word.block != blockOf(address, mask))
      fail(
          "verify: cannot %s a step that wrote %#zx, since the program has "
          "freed "
          "that block outside any step. Free it in a step, or first forget the "
          "steps that wrote it",
          operation, address + __builtin_ctzll(restored));
    // Atomic additions commute with those of others.
    uint64_t differing =
        other ? restored & nonzeroBytes(word.value ^
                                        load(reinterpret_cast<void *>(address)))
              : 0;
    if (differing != 0)
      fail("verify: cannot %s a step that wrote %#zx, since the program has "
           "changed that outside any step. Change it in a step, or preserve it",
           operation, address + __builtin_ctzll(differing));
    return mask;
  });
}

} // namespace ckpt::rt
