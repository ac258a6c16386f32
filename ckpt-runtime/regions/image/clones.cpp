// Loading an executable or a shared library only records where its tables are.
// They are indexed when a region first needs a look-up.

#include "regions/image/clones.h"

#include "regions/image/clone_table.h"
#include "regions/image/images.h"
#include "regions/image/stubs.h"
#include "support/failure.h"
#include "support/keep_errno.h"
#include "support/lock.h"

#include <algorithm>
#include <dlfcn.h>

ckpt::abi::CachedClone __ckpt_clone_cache[ckpt::abi::CloneCacheSize];

namespace ckpt::rt {
namespace {

CloneTable clones;
/// Whether `clones` reflects all of the tables.
std::atomic<bool> isIndexed;
/// The value of a function that is known to have no clone.
char noClone;
/// The table of a closed program, once its code has added it.
std::atomic<const abi::Clones *> takenClones;
bool isCacheUsed;

template <class Visitor> void forEachTable(Visitor visit) {
  forEachImage([&](const abi::Image &image) {
    if (image.clones)
      visit(*image.clones);
  });
  if (const abi::Clones *taken = takenClones)
    visit(*taken);
}

template <class Visitor> void forEachEntry(Visitor visit) {
  forEachTable([&](const abi::Clones &table) {
    std::for_each(table.begin, table.end, visit);
    std::for_each(table.takenBegin, table.takenEnd,
                  [&](const abi::Clone *entry) {
                    if (entry)
                      visit(*entry);
                  });
  });
}

bool isUntracked(const abi::Clone &entry) {
  return entry.writtenArguments == abi::WrapsUntracked ||
         (entry.clone == entry.function && entry.writtenArguments != 0);
}

void buildIndex() {
  // A function that had no clone may have one in a library by now.
  clones.clearValues();
  forEachEntry([](const abi::Clone &entry) {
    if (entry.function && entry.clone && !isUntracked(entry))
      clones.set(entry.function, entry.clone);
  });
  // The linker may have folded a tracked function with an untracked one that
  // ckpt did not compile. A call to that address could be to either.
  forEachEntry([](const abi::Clone &entry) {
    if (!entry.function || !isUntracked(entry))
      return;
    if (void *other = clones.find(entry.function);
        other && other != entry.function)
      clones.set(entry.function, &noClone);
  });
  forEachEntry([](const abi::Clone &entry) {
    if (entry.function && isUntracked(entry) &&
        clones.find(entry.function) != &noClone)
      clones.set(entry.function, entry.clone);
  });
}

template <class Predicate> bool hasEntry(void *function, Predicate matches) {
  bool isFound = false;
  Lock lock(imagesMutex);
  forEachEntry([&](const abi::Clone &entry) {
    isFound |= entry.function == function && matches(entry);
  });
  return isFound;
}

void lockImages() { pthread_mutex_lock(&imagesMutex); }
void unlockImages() { pthread_mutex_unlock(&imagesMutex); }

void guardAgainstFork() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once,
               [] { pthread_atfork(lockImages, unlockImages, unlockImages); });
}

/// Each C++ image brings its own copy of the support for libstdc++. The one
/// loaded first answers for all, unless another has linked it statically.
void *findLibraryClone(void *function) {
  KeepErrno keepErrno;
  void *clone = nullptr;
  forEachTable([&](const abi::Clones &table) {
    if (!clone && table.findInLibrary)
      clone = table.findInLibrary(function);
  });
  if (clone)
    requireKnownLibstdcxx();
  return clone;
}

[[gnu::noinline]] void *findCloneSlowly(void *function) {
  void *clone = findCompiledClone(function);
  if (clone || !function)
    return clone;
  void *target = targetOfStub(function);
  if (target)
    clone = findCompiledClone(target);
  if (!clone)
    clone = findLibraryClone(function);
  if (!clone && target)
    clone = findLibraryClone(target);
  // Only a function with no clone is believed to be as pure as it is declared.
  if (!clone &&
      hasEntry(function, [](const abi::Clone &entry) { return !entry.clone; }))
    clone = function;
  Lock lock(imagesMutex);
  clones.set(function, clone ? clone : &noClone);
  return clone;
}

/// Returns the tombstone that replaces \p function in its cell of the cache.
/// Only the same function may take that cell again.
void *retired(void *function) {
  return reinterpret_cast<void *>(~reinterpret_cast<uintptr_t>(function));
}

} // namespace

void *findCompiledClone(void *function) {
  guardAgainstFork();
  Lock lock(imagesMutex);
  if (!isIndexed)
    buildIndex();
  isIndexed = true;
  void *clone = clones.find(function);
  return clone == &noClone ? nullptr : clone;
}

void *findClone(void *function) {
  void *clone = clones.find(function);
  if (!clone || (clone == &noClone && !isIndexed))
    clone = findCloneSlowly(function);
  return clone == &noClone ? nullptr : clone;
}

void requireKnownLibstdcxx() {
  // GCC 16 has the version before this. <ckpt/ckpt.h> checks the headers.
  constexpr const char *Unknown = "GLIBCXX_3.4.37";
  static std::atomic<bool> isChecked;
  if (isChecked.exchange(true))
    return;
  // Each version is also a symbol, whose value is null.
  KeepErrno keepErrno;
  dlerror();
  if (dlvsym(RTLD_DEFAULT, Unknown, Unknown) || !dlerror())
    fail(
        "a region calls libstdc++, but the one that is loaded has %s, and this "
        "ckpt has been checked only against those up to GCC 16. Use a newer "
        "ckpt, or an older libstdc++",
        Unknown);
}

bool isListedAsUntracked(void *function) {
  return hasEntry(function, isUntracked);
}

void cacheClone(void *function, void *clone) {
  abi::CachedClone &place =
      __ckpt_clone_cache[(reinterpret_cast<uintptr_t>(function) &
                          abi::CloneCacheMask) /
                         sizeof(abi::CachedClone)];
  auto isFree = [&] {
    void *owner = __atomic_load_n(&place.function, __ATOMIC_RELAXED);
    return !owner || owner == retired(function);
  };
  // A signal handler must not wait for the code that it interrupted.
  if (!isFree() || pthread_mutex_trylock(&imagesMutex) != 0)
    return;
  if (isFree()) {
    isCacheUsed = true;
    __atomic_store_n(&place.clone, clone, __ATOMIC_RELAXED);
    __atomic_store_n(&place.function, function, __ATOMIC_RELEASE);
  }
  unlockImages();
}

void noteNewClones() { isIndexed = false; }

void forgetClones() {
  clones.clearValues();
  isIndexed = false;
  if (!isCacheUsed)
    return;
  // No function's address has the top bit, so each retired one does.
  for (abi::CachedClone &place : __ckpt_clone_cache)
    if (reinterpret_cast<intptr_t>(place.function) > 0)
      __atomic_store_n(&place.function, retired(place.function),
                       __ATOMIC_RELAXED);
}

} // namespace ckpt::rt

using namespace ckpt::rt;

void __ckpt_add_clones(const ckpt::abi::Clones *table) {
  if (!table || takenClones.load(std::memory_order_acquire))
    return;
  Lock lock(imagesMutex);
  noteNewClones();
  takenClones = table;
}
