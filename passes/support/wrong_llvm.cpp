// Stops a program that loads a plugin built for another version of LLVM.
//
// A plugin brings its own libLLVM, so it loads anywhere, and then misreads the
// objects that its host hands it. LLVM's own check tells only some versions
// apart, and comes after the plugin's initialisers have run.

#include "llvm/Config/llvm-config.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

namespace {

/// The first definition of a symbol, which is the host's if it has one.
struct Definition {
  explicit Definition(const char *Name) : Address(dlsym(RTLD_DEFAULT, Name)) {
    dladdr(Address, &File);
  }

  void *Address;
  Dl_info File = {};
};

[[gnu::constructor(101)]] void refuseAnotherLLVM() {
  Definition Host("LLVMContextCreate"), GetVersion("LLVMGetVersion");
  if (!Host.Address)
    return;

  // An LLVM from before 16 cannot be asked, and our own would answer for it.
  unsigned Major = 0;
  using Query = void (*)(unsigned *, unsigned *, unsigned *);
  if (GetVersion.File.dli_fbase == Host.File.dli_fbase)
    reinterpret_cast<Query>(GetVersion.Address)(&Major, nullptr, nullptr);
  if (Major == LLVM_VERSION_MAJOR)
    return;

  char Found[32] = "an older LLVM";
  if (Major)
    std::snprintf(Found, sizeof Found, "LLVM %u", Major);
  Dl_info Self = {};
  dladdr(reinterpret_cast<void *>(&refuseAnotherLLVM), &Self);
  std::fprintf(stderr,
               "ckpt: error: %s was built for LLVM %d, but has been loaded "
               "into %s (%s). Use clang-%d or opt-%d.\n",
               Self.dli_fname, LLVM_VERSION_MAJOR, Found, Host.File.dli_fname,
               LLVM_VERSION_MAJOR, LLVM_VERSION_MAJOR);
  std::_Exit(1);
}

} // namespace
