// Finds the instrumented clones of libstdc++ by address. Their symbols are
// looked up only when a region first needs one, so that programs start no
// slower.

#include "regions/abi.h"
#include "regions/libstdc++/console.h"
#include "regions/libstdc++/unnamed.h"

#include <atomic>
#include <cstring>
#include <dlfcn.h>
#include <link.h>

using namespace ckpt::libstdcxx;
using ckpt::abi::LibraryClone;

#pragma GCC visibility push(hidden)
extern "C" const LibraryClone __ckpt_exceptions_clones[],
    __ckpt_facets_clones[], __ckpt_ios_base_clones[], __ckpt_list_clones[],
    __ckpt_once_clones[], __ckpt_resources_clones[], __ckpt_streams_clones[],
    __ckpt_cxx14_clones[], __ckpt_strings_clones[], __ckpt_tree_clones[],
    __ckpt_virtuals_clones[];
#pragma GCC visibility pop

namespace {

constexpr const LibraryClone *Tables[] = {
    __ckpt_tree_clones,       __ckpt_list_clones,     __ckpt_strings_clones,
    __ckpt_exceptions_clones, __ckpt_virtuals_clones, __ckpt_ios_base_clones,
    __ckpt_streams_clones,    __ckpt_cxx14_clones,    __ckpt_facets_clones,
    __ckpt_resources_clones,  __ckpt_once_clones};

char *at(const LibraryClone *table, int32_t offset) {
  return const_cast<char *>(reinterpret_cast<const char *>(table)) + offset;
}

/// See emitLibraryClones for why AArch64 differs.
void *functionAt(const LibraryClone *table, int32_t offset) {
#ifdef __aarch64__
  return *reinterpret_cast<void **>(at(table, offset));
#else
  return at(table, offset);
#endif
}

/// Callers cache a clone, so the image that supplied it must stay loaded.
void pinThisImage() {
  Dl_info info;
  link_map *image = nullptr;
  if (!dladdr1(Tables, &info, reinterpret_cast<void **>(&image),
               RTLD_DL_LINKMAP) ||
      !*image->l_name)
    return;
  // Naming dlopen outright would draw a warning from every static link.
  if (void *open = dlsym(RTLD_DEFAULT, "dlopen"))
    reinterpret_cast<decltype(&dlopen)>(open)(
        image->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

/// The cache holds the addresses of the names, in the order of the tables.
/// Threads may race to fill it, since they store the same values.
constexpr size_t CacheSize = 2048;
std::atomic<void *> cache[CacheSize];

void *lookUp(const char *name, size_t index) {
  void *address = index < CacheSize ? cache[index].load() : nullptr;
  if (address)
    return address;
  address = dlsym(RTLD_DEFAULT, name);
  if (!address) {
    dlerror();
    address = cache; // Matches no function.
  }
  if (index < CacheSize)
    cache[index] = address;
  return address;
}

template <class Predicate> void *cloneWhere(Predicate matches) {
  for (const LibraryClone *table : Tables)
    for (const LibraryClone *entry = table; entry->name != 0; ++entry)
      if (matches(at(table, entry->name), functionAt(table, entry->function))) {
        pinThisImage();
        return functionAt(table, entry->clone);
      }
  return nullptr;
}

} // namespace

void *findClone(void *function) asm(CKPT_LIBSTDCXX_FINDER);

void *findClone(void *function) {
  size_t index = 0;
  if (void *clone = cloneWhere([&](const char *name, void *linked) {
        return linked == function || lookUp(name, index++) == function;
      }))
    return clone;
  if (const char *substitute = substituteFor(function))
    return cloneWhere([=](const char *name, void *) {
      return !std::strcmp(name, substitute);
    });
  return isUnnamedReader(function) ? function : nullptr;
}

/// See abi::LibstdcxxAnchor.
extern "C" const char __ckpt_libstdcxx = 0;

[[gnu::used, gnu::retain, gnu::section(CKPT_PRESERVED_SECTION)]]
static ckpt::abi::KeepGlobals lister = keepConsoleBuffers;
