#include "kit.h"

#include "driver.h"
#include "observer.h"

#include <algorithm>
#include <map>
#include <mutex>

namespace ckpt::gpu::detail {
namespace {

/// The launches of one executable graph wait for one another. So each stream
/// gets a kit of its own, until this many are spare.
constexpr size_t MaxSpareKits = 16;

/// cudaDeviceReset destroys the objects of a context, and the next context has
/// another number. The kits of the old one are then neither used nor destroyed.
struct Spares {
  std::mutex mutex;
  std::map<unsigned long long, std::vector<Kit *>> byContext;
};

Spares &spares() {
  static auto *instance = new Spares;
  return *instance;
}

} // namespace

Stream Kit::stream(Use use) {
  if (!streams[use]) {
    ObservedSetUp observed;
    streams[use] = makeStream();
  }
  return streams[use].get();
}

void Kit::order(Stream earlier, Stream later) {
  if (!event)
    event = makeEvent();
  check(cudaEventRecord(event.get(), earlier), "record an event");
  check(cudaStreamWaitEvent(later, event.get(), 0), "wait for an event");
}

void giveBackKit(Kit *kit) {
  std::lock_guard lock(spares().mutex);
  spares().byContext[kit->context].push_back(kit);
}

BorrowedKit borrowKit(Stream stream) {
  unsigned long long context = 0;
  check(cudaError_t(driver().getContextId(nullptr, &context)),
        "find the context");
  std::lock_guard lock(spares().mutex);
  std::vector<Kit *> &spare = spares().byContext[context];
  auto rank = [&](const Kit *kit) {
    return kit->served == stream ? 0 : kit->executables.empty() ? 1 : 2;
  };
  auto found =
      std::min_element(spare.begin(), spare.end(),
                       [&](Kit *a, Kit *b) { return rank(a) < rank(b); });
  if (found != spare.end() && rank(*found) == 2 && spare.size() < MaxSpareKits)
    found = spare.end();
  BorrowedKit kit(found == spare.end() ? new Kit : *found);
  if (found != spare.end())
    spare.erase(found);
  kit->context = context;
  kit->served = stream;
  return kit;
}

} // namespace ckpt::gpu::detail
