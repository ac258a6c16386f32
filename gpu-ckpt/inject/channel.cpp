#include "runtime.h"

#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace ckpt::inject {

static Channel *attach() {
  const char *path = secure_getenv(ChannelVariable);
  if (!path)
    return nullptr;
  int file = open(path, O_RDWR | O_CLOEXEC);
  off_t size = lseek(file, 0, SEEK_END);
  void *memory =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) {
    std::fprintf(stderr, "ckpt: cannot open '%s', which %s names\n", path,
                 ChannelVariable);
    _exit(EXIT_FAILURE);
  }
  close(file);
  auto *shared = static_cast<Channel *>(memory);
  shared->runtimeVersion = ChannelVersion;
  return shared->toolVersion == ChannelVersion ? shared : nullptr;
}

Channel *channel() {
  static Channel *const attached = attach();
  return attached;
}

/// Attaches at the start, so that the tool can tell that a program was built
/// for injection even if it launches nothing.
[[gnu::constructor]] static void attachAtStart() { channel(); }

// The processes of one command share the records, so there is no lock.
KernelRecord &recordOf(const Kernel &kernel) {
  for (KernelRecord &record : channel()->kernels) {
    uint64_t id = 0;
    if (record.id.compare_exchange_strong(id, kernel.id)) {
      std::snprintf(record.symbol, sizeof record.symbol, "%s", kernel.symbol);
      std::snprintf(record.privateTo, sizeof record.privateTo, "%s",
                    kernel.privateTo);
      std::snprintf(record.variation, sizeof record.variation, "%s",
                    kernel.variation);
      record.tolerance = kernel.tolerance;
      return record;
    }
    if (id == kernel.id)
      return record;
  }
  giveUp("record a kernel", "the program launches too many different ones");
}

void giveUp(const char *step, const char *cause) {
  std::snprintf(channel()->problem, sizeof channel()->problem, "cannot %s: %s",
                step, cause);
  _exit(EXIT_FAILURE);
}

void require(cudaError_t status, const char *step) {
  if (status != cudaSuccess)
    giveUp(step, cudaGetErrorString(status));
}

} // namespace ckpt::inject
