#include "resources.h"

#include "error.h"
#include "observer.h"

#include <cstdlib>
#include <map>
#include <mutex>
#include <unistd.h>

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
  int device = currentDevice();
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

OwnedGraph makeGraph() {
  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0), "create a graph");
  return OwnedGraph(graph);
}

Scratch::Scratch(size_t bytes, Stream stream) : stream(stream) {
  // This takes time only when the pool is made, or grows.
  ObservedSetUp observed;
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
  ObservedSetUp observed;
  Mailbox mailbox;
  {
    std::lock_guard lock(cache().mutex);
    if (std::vector<Progress *> &spare = cache().mailboxes; !spare.empty()) {
      mailbox.reset(spare.back());
      spare.pop_back();
    }
  }
  // The memory is ours and only lent to CUDA, so a cudaDeviceReset cannot free
  // it. CUDA pins whole pages.
  size_t page = sysconf(_SC_PAGESIZE);
  if (!mailbox)
    mailbox.reset(static_cast<Progress *>(std::aligned_alloc(page, page)));
  const char *what = "pin memory for the report";
  cudaPointerAttributes attributes = {};
  check(mailbox ? cudaPointerGetAttributes(&attributes, mailbox.get())
                : cudaErrorMemoryAllocation,
        what);
  if (attributes.type != cudaMemoryTypeHost)
    check(cudaHostRegister(mailbox.get(), page, cudaHostRegisterPortable),
          what);
  return mailbox;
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
  for (detail::Progress *mailbox : mailboxes) {
    detail::succeeded(cudaHostUnregister(mailbox));
    std::free(mailbox);
  }
  for (auto [device, pool] : pools)
    detail::succeeded(cudaMemPoolDestroy(pool));
}
