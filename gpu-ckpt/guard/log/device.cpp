// The code that a logging clone runs around its kernel's own. It is compiled to
// NVPTX bitcode, which the plugin links into device code for either back end.
//
// A fault may strike this code too. So nothing here is trusted to write where
// it meant to, and no one value decides both a signature and a store.

#include "abi.h"

using namespace ckpt::gpu::log;

namespace {

#define READ(name) uint32_t(__nvvm_read_ptx_sreg_##name())
#define INLINE [[gnu::always_inline]] inline
#define SHARED __attribute__((address_space(3)))

[[clang::loader_uninitialized]] SHARED BlockState block;

INLINE uint32_t add(SHARED uint32_t &to, uint32_t amount) {
  return __atomic_fetch_add(&to, amount, __ATOMIC_RELAXED);
}

INLINE uint32_t kernelLane(const Order &order, uint32_t lane) {
  return (lane + order.placement.laneShift) % WarpSize;
}

/// Returns this thread's number in the kernel's block.
INLINE uint32_t kernelThread(const Order &order) {
  uint32_t thread = READ(tid_x);
  return thread / WarpSize * WarpSize | kernelLane(order, thread);
}

INLINE uint32_t coordinate(uint32_t number, const uint32_t *size,
                           uint32_t axis) {
  // Division is slow, and most shapes have one dimension.
  if (size[1] * size[2] == 1)
    return axis == 0 ? number : 0;
  if (axis == 0)
    return number % size[0];
  return axis == 1 ? number / size[0] % size[1] : number / (size[0] * size[1]);
}

template <class T>
INLINE void putWithin(const void *begin, const void *end, T *at, T value) {
  if (at >= begin && at < end)
    *at = value;
}

template <class T> INLINE void put(const Order &order, T *at, T value) {
  putWithin(order.logBegin, order.logEnd, at, value);
}

INLINE uint32_t *logOf(const Order &order, uint32_t block) {
  return order.log + block * order.logWords;
}

INLINE void addEntry(const Order &order, Header header, uint32_t payload) {
  uint32_t *entry =
      logOf(order, READ(ctaid_x)) + add(block.entries, 1) * EntryWords;
  uint64_t bits = header.pack();
  put(order, entry, uint32_t(bits));
  put(order, entry + 1, uint32_t(bits >> 32));
  put(order, entry + 2, payload);
}

/// Stores the change of the `rank`th of `count` lanes. The halves of a wide one
/// go apart, so that each store is aligned and coalesces.
INLINE void putChange(const Order &order, uint32_t *data, uint32_t rank,
                      uint32_t count, uint64_t change, uint32_t bytes) {
  if (bytes == 1)
    return put(order, reinterpret_cast<uint8_t *>(data) + rank,
               uint8_t(change));
  if (bytes == 2)
    return put(order, reinterpret_cast<uint16_t *>(data) + rank,
               uint16_t(change));
  put(order, data + rank, uint32_t(change));
  if (bytes == 8)
    put(order, data + count + rank, uint32_t(change >> 32));
}

INLINE bool isInWindow(const Order &order, uint64_t address) {
#pragma unroll
  for (const Window &window : order.windows)
    if (address - window.begin < window.bytes)
      return true;
  return order.isOpen && *order.isOpen;
}

} // namespace

uint32_t __ckpt_log_begin(const Order *order) {
  // All threads clear these, since a fault could stop any one from doing so.
  block.signature = block.seal = block.entries = block.dataWords =
      block.refusals = block.isInDoubt = block.ended = 0;
  __syncthreads();
  return READ(ctaid_x) >= order->placement.idleBlocks &&
         kernelThread(*order) < order->threads &&
         (!order->onlyIf || *order->onlyIf);
}

uint32_t __ckpt_log_thread(const Order *order, uint32_t axis) {
  return coordinate(kernelThread(*order), order->block, axis);
}

uint32_t __ckpt_log_block(const Order *order, uint32_t axis) {
  const Placement &placed = order->placement;
  uint32_t number = READ(ctaid_x) - placed.idleBlocks + placed.firstBlock();
  return coordinate(number < placed.blocks ? number : number - placed.blocks,
                    order->grid, axis);
}

void __ckpt_log_sign(const Order *order, uint32_t *signature,
                     const void *address, uint64_t value) {
  *signature += hashOf(uint64_t(address), value) -
                (receiptFor(uint64_t(address)) & order->expected);
}

// This is in the inner loops of tiled kernels, so the hashing is left to the
// thread's end.
void __ckpt_log_hand_over(uint32_t *signature, uint32_t word) {
  *signature = __builtin_rotateleft32(*signature, 5) + word + 1;
}

uint32_t __ckpt_log_admit(const Order *order, uint32_t *used,
                          const void *address, uint32_t bytes) {
  bool isInside = (uint64_t(address) & (bytes - 1)) == 0 &&
                  isInWindow(*order, uint64_t(address));
  *used += wordsFor(bytes);
  if (isInside && *used <= order->room)
    return 1;
  __atomic_fetch_or(&block.refusals,
                    isInside ? Summary::Full : Summary::Outside,
                    __ATOMIC_RELAXED);
  return 0;
}

void __ckpt_log_doubt(uint64_t found, uint64_t meant) {
  if (found == meant)
    __atomic_fetch_or(&block.isInDoubt, 1, __ATOMIC_RELAXED);
}

void __ckpt_log_confirm(uint32_t *signature, const void *address) {
  *signature += receiptFor(uint64_t(address));
}

void __ckpt_log_seal(uint32_t *seal, const void *address, uint64_t before,
                     uint64_t after, uint32_t bytes) {
  uint32_t shift = bytes < 4 ? uint64_t(address) % 4 * 8 : 0;
  *seal += effectOf(uint64_t(address), before << shift, after << shift);
  if (bytes == 8)
    *seal += effectOf(uint64_t(address) + 4, before >> 32, after >> 32);
}

void __ckpt_log_record(const Order *order, const void *address, uint64_t change,
                       uint32_t bytes, uint32_t stride) {
  // The lanes that agree on where lane 0 would store can share an entry.
  uint32_t lane = READ(laneid), sizeLog2 = __builtin_ctz(bytes);
  uint64_t base = uint64_t(address) - kernelLane(*order, lane) * stride * bytes;
  uint32_t group = __nvvm_match_any_sync_i64(__nvvm_activemask(), base);
  uint32_t count = __builtin_popcount(group);
  if (count == 1 && bytes <= 4)
    return addEntry(*order, {uint64_t(address), sizeLog2, Header::Lone, lane},
                    change);

  uint32_t rank = __builtin_popcount(group & READ(lanemask_lt));
  uint32_t hasMask = count != WarpSize, depth = 0;
  uint32_t *end = logOf(*order, READ(ctaid_x) + 1);
  if (rank == 0) {
    uint32_t words = hasMask + (count * bytes + 3) / 4;
    depth = add(block.dataWords, words) + words;
    addEntry(*order,
             {base, sizeLog2, hasMask ? Header::Part : Header::Whole, stride},
             depth);
    if (hasMask)
      put(*order, end - depth, group);
  }
  depth = __nvvm_shfl_sync_idx_i32(group, int(depth), __builtin_ctz(group),
                                   WarpSize - 1);
  putChange(*order, end - depth + hasMask, rank, count, change, bytes);
}

uint32_t __ckpt_log_is_abandoned() { return block.refusals; }

// A barrier would pair with one of the kernel's if a thread has returned early.
// So the last thread to end writes the summary.
void __ckpt_log_end(const Order *order, uint32_t *signature, uint32_t *seal) {
  uint32_t thread = kernelThread(*order);
  uint32_t part = *signature ? hashOf(thread, *signature) : 0;
  add(block.signature, part);
  add(block.seal,
      order->nonce +
          (order->isDry ? part * laneWeight(thread % WarpSize) : *seal));
  __nvvm_membar_cta();
  if (add(block.ended, 1) + 1 < READ(ntid_x))
    return;
  __nvvm_membar_cta();
  Summary &summary = order->summaries[READ(ctaid_x)];
  auto set = [&](uint32_t &field, uint32_t value) {
    putWithin(order->summariesBegin, order->summariesEnd, &field, value);
  };
  set(summary.signature, block.signature);
  set(summary.seal, block.seal);
  set(summary.state, Summary::stateOf(block.entries, block.refusals,
                                      block.isInDoubt, READ(smid)));
  if (!order->isDry)
    set(summary.dataWords, block.dataWords);
}
