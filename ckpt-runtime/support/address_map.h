// A hash table whose keys are addresses, with linear probing.
#ifndef CKPT_RUNTIME_SUPPORT_ADDRESS_MAP_H
#define CKPT_RUNTIME_SUPPORT_ADDRESS_MAP_H

#include "support/pages.h"

#include <cassert>
#include <cstdint>
#include <utility>

namespace ckpt::rt {

template <class T> class AddressMap {
public:
  /// Returns null if \p address has no value.
  T *find(uintptr_t address) const {
    Slot *slot = count == 0 ? nullptr : slotFor(address);
    return slot && slot->address != 0 ? &slot->value : nullptr;
  }

  /// Adds a value of zero if \p address has none.
  T &operator[](uintptr_t address) {
    assert(address != 0 && "zero marks an empty slot");
    if (2 * count >= slots.size())
      grow();
    Slot *slot = slotFor(address);
    if (slot->address == 0) {
      *slot = {address, {}};
      ++count;
    }
    return slot->value;
  }

  void erase(uintptr_t address) {
    assert(find(address) && "the address has no value");
    Slot *slot = slotFor(address);
    slot->address = 0;
    --count;
    // A search would now stop short of the slots that follow, so place them
    // again.
    for (slot = next(slot); slot->address != 0; slot = next(slot)) {
      Slot moved = std::exchange(*slot, {});
      *slotFor(moved.address) = moved;
    }
  }

  bool empty() const { return count == 0; }

  /// Calls visit(address, value) on each entry, in no order.
  template <class Visitor> void forEach(Visitor visit) const {
    for (const Slot &slot : slots)
      if (slot.address != 0)
        visit(slot.address, slot.value);
  }

  void release() {
    slots.release();
    count = 0;
  }

private:
  struct Slot {
    uintptr_t address;
    T value;
  };

  Slot *next(Slot *slot) const {
    return slot + 1 == slots.end() ? slots.begin() : slot + 1;
  }

  /// Returns the slot that has \p address, or else the empty one that it would
  /// take.
  Slot *slotFor(uintptr_t address) const {
    Slot *slot = &slots[address * 0x9E3779B97F4A7C15 >> shift];
    while (slot->address != 0 && slot->address != address)
      slot = next(slot);
    return slot;
  }

  [[gnu::noinline]] void grow() {
    constexpr size_t MinSlots = 128;
    Array<Slot> old = std::exchange(slots, {});
    slots.assign(std::max(MinSlots, 2 * old.size()), {});
    shift = __builtin_clzll(slots.size()) + 1;
    for (const Slot &slot : old)
      if (slot.address != 0)
        *slotFor(slot.address) = slot;
    old.release();
  }

  /// Their number is a power of two.
  Array<Slot> slots;
  size_t count = 0;
  unsigned shift = 0; ///< Turns a hash into an index.
};

} // namespace ckpt::rt

#endif
