// A trace from its start to the program's exit.

#include "trace/tracer.h"

#include "support/keep_errno.h"
#include "trace/messages.h"
#include "trace/results.h"
#include "trace/settings.h"

#include <cfenv>
#include <ctime>
#include <mutex>
#include <pthread.h>
#include <unistd.h>

// LeakSanitizer cannot see the pointers that the tracer holds.
extern "C" [[gnu::weak]] void __lsan_disable();
extern "C" [[gnu::weak]] void __lsan_enable();

namespace ckpt::trace {
namespace {

// A library's constructors may call the tracer before this file's have run, so
// none of these variables may need a constructor.
Settings settings;
Tracer *instance;
bool isStarted;
pid_t process;
std::mutex variablesMutex;
uint64_t saves;
bool isOfRanks;
double startTime, lastReport;

/// Suspends tracing on this thread while the tracer calls the C library, which
/// may call the program's own malloc.
class Pause {
public:
  Pause() : paused(std::exchange(tracer, nullptr)) {
    if (__lsan_disable)
      __lsan_disable();
  }
  Pause(const Pause &) = delete;
  Pause &operator=(const Pause &) = delete;
  ~Pause() {
    if (__lsan_enable)
      __lsan_enable();
    tracer = reasonForGivingUp() ? nullptr : paused;
  }

private:
  Tracer *paused;
  rt::KeepErrno keepErrno;
};

double now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

void reportIfDue(const char *phase) {
  double time = now();
  if (time - lastReport < settings.secondsBetweenReports)
    return;
  lastReport = time;
  Pause pause;
  say("%s: %.0f s, %" PRIu64 " saves, %" PRIu64 " operations on the tape, "
      "%zu of %zu MiB",
      phase, time - startTime, saves, instance->tape.nodes(), budget.used >> 20,
      budget.limit >> 20);
}

void observe(const restart::Event &event) {
  using restart::Event;
  static std::atomic<bool> hasWarned;
  if (!isStarted && !hasWarned.exchange(true))
    warn("this program was built with --ckpt-analyze only when it was linked, "
         "so nothing is traced");
  if (!instance || event.kind == Event::Protect)
    return;
  noteThread();
  if (fegetexcept() > 0)
    giveUp(ObservesFlags);
  std::lock_guard lock(variablesMutex);
  Turn t;
  Pause pause;
  if (event.kind == Event::Close) {
    if (t) {
      t->variables.noteEnd();
      t->unprotected.observe(event);
    }
    return;
  }
  isOfRanks |= event.isOfRanks;
  if (t) {
    t->hasLabels = true;
    t->memory.escapeExposedGlobals();
    if (!t->hasAnalysedMain)
      t->memory.escapeNamedGlobals("'main'");
  }

  // Even a restore that found nothing starts a trace: what the program computes
  // between there and its first save, a restart computes from the file.
  bool isSave = event.kind == Event::Save || event.kind == Event::Restore;
  saves += isSave;
  for (size_t i = 0; i < event.variableCount; ++i) {
    TracedVariable &variable =
        instance->variables.note(event.variables[i], isSave);
    if (t)
      t->variables.startTrace(variable, event.kind == Event::Save);
  }
  if (t) {
    t->unprotected.observe(event);
    showProgress();
  }
}

void explainWholeVariables() {
  for (const TracedVariable &variable : instance->variables.all()) {
    const auto &critical = variable.isCritical;
    if (variable.saves == 0 ||
        std::find(critical.begin(), critical.end(), false) != critical.end())
      continue;
    if (variable.culprit)
      warn("'%s' is kept whole, as it is within reach of %s",
           variable.name.c_str(), variable.culprit);
    else if (variable.wholeBecause)
      warn("'%s' is kept whole, as %s", variable.name.c_str(),
           variable.wholeBecause);
  }
}

void analyse() {
  uint64_t nodes = instance->tape.nodes();
  bool hasDerivatives =
      instance->variables.finishTraces([] { reportIfDue("sweeping"); });
  say("traced %" PRIu64 " saves and %" PRIu64 " operations in %.1f s and "
      "%zu MiB",
      saves, nodes, now() - startTime, budget.peak >> 20);
  if (!hasDerivatives)
    warn("the trace outgrew CKPT_TRACE_MEMORY (%zu MiB), so the mask may keep "
         "more than it must, and the incomplete derivatives are left out",
         budget.limit >> 20);
  explainWholeVariables();
}

void finish(int status, void *) {
  if (getpid() != process)
    return;
  noteThread();
  std::fflush(nullptr);
  std::lock_guard lock(variablesMutex);
  Turn last;
  const char *reason = reasonForGivingUp();
  // Any other threads run on untraced.
  giveUp("the program is ending");
  if (saves == 0)
    return warn("the program never saved, so no mask was written");

  if (reason) {
    warn("the mask keeps every element, as %s", reason);
    instance->variables.keepAll(reason);
  } else {
    analyse();
  }
  if (status != 0)
    warn("the exit status is %d. If the program stopped early, the mask lacks "
         "what the rest of it reads",
         status);
  addToMask(settings.maskPath, instance->variables.all(), isOfRanks);
  if (!reason)
    instance->unprotected.report();
  if (*settings.derivativesPath)
    writeDerivatives(settings.derivativesPath, instance->variables.all());
}

/// A handler that is added now runs after the destructors of all images.
[[gnu::destructor]] void finishLast() {
  if (instance)
    on_exit(finish, nullptr);
}

} // namespace

void start() {
  if (std::exchange(isStarted, true))
    return;
  rt::KeepErrno keepErrno;
  settings.read();
  if (*settings.maskPath) {
    budget.limit = settings.memoryLimit;
    process = getpid();
    startTime = lastReport = now();
    pthread_atfork([] { giveUp("the program forked"); }, nullptr, nullptr);
    instance = new (allocate(sizeof(Tracer))) Tracer;
    addFirstThread(*instance);
  } else {
    warn("this program was built with --ckpt-analyze, but CKPT_MASK is not "
         "set, so nothing is traced");
  }
}

bool trimStack(Memory &memory, const void *top) {
  if (!memory.isOnStack(addressOf(top))) {
    giveUp("the program switched stacks");
    return false;
  }
  memory.dropLocalsBelow(addressOf(top));
  return true;
}

void showProgress() { reportIfDue("tracing"); }

} // namespace ckpt::trace

void __ckpt_restart_observe(const ckpt::restart::Event *event) {
  ckpt::trace::observe(*event);
}
