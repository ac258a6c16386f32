#include "regions/image/images.h"

#include "regions/image/clones.h"
#include "regions/image/copies.h"
#include "support/failure.h"
#include "support/lock.h"

#include <algorithm>

namespace ckpt::rt {

constexpr size_t MaxImages = 4096;

/// Readers take no lock, so an image that is unloaded leaves a null behind.
static std::atomic<const abi::Image *> images[MaxImages];
static std::atomic<size_t> imageCount;

pthread_mutex_t imagesMutex = PTHREAD_MUTEX_INITIALIZER;

size_t countImages() { return imageCount; }
const abi::Image *imageAt(size_t index) { return images[index]; }

void keepPreservedGlobals() {
  forEachImage([](const abi::Image &image) {
    std::for_each(image.preservedBegin, image.preservedEnd,
                  [](abi::KeepGlobals keep) { keep(); });
  });
}

std::atomic<uint64_t> preservedVersion{1};
static std::atomic<bool> someKeptRangesMove;

void noteThatKeptRangesMove() {
  if (!someKeptRangesMove.exchange(true))
    ++preservedVersion;
}

bool mayKeptRangesMove() { return someKeptRangesMove; }

} // namespace ckpt::rt

using namespace ckpt::rt;

void __ckpt_load_image(const ckpt::abi::Image *image) {
  noteImage();
  Lock lock(imagesMutex);
  auto *slot = std::find(images, images + imageCount, nullptr);
  if (slot == images + MaxImages)
    fail("more than %zu libraries built with ckpt are loaded", MaxImages);
  *slot = image;
  imageCount = std::max<size_t>(imageCount, slot - images + 1);
  ++preservedVersion;
  noteNewClones();
}

void __ckpt_check_bindings(const ckpt::abi::Image *image, const void *log,
                           int lacksLibstdcxx) {
  if (log != &__ckpt_log || lacksLibstdcxx)
    __ckpt_unload_image(image);
}

void __ckpt_unload_image(const ckpt::abi::Image *image) {
  Lock lock(imagesMutex);
  std::replace(images, images + imageCount, image,
               static_cast<const ckpt::abi::Image *>(nullptr));
  forgetClones();
}
