#include "restart/format/zstd.h"

#include <cassert>
#include <dlfcn.h>
#include <pthread.h>
#include <zstd.h>

namespace ckpt::restart {

#define CKPT_ZSTD_FUNCTIONS(X)                                                 \
  X(isError)                                                                   \
  X(createCCtx)                                                                \
  X(freeCCtx)                                                                  \
  X(compressCCtx)                                                              \
  X(createDCtx)                                                                \
  X(freeDCtx)                                                                  \
  X(decompressDCtx)

static struct {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declarator.
#define CKPT_DECLARE(name) decltype(ZSTD_##name) *name;
  CKPT_ZSTD_FUNCTIONS(CKPT_DECLARE)
  bool isLoaded;
} library;

static void loadLibrary() {
  void *handle = dlopen("libzstd.so.1", RTLD_NOW);
  if (!handle)
    return;
#define CKPT_FIND(name)                                                        \
  library.name =                                                               \
      reinterpret_cast<decltype(library.name)>(dlsym(handle, "ZSTD_" #name));  \
  if (!library.name)                                                           \
    return;
  CKPT_ZSTD_FUNCTIONS(CKPT_FIND)
  library.isLoaded = true;
}

Status Zstd::load() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, loadLibrary);
  if (!library.isLoaded)
    return error(CKPT_ERROR_SYSTEM,
                 "compression needs libzstd.so.1, which cannot be loaded");
  return {};
}

Zstd::~Zstd() {
  if (compressor)
    library.freeCCtx(compressor);
  if (decompressor)
    library.freeDCtx(decompressor);
}

size_t Zstd::compress(int level, const char *data, size_t size, char *out) {
  assert(library.isLoaded && "load() must come first");
  if (!compressor)
    compressor = library.createCCtx();
  if (!compressor)
    return 0;
  size_t result =
      library.compressCCtx(compressor, out, size - 1, data, size, level);
  return library.isError(result) ? 0 : result;
}

bool Zstd::decompress(const char *frame, size_t size, char *out,
                      size_t outSize) {
  assert(library.isLoaded && "load() must come first");
  if (!decompressor)
    decompressor = library.createDCtx();
  if (!decompressor)
    outOfMemory();
  size_t result =
      library.decompressDCtx(decompressor, out, outSize, frame, size);
  return !library.isError(result) && result == outSize;
}

} // namespace ckpt::restart
