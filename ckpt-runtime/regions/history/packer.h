// Turns the undo log of a step into its Changes. It replays the records into
// copies of the blocks that they touch, so that the oldest value of each byte
// stays, and then compares the copies with the program's memory.
//
// A changed word keeps all the bytes that the step wrote, so that an undo puts
// a value back whole. Of bytes that the step may only have read, it keeps just
// the changed ones, so that others may change the rest.
#ifndef CKPT_RUNTIME_REGIONS_HISTORY_PACKER_H
#define CKPT_RUNTIME_REGIONS_HISTORY_PACKER_H

#include "regions/history/changes.h"

namespace ckpt::rt {

class Packer {
public:
  void start();
  /// Adds the records from \p begin to \p end, which are older than any before.
  void add(const char *begin, char *end);
  /// Leaves out the bytes in \p exempt, and the preserved ranges. Both sets
  /// must be sealed. The result is valid until the next start().
  Changes finish(const RangeSet &exempt, const RangeSet &watched);

  /// Encloses the bytes in `watched` that are among the changes.
  Range watchedHull() const { return hull; }

  size_t bytesInUse() const { return blocks.bytes(); }
  void release();

private:
  static constexpr size_t BlockSize = 256;
  /// Has a bit for each byte of a block.
  using Bits = uint8_t[BlockSize / 8];

  struct Block {
    char old[BlockSize];
    /// The bytes of `old` that count, by the kind of their records.
    Bits written, accessed;
    uintptr_t key;
    size_t slot;

    uintptr_t address() const { return key - (BlockSize - 1); }
    uint64_t held(size_t offsetOfLine) const {
      return load(written + offsetOfLine / 8) |
             load(accessed + offsetOfLine / 8);
    }
  };
  /// A key is the last address of a block, and is zero in an empty slot.
  struct Slot {
    uintptr_t key;
    size_t offset; ///< In `blocks`, in bytes.
  };

  size_t firstSlot(uintptr_t key) const {
    return key * 0x9E3779B97F4A7C15 >> shift;
  }
  Block &blockOf(uintptr_t address);
  Block &findOrAdd(uintptr_t key);
  void place(Block &block);

  char *addWords(const char *begin, char *end);
  void addBytes(Range range, const char *old, bool isWritten);
  void addSum(Range integer, uint64_t delta);
  void keepLine(uintptr_t line, const char *old, uint64_t held,
                uint64_t written);
  void keepSums(const RangeSet &exempt, const RangeSet &watched);
  void watch(Range bytes) {
    hull = hull.size() == 0 ? bytes : hull.join(bytes);
  }

  Array<Block> blocks;
  Array<Slot> index; ///< Open addressing.
  unsigned shift = 0;

  Array<WordRecord> words, sums;
  Array<LineRecord> lines;
  Range hull;
};

} // namespace ckpt::rt

#endif
