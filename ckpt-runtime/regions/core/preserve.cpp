// The ranges that a program preserves at run time.

#include "regions/core/context.h"
#include "regions/image/images.h"
#include "regions/log/preserved_ranges.h"
#include "support/failure.h"

#include <ckpt/ckpt.h>

using namespace ckpt;
using namespace ckpt::rt;

static void chooseReplay(bool isEmpty) {
  aroundPreserved = isEmpty ? nullptr : &ReplayAroundPreserved;
  ++preservedVersion;
}

void ckpt_preserve(const void *address, size_t size) noexcept {
  if (!address ? size != 0 : size >> abi::TagShift != 0)
    fail("ckpt_preserve was given %zu bytes at %p, which is no object", size,
         address);
  if (address)
    PreservedRanges::set(Range::of(address, size), chooseReplay);
}

void ckpt_unpreserve(const void *address) noexcept {
  ckpt_preserve(address, 0);
}
