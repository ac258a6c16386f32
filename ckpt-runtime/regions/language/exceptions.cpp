// The C++ library, which is not tracked, destroys and frees exceptions. So one
// that a region throws is given a destructor of ours. If it dies in the region,
// that runs the instrumented clone of the real destructor and drops the
// object's backups.

#include "regions/language/rescue.h"
#include "support/address_map.h"
#include "support/lock.h"

#include <cstring>

namespace ckpt::rt {
namespace {

/// The real destructor of each living exception. All threads share this table,
/// since an exception may die on any of them.
AddressMap<Destructor> living;
pthread_mutex_t livingMutex = PTHREAD_MUTEX_INITIALIZER;

/// Returns the action of \p object if an open region made it, or null.
Action *findAction(const void *object) {
  Action *action =
      isRegionOpen() ? context().newBlocks.find(asWord(object)) : nullptr;
  return action && action->kind == Action::Exception ? action : nullptr;
}

void forget(const void *object) {
  if (Action *action = findAction(object))
    context().newBlocks.forgetAnywhere(*action);
}

void destroy(void *object) {
  Destructor destructor;
  {
    Lock lock(livingMutex);
    destructor = living[addressOf(object)];
    living.erase(addressOf(object));
  }
  if (destructor && findAction(object))
    destructor = cloneOf(destructor);
  if (destructor)
    destructor(object);
  forget(object);
}

Rescue &rescue() {
  // Fresh pages are zeros, which is what an empty Rescue consists of.
  Pages &pages = context().rescuePages;
  pages.growTo(sizeof(Rescue));
  return *reinterpret_cast<Rescue *>(pages.data());
}

void rescueExceptions(uintptr_t liveStack) {
  Context &current = context();
  Array<Thrown> &exceptions = rescue().exceptions;
  exceptions.clear();
  for (size_t i = current.firstAction(); i < current.actions.size(); ++i) {
    Action &action = current.actions[i];
    if (action.kind != Action::Exception)
      continue;
    Lock lock(livingMutex);
    if (Destructor *destructor = living.find(action.arguments[0]); !destructor)
      current.newBlocks.cancel(action);
    else if (*destructor)
      exceptions.push(
          {reinterpret_cast<void *>(action.arguments[0]), *destructor});
  }
  current.log.cancelFreedRecords();
  rescue().beforeRestore(liveStack);
}

constexpr RescueSteps Steps = {
    rescueExceptions,
    [] { rescue().afterRestore(); },
    [] { rescue().afterNestedRollback(); },
    [](Pages &pages) {
      if (pages.data())
        reinterpret_cast<Rescue *>(pages.data())->release();
    },
};

} // namespace

void releaseExceptionPointer(uintptr_t exception, uintptr_t release,
                             uintptr_t) {
  reinterpret_cast<void (*)(uintptr_t *)>(release)(&exception);
}

} // namespace ckpt::rt

using namespace ckpt::rt;

extern "C" {

void __ckpt_exception_allocated(void *object, size_t size) {
  // Stale bytes would look like pointers.
  std::memset(object, 0, size);
  context().rescue = &Steps;
  addBlock(Action::Exception, Range::of(object, size), nullptr, 0);
}

void __ckpt_exception_freed(void *object) { forget(object); }

uintptr_t __ckpt_exception_destructor(void *object, Destructor destructor) {
  Lock lock(livingMutex);
  living[addressOf(object)] = destructor;
  return reinterpret_cast<uintptr_t>(destroy);
}

/// Returns the exception_ptr that \p release should be called on now.
uintptr_t __ckpt_exception_to_release(void **pointer,
                                      void (*release)(void **)) {
  if (!*pointer)
    return asWord(pointer);
  if (Action *action = findAction(*pointer);
      action && action >= context().actions.begin() + context().firstAction())
    return asWord(pointer);
  // The rollback may put the pointer back, so its exception has to wait.
  __ckpt_defer(releaseExceptionPointer, asWord(*pointer),
               reinterpret_cast<uintptr_t>(release), 0);
  *pointer = nullptr;
  return asWord(pointer);
}
}
