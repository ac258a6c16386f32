// --ckpt-verify for histories: notices that the program has changed or freed,
// outside any step, something that a kept step wrote.
#ifndef CKPT_RUNTIME_REGIONS_HISTORY_EXPECTED_WORDS_H
#define CKPT_RUNTIME_REGIONS_HISTORY_EXPECTED_WORDS_H

#include "regions/history/changes.h"

namespace ckpt::rt {

class ExpectedWords {
public:
  /// Notes the present value and heap block of each of \p changes. The caller
  /// frees the result.
  static ExpectedWords *create(const Changes &changes);

  /// Aborts if any of them is now another. \p operation is "undo" or "redo".
  void check(const Changes &changes, const char *operation) const;

private:
  struct Word {
    uintptr_t address;
    uint64_t value;
    uint64_t block; ///< Its serial number, or zero if it is not on the heap.
  };

  Span<Word> words;
};

} // namespace ckpt::rt

#endif
