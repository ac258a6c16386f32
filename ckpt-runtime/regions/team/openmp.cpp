// Makes OpenMP's constructs part of the region in which they start, by wrapping
// the functions that libomp calls. parallel.effects calls these.

#include "regions/team/team.h"

#include <alloca.h>
#include <cstdarg>

namespace ckpt::rt {
namespace {

template <class Work> bool runIn(ckpt_region region, Work work) {
  return Team::run(
      region, [](void *closure) { (*static_cast<Work *>(closure))(); }, &work);
}

//===----------------------------------------------------------------------===//
// Parallel constructs
//===----------------------------------------------------------------------===//

struct Construct;
using Fork = void (*)(void *place, int count,
                      void (*)(int *, int *, Construct *), ...);
/// libomp's __kmp_invoke_microtask makes a call with any number of arguments.
using Invoke = int (*)(void *function, int globalId, int id, int count,
                       void **arguments, void **frame);

struct Construct {
  ckpt_region region;
  Invoke invoke;
  void *clone;
  int count;
  void **arguments;
};

// NOLINTNEXTLINE(readability-non-const-parameter): the type is libomp's.
void runConstruct(int *globalId, int *id, Construct *construct) {
  runIn(construct->region, [=] {
    bool wasInConstruct = std::exchange(context().member.isInConstruct, true);
    void *frame;
    construct->invoke(construct->clone, *globalId, *id, construct->count,
                      construct->arguments, &frame);
    context().member.isInConstruct = wasInConstruct;
  });
}

/// The function of a reduction or a copyprivate clause that this thread is in.
using Combiner = void (*)(void *, void *);
__thread Combiner combiner __attribute__((tls_model("initial-exec")));

/// libomp lets other threads go on as soon as this returns.
void combine(void *to, void *from) {
  combiner(to, from);
  publishToTeam();
}

//===----------------------------------------------------------------------===//
// Tasks
//===----------------------------------------------------------------------===//

struct Task;
using TaskFunction = int (*)(int globalId, Task *);
using TaskCopier = void (*)(Task *to, Task *from, int isLast);

/// This stands before a task's shared variables, and is copied with them.
struct TaskHeader {
  ckpt_region region;
  size_t sharedBytes;
  TaskFunction body, destructors;
  TaskCopier copier;
};

/// The start of libomp's kmp_task_t. Its private variables follow, and then its
/// shared ones.
struct Task {
  TaskHeader *shared;
  TaskFunction body;
  int part;
  TaskFunction destructors;

  TaskHeader &header() const { return shared[-1]; }
};
constexpr int HasDestructors = 8;

/// Calls the clone of \p function in the task's region. If that has committed
/// meanwhile, it calls \p function itself. In the region, it then calls \p
/// after.
template <class Function, class After, class... Arguments>
void runForTask(const Task &task, Function *function, After after,
                Arguments... arguments) {
  Combiner interrupted = combiner;
  if (!runIn(task.header().region,
             [&] {
               if (function)
                 cloneOf(function)(arguments...);
               after();
             }) &&
      function)
    function(arguments...);
  combiner = interrupted;
}

int runTask(int globalId, Task *task) {
  runForTask(*task, task->header().body, [] {}, globalId, task);
  return 0;
}

void copyTask(Task *to, Task *from, int isLast) {
  runForTask(
      *from, from->header().copier, [] { ++Team::current().pendingTasks; }, to,
      from, isLast);
}

/// libomp calls this once for each task, and then reuses the task's memory.
int endTask(int globalId, Task *task) {
  auto forget = [=] {
    publishToTeam();
    Team::current().forget({addressOf(task), addressOf(task->shared) +
                                                 task->header().sharedBytes});
    --Team::current().pendingTasks;
  };
  runForTask(*task, task->header().destructors, forget, globalId, task);
  return 0;
}

/// The layout of libomp's kmp_taskred_input_t.
struct TaskReduction {
  void *variable, *original;
  size_t size;
  void *initialize, *destroy, *combine;
  unsigned flags;
};

/// An omp_lock_t is one word, which names the lock.
void destroyLock(uintptr_t word, uintptr_t destroy, uintptr_t) {
  reinterpret_cast<void (*)(uintptr_t *)>(destroy)(&word);
}

} // namespace

extern "C" {

void __ckpt_omp_fork(Fork fork, Invoke invoke, void *place, int count,
                     void *clone, ...) {
  auto **arguments = static_cast<void **>(alloca(count * sizeof(void *)));
  va_list list;
  va_start(list, clone);
  for (int i = 0; i != count; ++i)
    arguments[i] = va_arg(list, void *);
  va_end(list);

  const bool wasShared = isSharedRegion();
  Team &team = Team::share();
  publishToTeam();
  Construct construct = {team.handle(), invoke, clone, count, arguments};
  fork(place, 1, runConstruct, &construct);
  if (!wasShared)
    team.close();
}

/// If each thread has a region of its own, their rollbacks come in no order.
void __ckpt_omp_collective(int threads) {
  if (threads > 1 && !(isSharedRegion() && context().member.isInConstruct))
    __ckpt_unknown(
        "an OpenMP barrier or reduction of a parallel construct that "
        "began before it");
}

Combiner __ckpt_omp_combiner(Combiner clone) {
  combiner = clone;
  return combine;
}

Task *__ckpt_omp_task_alloc(Task *(*allocate)(void *, int, int, size_t, size_t,
                                              TaskFunction),
                            void *place, int globalId, int flags,
                            size_t taskBytes, size_t sharedBytes,
                            TaskFunction body) {
  const ckpt_region region = ckpt_share_region();
  ++Team::current().pendingTasks;
  Task *task = allocate(place, globalId, flags | HasDestructors, taskBytes,
                        sizeof(TaskHeader) + sharedBytes, runTask);
  *task->shared++ = {region, sharedBytes, body, nullptr, nullptr};
  task->destructors = nullptr;
  return task;
}

/// An untied task submits itself again.
void __ckpt_omp_submit(Task *task) {
  if (task->destructors != endTask)
    task->header().destructors = std::exchange(task->destructors, endTask);
}

TaskCopier __ckpt_omp_submit_loop(Task *pattern, TaskCopier copier) {
  __ckpt_omp_submit(pattern);
  pattern->header().copier = copier;
  return copyTask;
}

/// libomp makes and combines the private copies with code that is not tracked.
void __ckpt_omp_task_reductions(int count, const TaskReduction *reductions) {
  ckpt_share_region();
  std::for_each(reductions, reductions + count, [](const TaskReduction &r) {
    if (r.destroy)
      __ckpt_unknown("an OpenMP task reduction of a class with a destructor");
    __ckpt_backup(r.variable, r.size);
    Team::current().noteReduction(Range::of(r.variable, r.size));
  });
  publishToTeam();
}

void __ckpt_omp_private_copy(void *copy, void *variable) {
  if (!isSharedRegion() ||
      !Team::current().notePrivateCopy(addressOf(copy), addressOf(variable)))
    __ckpt_unknown("an OpenMP task reduction that began before it");
}

void __ckpt_omp_lock_made(const uintptr_t *lock, uintptr_t destroy) {
  context().markBusy();
  context().actions.push({Action::Allocation, destroyLock, {*lock, destroy}});
}

void __ckpt_omp_destroy_lock(const uintptr_t *lock, uintptr_t destroy) {
  __ckpt_defer(destroyLock, *lock, destroy, 0);
}
}

} // namespace ckpt::rt
