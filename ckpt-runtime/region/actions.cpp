// The entry points that put off a call until a region ends.

#include "region/context.h"

using namespace ckpt;
using namespace ckpt::rt;

void __ckpt_allocated(void *block, size_t size, abi::Callback release,
                      uintptr_t extra) {
  if (block && isRegionOpen())
    addAction({Action::OnRollback,
               release,
               {reinterpret_cast<uintptr_t>(block), extra, 0},
               std::max<size_t>(size, 1)});
}

void __ckpt_defer(abi::Callback function, uintptr_t a, uintptr_t b,
                  uintptr_t c) {
  if (isRegionOpen())
    addAction({Action::OnCommit, function, {a, b, c}});
  else
    function(a, b, c);
}
