// Registers the destructor of a thread_local object that a region has built. A
// rollback unbuilds the object, so the destructor must not run after one.
//
// The C library registers it for the calling thread. A region that commits on
// that thread can put the call off until then. A step or a team may end on
// another, so it registers a proxy at once, with a flag that the log restores.

#include "regions/core/context.h"
#include "support/failure.h"
#include "support/per_thread.h"

#include <cstdlib>

using namespace ckpt::rt;

using Destructor = void (*)(void *);
extern "C" int __cxa_thread_atexit_impl(Destructor, void *object, void *image);

namespace {

/// A step may outlast the thread, so none of these is ever freed.
struct Proxy {
  Destructor destructor;
  void *object;
  bool isBuilt;
  Proxy *older;
};

/// This keeps all proxies in a leak checker's sight.
std::atomic<Proxy *> newestProxy;

void runProxy(void *argument) {
  auto &proxy = *static_cast<Proxy *>(argument);
  if (void *object = std::exchange(proxy.object, nullptr); proxy.isBuilt)
    proxy.destructor(object);
}

/// An object that is built again after a rollback keeps its proxy.
Proxy &proxyFor(Destructor destructor, void *object, void *image) {
  Array<Proxy *> &proxies = PerThread<Array<Proxy *>>::get();
  for (Proxy *proxy : proxies)
    if (!proxy->isBuilt && proxy->object == object &&
        proxy->destructor == destructor)
      return *proxy;
  void *block = std::malloc(sizeof(Proxy));
  if (!block)
    fail("there is no memory to register a thread_local object's destructor");
  auto *proxy = new (block) Proxy{destructor, object, false, nullptr};
  proxy->older = newestProxy.exchange(proxy);
  __cxa_thread_atexit_impl(runProxy, proxy, image);
  return *proxies.push(proxy);
}

} // namespace

extern "C" int __ckpt_thread_atexit(Destructor destructor, void *object,
                                    void *image) {
  if (isRegionOpen() && (context().isStep || context().member.team)) {
    bool &isBuilt = proxyFor(destructor, object, image).isBuilt;
    __ckpt_backup(&isBuilt, sizeof isBuilt);
    isBuilt = true;
  } else {
    __ckpt_defer(asCallback(__cxa_thread_atexit_impl),
                 reinterpret_cast<uintptr_t>(destructor), asWord(object),
                 asWord(image));
  }
  return 0;
}
