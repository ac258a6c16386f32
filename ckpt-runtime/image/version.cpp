// A process has one runtime: its executable's, if that has one. A library that
// was compiled later may need more than that runtime has.

#include "abi.h"
#include "support/failure.h"

#include <dlfcn.h>

static const void *imageThatDefines(const char *symbol) {
  Dl_info info = {};
  dladdr(dlsym(RTLD_DEFAULT, symbol), &info);
  return info.dli_fbase;
}

/// The first runtime lacks this check, so the call comes to libckpt.so.
static bool isBesideFirstRuntime() {
  return imageThatDefines("__ckpt_begin") !=
         imageThatDefines("__ckpt_require_abi");
}

void __ckpt_require_abi(uint32_t version) {
  if (version > ckpt::abi::Version || isBesideFirstRuntime())
    ckpt::rt::fail("a shared library was compiled by a newer ckpt than the "
                   "program was linked with; link the program again");
}
