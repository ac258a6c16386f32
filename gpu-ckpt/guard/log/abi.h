// What the logging clone of a kernel and the guard know of each other. Compiled
// objects depend on this, so a change must raise abi::KernelVersion.
//
// A clone exchanges where its kernel stores, and logs old ^ new. Those changes
// commute. So they can be undone in any order, and an address with several
// writers still ends with its oldest value.
//
// Each block has a part of the log, with entries at its start and their data at
// its end. An entry has the lanes of a warp whose addresses are affine.
#ifndef CKPT_GPU_GUARD_LOG_ABI_H
#define CKPT_GPU_GUARD_LOG_ABI_H

// Device code is built without the C++ library.
#include <stdint.h>

#ifdef __CUDACC__
#define CKPT_LOG_INLINE __host__ __device__ inline
#else
#define CKPT_LOG_INLINE inline __attribute__((always_inline))
#endif

namespace ckpt::gpu::log {

constexpr uint32_t WarpSize = 32;

/// A store is logged in pieces of at most this many bytes.
constexpr uint32_t MaxPiece = 8;

/// The first two words of an entry. The third is its payload.
struct Header {
  enum Kind : uint32_t {
    /// The payload is the change of one lane, whose number is `detail`.
    Lone,
    /// The payload says how many words before the end of the block's log the
    /// data is. That has a mask of lanes, and then their changes.
    Part,
    /// The same for all lanes, with no mask.
    Whole
  };
  static constexpr uint32_t AddressBits = 50, DetailBits = 10;

  /// Unless the entry is Lone, the kernel's lane i has changed `detail` * i
  /// pieces past this address.
  uint64_t address;
  uint32_t sizeLog2;
  Kind kind;
  uint32_t detail;

  CKPT_LOG_INLINE uint64_t pack() const {
    return address | uint64_t(sizeLog2 | kind << 2 | detail << 4)
                         << AddressBits;
  }
  static CKPT_LOG_INLINE Header unpack(uint64_t bits) {
    auto tags = uint32_t(bits >> AddressBits);
    return {bits & ((uint64_t(1) << AddressBits) - 1), tags & 3,
            Kind(tags >> 2 & 3), tags >> 4};
  }
};

constexpr uint32_t EntryWords = 3;

/// Returns the most words of the log that one lane's piece can take.
CKPT_LOG_INLINE constexpr uint32_t wordsFor(uint32_t pieceBytes) {
  return pieceBytes <= 4 ? EntryWords : EntryWords + 3;
}

/// Returns the hash of a value at an address. Signatures are sums of these, so
/// the order of stores does not matter.
CKPT_LOG_INLINE uint32_t hashOf(uint64_t address, uint64_t value) {
  uint64_t mixed = address * 0x9e3779b97f4a7c15 ^ value;
  mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
  return (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93 >> 32;
}

/// Returns the effect of changing part of a 32-bit word, whose bits are in
/// their places. It is linear, so the effects of stores of any sizes add up to
/// that of their net change, and those of an exact undo cancel them.
CKPT_LOG_INLINE uint32_t effectOf(uint64_t address, uint32_t before,
                                  uint32_t after) {
  return (after - before) *
         uint32_t(address / 4 * 0x9e3779b97f4a7c15 >> 32 | 1);
}

/// What one block did in one execution.
struct Summary {
  /// Why a thread gave up in place of storing.
  enum Refusal : uint32_t { Outside = 1, Full = 2 };
  static constexpr uint32_t EntryBits = 20;

  /// A sum over its threads, of a hash of each one's number and signature. The
  /// number keeps a fault from signing alike when it moves to another thread.
  uint32_t signature;
  /// The sum of the effects of its stores, and Order::nonce for each thread. In
  /// place of the effects, a dry run has each thread's part of the signature
  /// times its laneWeight.
  uint32_t seal;
  uint32_t state;
  uint32_t dataWords;

  static CKPT_LOG_INLINE uint32_t stateOf(uint32_t entries, uint32_t refusals,
                                          bool isInDoubt,
                                          uint32_t multiprocessor) {
    return entries | (refusals | isInDoubt << 2 | multiprocessor << 4)
                         << EntryBits;
  }
  CKPT_LOG_INLINE uint32_t entries() const {
    return state & ((1 << EntryBits) - 1);
  }
  CKPT_LOG_INLINE uint32_t refusals() const { return state >> EntryBits & 3; }
  /// Whether a careful store could not tell if it had written its value, or
  /// another thread had. Its entry may then lack the change.
  CKPT_LOG_INLINE bool isInDoubt() const { return state >> EntryBits & 4; }
  CKPT_LOG_INLINE uint32_t multiprocessor() const {
    return state >> (EntryBits + 4);
  }
};

CKPT_LOG_INLINE uint32_t laneWeight(uint32_t lane) { return 2 * lane + 1; }

/// Memory that an execution may store to.
struct Window {
  uint64_t begin, bytes;
};
constexpr uint32_t WindowCount = 4;

/// Where the blocks and threads of a kernel run in one execution. The clone's
/// grid and blocks have one dimension, and its blocks have whole warps.
struct Placement {
  /// This many blocks at the start of the clone's grid do nothing.
  uint32_t idleBlocks;
  /// The kernel's lane i is the device's lane i - laneShift.
  uint32_t laneShift;
  /// The execution runs `count` of the kernel's `blocks`, from `first` on and
  /// wrapping around.
  uint32_t blocks, count, first;
  /// If this is not null, `first` moves on by `count` for each turn.
  const unsigned long long *turn;

  CKPT_LOG_INLINE uint32_t firstBlock() const {
    return turn ? (first + *turn % blocks * count) % blocks : first;
  }
};

/// Returns what a store adds to a signature by happening. It depends on the
/// address, or a lane that always skips its stores would sign alike each time.
CKPT_LOG_INLINE uint32_t receiptFor(uint64_t address) {
  return uint32_t(address) * 0x2545f491 | 1;
}

/// The last argument of a clone.
struct Order {
  uint32_t grid[3], block[3], threads;
  /// A dry run signs its stores, and does not make them.
  uint32_t isDry;
  /// Whether to read each old value twice, in case a fault strikes one read.
  uint32_t isCareful;
  /// All ones, or zero in a dry run. It masks the receipt that is taken from a
  /// signature for each store, so that a fault which skips one shows.
  uint32_t expected;
  /// Keeps a summary from passing if it is an earlier launch's, or if it was
  /// written before all threads had ended.
  uint32_t nonce;
  /// The words of the log that each thread may take.
  uint32_t room;
  Placement placement;
  /// If not null, no block works unless this is not zero.
  const unsigned long long *onlyIf;
  /// If not null and not zero, stores outside the windows happen too.
  const unsigned long long *isOpen;
  Window windows[WindowCount];

  /// Each block of the clone's grid has `logWords` of the log, and a summary.
  uint32_t *log;
  uint64_t logWords;
  Summary *summaries;
  /// These repeat the bounds of the two, so that the optimiser cannot drop the
  /// test by which a fault is kept from writing elsewhere.
  const void *logBegin, *logEnd, *summariesBegin, *summariesEnd;
};

/// The sums of one block, in shared memory.
struct alignas(16) BlockState {
  uint32_t signature, seal, entries, dataWords, refusals, isInDoubt, ended;
};

} // namespace ckpt::gpu::log

// These run on the device, inlined in a clone. `signature`, `seal` and `used`
// are a thread's own variables, which start as zeros.
extern "C" {

/// Each thread of a block calls this first. Returns whether it has work.
uint32_t __ckpt_log_begin(const ckpt::gpu::log::Order *order);
void __ckpt_log_end(const ckpt::gpu::log::Order *order, uint32_t *signature,
                    uint32_t *seal);

/// These return the kernel's threadIdx and blockIdx.
uint32_t __ckpt_log_thread(const ckpt::gpu::log::Order *order, uint32_t axis);
uint32_t __ckpt_log_block(const ckpt::gpu::log::Order *order, uint32_t axis);

void __ckpt_log_sign(const ckpt::gpu::log::Order *order, uint32_t *signature,
                     const void *address, uint64_t value);
/// Signs a word that the thread gives to others of its block.
void __ckpt_log_hand_over(uint32_t *signature, uint32_t word);
/// Returns whether a store may happen. If not, the thread must end.
uint32_t __ckpt_log_admit(const ckpt::gpu::log::Order *order, uint32_t *used,
                          const void *address, uint32_t bytes);
/// These three follow a store. They are apart, so that no one fault can spoil
/// both the log and what checks it.
void __ckpt_log_confirm(uint32_t *signature, const void *address);
void __ckpt_log_seal(uint32_t *seal, const void *address, uint64_t before,
                     uint64_t after, uint32_t bytes);
/// The lanes' addresses are likely to be `stride` pieces apart.
void __ckpt_log_record(const ckpt::gpu::log::Order *order, const void *address,
                       uint64_t change, uint32_t bytes, uint32_t stride);
/// Follows a careful store that seems to have failed, and has `found` a value.
void __ckpt_log_doubt(uint64_t found, uint64_t meant);
/// Returns whether a thread of this block has ended early. The others must not
/// then use what it should have given them.
uint32_t __ckpt_log_is_abandoned();
}

#endif
