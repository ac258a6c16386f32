// The entry points that turn a call to a function into a call to its
// instrumented clone.

#include "regions/core/context.h"
#include "regions/image/clones.h"

#include <cstring>

using namespace ckpt;
using namespace ckpt::rt;

[[gnu::weak]] extern const abi::Clones takenClones asm(CKPT_TAKEN_CLONES);

void rt::addTakenClones() { __ckpt_add_clones(&takenClones); }

void *__ckpt_find_clone(void *function, const abi::Clones *clones,
                        const char *line, int isDeclaredPure) {
  __ckpt_add_clones(clones);
  if (void *clone = findClone(function)) {
    cacheClone(function, clone);
    return clone;
  }
  if (!isDeclaredPure)
    noteUnknown({nullptr, function, line});
  return function;
}

void *__ckpt_clone(void *function) {
  return __ckpt_find_clone(function, nullptr, nullptr, /*isDeclaredPure=*/0);
}

/// Returns null if a call through \p slot cannot be undone.
static void *targetFor(const abi::CallSlot &slot) {
  const abi::Clone *entry = slot.candidate;
  if (entry && entry->function == slot.function)
    return entry->writtenArguments & ~slot.deadArguments ? entry->clone
                                                         : entry->function;
  if (!entry || entry->function)
    return findClone(slot.function);
  // This entry is for a library's function. It applies unless the program has
  // its own definition.
  if (void *own = findCompiledClone(slot.function))
    return own;
  requireKnownLibstdcxx();
  return entry->clone;
}

void *__ckpt_resolve(abi::CallSlot *slot) {
  void *target = targetFor(*slot);
  if (!target && slot->isDeclaredPure)
    target = slot->function;
  if (!target) {
    const char *name = reinterpret_cast<const char *>(slot + 1);
    const char *line = name + std::strlen(name) + 1;
    noteUnknown({name, slot->function, *line ? line : nullptr});
    return slot->function;
  }
  if (__atomic_load_n(&slot->target, __ATOMIC_RELAXED) != target)
    __atomic_store_n(&slot->target, target, __ATOMIC_RELAXED);
  return target;
}
