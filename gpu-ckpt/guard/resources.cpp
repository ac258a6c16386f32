#include "resources.h"

#include "error.h"

#include <map>
#include <mutex>

namespace ckpt::gpu::detail {
namespace {

/// No CUDA call that may wait for a host function is made under this lock,
/// since host functions take it.
struct Cache {
  std::mutex mutex;
  std::vector<Progress *> mailboxes;

  std::mutex poolMutex;
  std::map<int, cudaMemPool_t> pools; ///< By device.
};

/// Never destroyed: CUDA's threads may outlive static destructors.
Cache &cache() {
  static auto *instance = new Cache;
  return *instance;
}

cudaMemPool_t currentPool() {
  int device = 0;
  check(cudaGetDevice(&device), "find the device");
  std::lock_guard lock(cache().poolMutex);
  if (auto known = cache().pools.find(device); known != cache().pools.end())
    return known->second;

  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "create a memory pool");
  cache().pools[device] = pool;
  // By default a pool gives its memory back at every synchronisation.
  uint64_t keep = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep),
        "configure the memory pool");
  return pool;
}

} // namespace

OwnedStream makeStream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking),
        "create a stream");
  return OwnedStream(stream);
}

OwnedEvent makeEvent() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming),
        "create an event");
  return OwnedEvent(event);
}

Scratch::Scratch(size_t bytes, Stream stream) : stream(stream) {
  cudaError_t result =
      cudaMallocFromPoolAsync(&memory, bytes, currentPool(), stream);
  if (result != cudaSuccess)
    check(result, ("allocate " + std::to_string(bytes) +
                   " bytes for the backup and the copies to vote on")
                      .c_str());
}

Scratch::~Scratch() { succeeded(cudaFreeAsync(memory, stream)); }

void giveBack(Progress *mailbox) {
  std::lock_guard lock(cache().mutex);
  cache().mailboxes.push_back(mailbox);
}

Mailbox takeMailbox() {
  {
    std::lock_guard lock(cache().mutex);
    if (std::vector<Progress *> &spare = cache().mailboxes; !spare.empty()) {
      Mailbox mailbox(spare.back());
      spare.pop_back();
      return mailbox;
    }
  }
  void *memory = nullptr;
  check(cudaHostAlloc(&memory, sizeof(Progress), cudaHostAllocPortable),
        "allocate pinned memory for the report");
  return Mailbox(static_cast<Progress *>(memory));
}

} // namespace ckpt::gpu::detail

void ckpt::gpu::release_scratch() {
  detail::Cache &cache = detail::cache();
  std::vector<detail::Progress *> mailboxes;
  std::map<int, cudaMemPool_t> pools;
  {
    std::scoped_lock lock(cache.mutex, cache.poolMutex);
    mailboxes.swap(cache.mailboxes);
    pools.swap(cache.pools);
  }
  for (detail::Progress *mailbox : mailboxes)
    detail::succeeded(cudaFreeHost(mailbox));
  for (auto [device, pool] : pools)
    detail::succeeded(cudaMemPoolDestroy(pool));
}
