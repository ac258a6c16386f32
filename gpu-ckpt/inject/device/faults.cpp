// The device's part of fault injection. It is compiled to NVPTX bitcode, which
// the plugin links into device code for either back end.

#include "../abi.h"

using namespace ckpt::inject;

namespace {

constexpr uint64_t Never = ~uint64_t(0);

#define READ(name) uint64_t(unsigned(__nvvm_read_ptx_sreg_##name()))
#define LINEAR(index, size)                                                    \
  (READ(index##_x) +                                                           \
   READ(size##_x) * (READ(index##_y) + READ(size##_y) * READ(index##_z)))

uint64_t transientFaults(const Thread &self) {
  return self.order.isPermanent ? 0 : self.order.faultCount;
}

bool isMine(const Thread &self, const Fault &fault) {
  return fault.place.launch == self.order.launch &&
         fault.place.thread == self.index;
}

/// Sets the countdown for the next fault, once `done` results are computed.
void aim(Thread &self, uint64_t done) {
  self.goal = Never;
  if (self.order.isPermanent && self.order.brokenUnit == self.unit)
    self.goal = done + 1;
  for (uint64_t i = 0; i < transientFaults(self); ++i)
    if (const Fault &fault = self.order.faults[i];
        isMine(self, fault) && fault.place.result >= done &&
        fault.place.result < self.goal)
      self.goal = fault.place.result + 1;
  self.countdown = self.goal - done;
}

/// Damages a value of `bits` bits. Flips begin at `first`.
void corrupt(uint8_t *value, uint32_t bits, uint32_t first, Model model,
             uint64_t random) {
  auto flip = [&](uint32_t bit) { value[bit / 8] ^= 1 << bit % 8; };
  switch (model) {
  case Model::DoubleBit:
    if (bits > 1)
      flip(first + 1 < bits ? first + 1 : first - 1);
    [[fallthrough]];
  case Model::SingleBit:
    return flip(first);
  case Model::Random:
  case Model::Zero:
    for (uint32_t bit = 0; bit < bits; ++bit) {
      random = random * 6364136223846793005 + 1442695040888963407;
      bool wanted = model == Model::Random && random >> 63;
      if (wanted != (value[bit / 8] >> bit % 8 & 1))
        flip(bit);
    }
    return;
  case Model::Harmless:
    return;
  }
}

/// The aligned 64 bits that hold `bit`.
uint64_t wordAround(const uint8_t *value, uint32_t bits, uint32_t bit) {
  uint64_t word = 0;
  for (uint32_t i = bit / 64 * 64; i < bits && i / 64 == bit / 64; ++i)
    word |= uint64_t(value[i / 8] >> i % 8 & 1) << i % 64;
  return word;
}

/// Keeps the end of a text that is too long.
template <uint32_t Size> void copyText(char (&to)[Size], const char *text) {
  uint32_t length = 0;
  while (text[length])
    ++length;
  uint32_t skipped = length < Size ? 0 : length + 1 - Size;
  for (uint32_t i = skipped; i <= length; ++i)
    to[i - skipped] = text[i];
}

void fire(Thread &self, Fault &fault, uint64_t random, const Site &site,
          uint8_t *value) {
  uint32_t bit = random % site.bits;
  uint64_t before = wordAround(value, site.bits, bit);
  corrupt(value, site.bits, bit, self.order.model, random);
  if (self.hasFired)
    return;
  self.hasFired = self.order.isPermanent;
  FaultRecord &record = fault.record;
  if (record.hasFired)
    return;
  record.hasFired = 1;
  record.site = site.number;
  record.unit = self.unit;
  record.line = site.line;
  record.bits = site.bits;
  record.before = before;
  record.after = wordAround(value, site.bits, bit);
  copyText(record.operation, site.operation);
  copyText(record.file, site.file);
  // The kernel may not live to flush this.
  __nvvm_membar_sys();
}

} // namespace

uint32_t __ckpt_inject_is_chosen(const Order *order) {
  uint64_t block = LINEAR(ctaid, nctaid);
  return block >= order->firstBlock && block <= order->lastBlock;
}

void __ckpt_inject_begin(Thread *self, const Order *order) {
  uint64_t inBlock = LINEAR(tid, ntid);
  uint64_t blockSize = READ(ntid_x) * READ(ntid_y) * READ(ntid_z);
  self->order = *order;
  self->index = LINEAR(ctaid, nctaid) * blockSize + inBlock;
  self->unit = order->unit == Unit::Lane ? inBlock % 32 : READ(smid);
  self->work = {};
  self->hasFired = 0;
  uint64_t done = 0;
  for (uint64_t i = 0; i < transientFaults(*self); ++i)
    if (isMine(*self, order->faults[i]))
      done = order->faults[i].progress;
  aim(*self, done);
}

[[gnu::noinline, gnu::cold]] void
__ckpt_inject_strike(Thread *self, const Site *site, uint8_t *value) {
  const Order &order = self->order;
  if (order.isPermanent && order.brokenSite == site->number)
    fire(*self, *order.faults, order.brokenBits, *site, value);
  for (uint64_t i = 0; i < transientFaults(*self); ++i)
    if (Fault &fault = order.faults[i];
        isMine(*self, fault) && fault.place.result + 1 == self->goal)
      fire(*self, fault, fault.random, *site, value);
  aim(*self, self->goal);
}

void __ckpt_inject_end(Thread *self) {
  const Order &order = self->order;
  uint64_t done = self->goal - self->countdown;
  if (order.counts)
    order.counts[self->index] += done;
  if (order.work) {
    order.work[self->index].instructions += self->work.instructions;
    order.work[self->index].globalBytes += self->work.globalBytes;
  }
  for (uint64_t i = 0; i < transientFaults(*self); ++i)
    if (isMine(*self, order.faults[i]))
      order.faults[i].progress = done;
}
