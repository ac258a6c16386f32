// Each C++ image brings its own copy of the support. The one loaded first
// answers for all, unless another has linked libstdc++ statically.

#include "image/libraries.h"

#include "abi.h"
#include "image/images.h"
#include "support/failure.h"
#include "support/keep_errno.h"

#include <algorithm>
#include <atomic>

namespace ckpt::rt {
namespace {

constexpr size_t MaxLibraries = 4096;

/// Nobody takes a lock, so one that is unloaded leaves a null behind.
std::atomic<const abi::Library *> libraries[MaxLibraries];
std::atomic<size_t> libraryCount;

bool replace(const abi::Library *old, const abi::Library *next) {
  return std::any_of(libraries, libraries + libraryCount, [=](auto &slot) {
    const abi::Library *expected = old;
    return slot.compare_exchange_strong(expected, next);
  });
}

} // namespace

void *findLibraryTwin(void *function) {
  KeepErrno keepErrno;
  void *twin = nullptr;
  for (size_t i = 0; !twin && i < libraryCount; ++i)
    if (const abi::Library *library = libraries[i])
      twin = library->findTwin(function);
  return twin;
}

void keepLibraryGlobals() {
  for (size_t i = 0; i < libraryCount; ++i)
    if (const abi::Library *library = libraries[i])
      library->keepGlobals();
}

} // namespace ckpt::rt

using namespace ckpt::rt;

void __ckpt_register_library(const ckpt::abi::Library *library) {
  while (!replace(nullptr, library))
    if (++libraryCount == MaxLibraries)
      fail("too many C++ libraries built with ckpt are loaded");
  forgetTwins();
}

void __ckpt_unregister_library(const ckpt::abi::Library *library) {
  replace(library, nullptr);
  forgetTwins();
}
