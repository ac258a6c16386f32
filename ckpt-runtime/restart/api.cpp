// The functions of <ckpt/restart.h>. They are in one file so that an executable
// exports all of them or none, and its libraries never mix two copies.

#include "regions/core/context.h"
#include "restart/base/owned.h"
#include "restart/store/store.h"
#include "support/lock.h"

#include <cstring>

using namespace ckpt;
using namespace ckpt::restart;

static pthread_mutex_t listMutex = PTHREAD_MUTEX_INITIALIZER;
static ckpt_store *openStores;

[[gnu::destructor]] static void finishSaves() {
  rt::Lock guard(listMutex);
  for (ckpt_store *store = openStores; store; store = store->nextOpen)
    store->finishAtExit();
}

/// Returns the key of each thread's last error. It is not a thread-local
/// variable, because a dlopened runtime has little such storage to spare.
static pthread_key_t errorKey() {
  static pthread_key_t key;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    if (pthread_key_create(&key, std::free) != 0)
      outOfMemory();
  });
  return key;
}

static int report(const char *function, const Status &status) {
  if (!status.ok()) {
    char *text =
        strdup(format("%s: %s", function, status.message.c_str()).c_str());
    void *old = pthread_getspecific(errorKey());
    if (!text || pthread_setspecific(errorKey(), text) != 0)
      outOfMemory();
    std::free(old);
  }
  return status.code;
}

static Status checkNoRegion() {
  if (rt::isRegionOpen())
    return error(CKPT_ERROR_USAGE,
                 "refused inside an open region, which may yet be rolled back");
  return {};
}

/// Whether every rank of a group makes a call together.
enum class Scope { Local, Collective };

/// Makes the checks that all calls share, and then the call.
template <class Call>
static int run(const char *function, Scope scope, ckpt_store *store,
               const char *name, Call call) {
  return report(function, [&] {
    if (!store)
      return error(CKPT_ERROR_USAGE, "the store is null");
    if (store->isInherited())
      return error(CKPT_ERROR_USAGE,
                   "the store belongs to the process that opened it, not to a "
                   "child of fork");
    Status allowed =
        name ? checkNoRegion() : error(CKPT_ERROR_USAGE, "the name is null");
    // If one rank refused alone, the others would wait for it.
    CKPT_TRY(scope == Scope::Collective ? store->group.enter(function, allowed)
                                        : allowed);
    return call();
  }());
}

template <class Call>
static int run(const char *function, Scope scope, ckpt_store *store,
               Call call) {
  return run(function, scope, store, "", call);
}

static ckpt_store *open(const char *function, const char *directory,
                        Group group) {
  Status status = group.settleAbilities();
  Owned<ckpt_store> store = makeOwned<ckpt_store>(group);
  if (status.ok())
    status = group.agree(checkNoRegion());
  if (report(function, status.ok() ? store->open(directory) : status)) {
    group.release();
    return nullptr;
  }
  rt::Lock guard(listMutex);
  store->nextOpen = std::exchange(openStores, store.get());
  return store.release();
}

static ckpt_store *open(const char *function, const char *directory,
                        const ckpt_network &network) {
  const ckpt_group &group = network.group;
  if (group.minimum && group.rank >= 0 && group.rank < group.size)
    return open(function, directory, Group(network));
  report(function,
         error(CKPT_ERROR_USAGE, "the group is not valid; with MPI, it needs "
                                 "an intracommunicator, after MPI_Init"));
  Group(network).release();
  return nullptr;
}

#define CKPT_EXPORT extern "C" [[gnu::visibility("default")]]

CKPT_EXPORT ckpt_store *ckpt_open(const char *directory) {
  return open(__func__, directory, Group());
}

CKPT_EXPORT ckpt_store *ckpt_open_group(const char *directory,
                                        const ckpt_group *group) {
  return open(__func__, directory,
              ckpt_network{group ? *group : ckpt_group(), nullptr, true});
}

CKPT_EXPORT ckpt_store *ckpt_open_network(const char *directory,
                                          const ckpt_network *network) {
  return open(__func__, directory, network ? *network : ckpt_network());
}

CKPT_EXPORT int ckpt_protect(ckpt_store *store, const char *name, void *data,
                             size_t count, ckpt_type type) {
  return run(__func__, Scope::Local, store, name,
             [&] { return store->protect(name, data, count, type); });
}

CKPT_EXPORT int ckpt_protect_file(ckpt_store *store, const char *path) {
  return run(__func__, Scope::Local, store, path,
             [&] { return store->protectFile(path); });
}

CKPT_EXPORT int ckpt_unprotect(ckpt_store *store, const char *name) {
  return run(__func__, Scope::Local, store, name,
             [&] { return store->unprotect(name); });
}

CKPT_EXPORT int ckpt_set_shape(ckpt_store *store, const char *name,
                               size_t dimensions, const size_t *extents) {
  return run(__func__, Scope::Local, store, name,
             [&] { return store->setShape(name, dimensions, extents); });
}

CKPT_EXPORT int ckpt_set_option(ckpt_store *store, ckpt_option option,
                                int64_t value) {
  return run(__func__, Scope::Local, store,
             [&] { return store->setOption(option, value); });
}

CKPT_EXPORT int ckpt_set_flush_directory(ckpt_store *store,
                                         const char *directory) {
  return run(__func__, Scope::Collective, store,
             [&] { return store->setFlushDirectory(directory); });
}

CKPT_EXPORT int ckpt_due(ckpt_store *store) {
  int advice = CKPT_DUE_NOTHING;
  int result = run(__func__, Scope::Collective, store,
                   [&] { return store->due(advice); });
  return result < 0 ? result : advice;
}

CKPT_EXPORT int ckpt_save(ckpt_store *store, int64_t version) {
  return run(__func__, Scope::Collective, store,
             [&] { return store->save(version, false); });
}

CKPT_EXPORT int ckpt_save_async(ckpt_store *store, int64_t version) {
  return run(__func__, Scope::Collective, store,
             [&] { return store->save(version, true); });
}

CKPT_EXPORT int ckpt_wait(ckpt_store *store) {
  return run(__func__, Scope::Collective, store, [&] { return store->wait(); });
}

CKPT_EXPORT int ckpt_restore(ckpt_store *store, int64_t *version) {
  return run(__func__, Scope::Collective, store,
             [&] { return store->restore(std::nullopt, version); });
}

CKPT_EXPORT int ckpt_restore_version(ckpt_store *store, int64_t version) {
  return run(__func__, Scope::Collective, store,
             [&] { return store->restore(version, nullptr); });
}

CKPT_EXPORT int ckpt_list_versions(ckpt_store *store, int64_t *versions,
                                   size_t capacity) {
  int count = 0;
  int result = run(__func__, Scope::Collective, store, [&] {
    return store->listVersions(versions, capacity, count);
  });
  return result < 0 ? result : count;
}

CKPT_EXPORT int ckpt_reject(ckpt_store *store, int64_t version) {
  return run(__func__, Scope::Collective, store,
             [&] { return store->reject(version); });
}

CKPT_EXPORT int ckpt_skipped_versions(const ckpt_store *store) {
  return store ? store->skippedVersions : 0;
}

CKPT_EXPORT int ckpt_query(ckpt_store *store, const char *name, size_t *count,
                           ckpt_type *type) {
  return run(__func__, Scope::Collective, store, name,
             [&] { return store->query(std::nullopt, name, count, type); });
}

CKPT_EXPORT int ckpt_query_version(ckpt_store *store, int64_t version,
                                   const char *name, size_t *count,
                                   ckpt_type *type) {
  return run(__func__, Scope::Collective, store, name,
             [&] { return store->query(version, name, count, type); });
}

/// Returns the link to \p store in the list of open stores, or to null. The
/// caller must hold the list's mutex.
static ckpt_store **linkTo(const ckpt_store *store) {
  ckpt_store **link = &openStores;
  while (*link && *link != store)
    link = &(*link)->nextOpen;
  return link;
}

CKPT_EXPORT int ckpt_close(ckpt_store *store) {
  if (!store)
    return CKPT_OK;
  if (rt::Lock guard(listMutex); !*linkTo(store))
    return report(__func__, error(CKPT_ERROR_USAGE, "the store is not open"));
  // A rank that gives up must not wait for the others, unless they have a save
  // to finish. If they can no longer act together, each closes alone even then.
  Status allowed = checkNoRegion();
  if (!store->isInherited() && store->closesTogether())
    if (Status agreed = store->group.enter(__func__, allowed);
        !store->group.isBroken())
      allowed = agreed;
  if (int refused = report(__func__, allowed))
    return refused;
  {
    rt::Lock guard(listMutex);
    *linkTo(store) = store->nextOpen;
  }
  int result = report(__func__, store->close());
  // In a child of fork, the parent's thread may have left the store half
  // changed.
  if (!store->isInherited())
    Destroy()(store);
  return result;
}

CKPT_EXPORT const char *ckpt_last_error(void) {
  const void *text = pthread_getspecific(errorKey());
  return text ? static_cast<const char *>(text) : "";
}
