// The CUDA calls that share memory and events among processes. A shared
// allocation moves into a file in memory, which other processes open by /proc.

#include "memory.h"
#include "settings.h"
#include "streams.h"

#include <cstring>
#include <fcntl.h>
#include <string>
#include <sys/mman.h>
#include <unistd.h>

using namespace ckpt::host;

namespace {

struct SharedBlock {
  pid_t process;
  int file;
  /// The file holds whole pages, in which the block starts at `lead`.
  size_t lead, size;
};
static_assert(sizeof(SharedBlock) <= sizeof(cudaIpcMemHandle_t));

/// Gives \p block a file, unless that fails. No other work may be running.
void moveIntoFile(Allocation &block) {
  std::shared_ptr<int> file(new int(memfd_create("ckpt-device", MFD_CLOEXEC)),
                            [](const int *file) { close(*file), delete file; });
  char *pages = block.start - leadInPage(block.start);
  size_t size = block.start + block.size - pages;
  DeviceAccess access(AnyDevice);
  for (size_t done = 0; done < size;) {
    ssize_t written = write(*file, pages + done, size - done);
    if (written <= 0)
      return;
    done += written;
  }
  if (mmap(pages, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, *file,
           0) == MAP_FAILED)
    return;
  block.file = file;
  enlist(block);
}

} // namespace

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *address) {
  return apiCall([&] {
    std::optional<Allocation> found = findAllocation(address);
    if (!handle || !found || found->type != cudaMemoryTypeDevice ||
        found->origin != Allocation::Malloc)
      return cudaErrorInvalidValue;
    // Packed allocations share their pages.
    if (settings().isPacked)
      return cudaErrorNotSupported;
    Allocation &block = *found;
    if (!block.file)
      waitFor({enqueue([&] { moveIntoFile(block); }, {}, /*mayBlock=*/false)});
    if (!block.file)
      return cudaErrorMemoryAllocation;
    SharedBlock shared = {getpid(), *block.file, leadInPage(block.start),
                          block.size};
    *handle = {};
    std::memcpy(handle, &shared, sizeof shared);
    return cudaSuccess;
  });
}

cudaError_t cudaIpcOpenMemHandle(void **address, cudaIpcMemHandle_t handle,
                                 unsigned) {
  return apiCall([&] {
    SharedBlock shared;
    std::memcpy(&shared, &handle, sizeof shared);
    if (shared.process == getpid())
      return cudaErrorDeviceUninitialized;
    std::string path = "/proc/" + std::to_string(shared.process) + "/fd/" +
                       std::to_string(shared.file);
    int file = address ? open(path.c_str(), O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
      return cudaErrorInvalidValue;
    void *pages = mmap(nullptr, shared.lead + shared.size,
                       PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (pages == MAP_FAILED)
      return cudaErrorMapBufferObjectFailed;
    Allocation block = {static_cast<char *>(pages) + shared.lead, shared.size,
                        cudaMemoryTypeDevice, Allocation::Imported,
                        currentDevice};
    enlist(block);
    *address = block.start;
    return cudaSuccess;
  });
}

cudaError_t cudaIpcCloseMemHandle(void *address) {
  return apiCall([&] {
    std::optional<Allocation> block = findAllocation(address);
    if (!block || block->start != address ||
        block->origin != Allocation::Imported)
      return cudaErrorInvalidValue;
    waitForDevice();
    release(address);
    size_t lead = leadInPage(block->start);
    munmap(block->start - lead, lead + block->size);
    return cudaSuccess;
  });
}

// Recording such an event waits for its stream, so another process never finds
// one pending, and needs nothing from its handle.
cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t *handle, cudaEvent_t) {
  return answer(handle, cudaIpcEventHandle_t());
}

cudaError_t cudaIpcOpenEventHandle(cudaEvent_t *event, cudaIpcEventHandle_t) {
  return cudaEventCreateWithFlags(event, cudaEventDisableTiming |
                                             cudaEventInterprocess);
}
