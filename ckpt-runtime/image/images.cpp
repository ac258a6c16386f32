// A twin is found by the address of its function, and not by a symbol of its
// own. So it always belongs to the definition that the linker chose.
//
// Loading an image only notes where its tables are. They are read when a region
// first calls across translation units.

#include "image/images.h"

#include "abi.h"
#include "image/libraries.h"
#include "image/twin_table.h"
#include "support/failure.h"
#include "support/lock.h"

#include <dlfcn.h>
#include <link.h>

namespace ckpt::rt {
namespace {

constexpr size_t MaxImages = 4096;

/// Readers take no lock, so an image that is unloaded leaves a null behind.
std::atomic<const abi::Image *> images[MaxImages];
std::atomic<size_t> imageCount;

TwinTable twins;
/// Whether `twins` reflects all of `images`.
std::atomic<bool> isIndexed;
/// The value of a function that is known to have no twin.
char noTwin;

pthread_mutex_t writerMutex = PTHREAD_MUTEX_INITIALIZER;

void lockWriter() { pthread_mutex_lock(&writerMutex); }
void unlockWriter() { pthread_mutex_unlock(&writerMutex); }

template <class Visitor> void forEachImage(Visitor visit) {
  for (size_t i = 0, count = imageCount; i < count; ++i)
    if (const abi::Image *image = images[i])
      visit(*image);
}

void *findIndexed(void *function) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once,
               [] { pthread_atfork(lockWriter, unlockWriter, unlockWriter); });

  Lock lock(writerMutex);
  if (!isIndexed)
    forEachImage([](const abi::Image &image) {
      for (const abi::Twin *pair = image.twinsBegin; pair != image.twinsEnd;
           ++pair)
        if (pair->function)
          twins.set(pair->function, pair->twin);
    });
  isIndexed = true;
  return twins.find(function);
}

/// In an executable that is not position-independent, the address of a shared
/// library's function is that of a stub. Returns what \p function is a stub
/// for, or null.
void *targetOfStub(void *function) {
  Dl_info info;
  const Elf64_Sym *symbol = nullptr;
  if (!dladdr1(function, &info,
               reinterpret_cast<void **>(const_cast<Elf64_Sym **>(&symbol)),
               RTLD_DL_SYMENT) ||
      !symbol || symbol->st_shndx != SHN_UNDEF)
    return nullptr;
  return dlsym(RTLD_NEXT, info.dli_sname);
}

[[gnu::noinline]] void *findTwinSlowly(void *function) {
  void *twin = findIndexed(function);
  if (twin || !function)
    return twin;
  void *target = targetOfStub(function);
  if (target)
    twin = findIndexed(target);
  if (!twin)
    twin = findLibraryTwin(function);
  if (!twin && target)
    twin = findLibraryTwin(target);
  Lock lock(writerMutex);
  twins.set(function, twin ? twin : &noTwin);
  return twin;
}

} // namespace

void *findTwin(void *function) {
  void *twin = twins.find(function);
  if (!twin || (twin == &noTwin && !isIndexed))
    twin = findTwinSlowly(function);
  return twin == &noTwin ? nullptr : twin;
}

void keepPreservedGlobals() {
  forEachImage([](const abi::Image &image) {
    std::for_each(image.keepersBegin, image.keepersEnd,
                  [](abi::KeepGlobals keep) { keep(); });
  });
  keepLibraryGlobals();
}

std::atomic<uint64_t> keepersVersion{1};
static std::atomic<bool> someKeptRangesMove;

void noteThatKeptRangesMove() {
  if (!someKeptRangesMove.exchange(true))
    ++keepersVersion;
}

bool mayKeptRangesMove() { return someKeptRangesMove; }

void forgetTwins() {
  Lock lock(writerMutex);
  twins.clearValues();
  isIndexed = false;
}

} // namespace ckpt::rt

using namespace ckpt::rt;

void __ckpt_register_image(const ckpt::abi::Image *image) {
  Lock lock(writerMutex);
  auto *slot = std::find(images, images + imageCount, nullptr);
  if (slot == images + MaxImages)
    fail("more than %zu libraries built with ckpt are loaded", MaxImages);
  *slot = image;
  imageCount = std::max<size_t>(imageCount, slot - images + 1);
  ++keepersVersion;
  isIndexed = false;
}

void __ckpt_unregister_image(const ckpt::abi::Image *image) {
  Lock lock(writerMutex);
  std::replace(images, images + imageCount, image,
               static_cast<const ckpt::abi::Image *>(nullptr));
  twins.clearValues();
  isIndexed = false;
}
