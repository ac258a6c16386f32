// Reads the input as a mask. One that is accepted must lie within its variables.

#include "fuzzing.h"
#include "restart/mask.h"

using namespace ckpt::restart;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  writeSealed("input.mask", data, size);
  Masks masks;
  if (!readMasks("input.mask", masks).ok())
    return 0;
  Mask &mask = masks.back();
  require(mask.unite(Mask(mask)).ok());
  for (const MaskedVariable &variable : mask.variables) {
    for (const Runs *runs :
         {&variable.critical, &variable.nonzero, &variable.scratch})
      require(runs->empty() || runs->end()[-1].end() <= variable.count);
    require(variable.magnitudes.empty() ||
            variable.magnitudes.size() == variable.count);
  }
  return 0;
}
