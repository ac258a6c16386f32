// Finds all that other code can reach from what it is given. As in a
// conservative collector, any eight bytes that could be an address are one.

#include "trace/memory.h"

#include <dlfcn.h>

namespace ckpt::trace {

/// Makes the object at \p address foreign, and queues it to be scanned.
void Memory::take(uintptr_t address, const char *culprit) {
  const Object *found = objectAt(address);
  if (!found)
    return;
  const Range object = *found;
  mayRead(object);
  shadow.makeForeign(object.begin, object.size);
  objects.erase(object.begin);
  escapes[object.begin] = {object.size, culprit};
  taken.push_back(object);
}

void Memory::reach(uintptr_t bits, const char *culprit) {
  if (bits < Shadow::PageSize)
    return;
  take(bits, culprit);
  // The address may be one past the end of its object. The pass pads globals
  // and locals, so that this does not make a neighbour escape as well.
  take(bits - 1, culprit);
  if (code.kindOf(bits) == Code::Linked)
    reachNamedGlobals(culprit);
}

void Memory::reachNamedGlobals(const char *culprit) {
  for (uintptr_t global : named)
    take(global, culprit);
  named.clear();
  unexported = 0;
}

void Memory::scan(Range range, const char *culprit) {
  for (size_t i = 0; i + sizeof(uintptr_t) <= range.size; ++i) {
    uintptr_t bits;
    std::memcpy(&bits, reinterpret_cast<void *>(range.begin + i), sizeof bits);
    if (bits >> 48 == 0)
      reach(bits, culprit);
  }
}

void Memory::scanTaken(const char *culprit) {
  while (!taken.empty()) {
    Range object = taken.back();
    taken.pop_back();
    scan(object, culprit);
  }
}

/// Lets escape whatever the foreign bytes in \p written point to. An address
/// may be written a byte at a time, so this looks at whole words.
void Memory::publish(Range written) {
  constexpr uintptr_t Odd = sizeof(uintptr_t) - 1;
  uintptr_t begin = written.begin & ~Odd, end = (written.end() + Odd) & ~Odd;
  const char *culprit = "code that was not analysed, through shared memory";
  scan({begin, end - begin}, culprit);
  scanTaken(culprit);
}

void Memory::escape(uintptr_t bits, const char *culprit) {
  reach(bits, culprit);
  scanTaken(culprit);
}

void Memory::escapeLocals(const char *culprit) {
  for (const Object &local : own->locals)
    take(local.begin, culprit);
  scanTaken(culprit);
}

void Memory::escapeNamedGlobals(const char *culprit) {
  reachNamedGlobals(culprit);
  scanTaken(culprit);
}

void Memory::escapeExportedGlobals(const char *culprit) {
  for (; unexported < named.size(); ++unexported) {
    auto *global = reinterpret_cast<void *>(named[unexported]);
    if (Dl_info symbol; dladdr(global, &symbol) && symbol.dli_saddr == global)
      take(named[unexported], culprit);
  }
  scanTaken(culprit);
}

void Memory::escapeExposedGlobals() {
  const char *culprit = "code that was not analysed";
  for (uintptr_t global : exposed)
    take(global, culprit);
  exposed.clear();
  scanTaken(culprit);
}

const char *Memory::culpritOf(uintptr_t address) const {
  auto after = escapes.upper_bound(address);
  if (after == escapes.begin())
    return nullptr;
  auto [begin, escape] = *--after;
  return address - begin < escape.size ? escape.culprit : nullptr;
}

} // namespace ckpt::trace
