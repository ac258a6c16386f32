#include "restart/store/schedule.h"

#include "support/lock.h"

#include <atomic>
#include <csignal>

namespace ckpt::restart {
namespace {

/// A signal's handler is shared by all the stores that listen for it.
struct Listener {
  std::atomic<unsigned> arrivals;
  int stores;
  struct sigaction previous;
};

Listener listeners[NSIG];
pthread_mutex_t listenersMutex = PTHREAD_MUTEX_INITIALIZER;

void onSignal(int signal, siginfo_t *details, void *context) {
  Listener &listener = listeners[signal];
  ++listener.arrivals;
  const struct sigaction &previous = listener.previous;
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN)
    return;
  if (previous.sa_flags & SA_SIGINFO)
    previous.sa_sigaction(signal, details, context);
  else
    previous.sa_handler(signal);
}

} // namespace

Status Schedule::listenFor(int wanted) {
  if (wanted == signal)
    return {};
  if (wanted != 0) {
    rt::Lock guard(listenersMutex);
    Listener &listener = listeners[wanted];
    unsigned before = listener.arrivals;
    struct sigaction action = {};
    action.sa_sigaction = onSignal;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    if (listener.stores == 0 &&
        sigaction(wanted, &action, &listener.previous) != 0)
      return error(CKPT_ERROR_USAGE, "signal %d cannot be caught", wanted);
    ++listener.stores;
    arrivalsBefore = before;
  }
  stopListening();
  signal = wanted;
  return {};
}

void Schedule::stopListening() {
  if (signal == 0)
    return;
  rt::Lock guard(listenersMutex);
  Listener &listener = listeners[signal];
  // The program may have installed a handler of its own since.
  struct sigaction current;
  if (--listener.stores == 0 && sigaction(signal, nullptr, &current) == 0 &&
      current.sa_sigaction == onSignal)
    sigaction(signal, &listener.previous, nullptr);
}

void Schedule::noteSave(double seconds) {
  ++saves;
  secondsSaving += seconds;
  longestSave = std::max(longestSave, seconds);
  lastSafe = steadySeconds();
  steps = 0;
  if (stepStart != 0)
    stepStart += seconds;
}

void Schedule::noteRestore() {
  lastSafe = steadySeconds();
  steps = 0;
  stepStart = 0;
}

/// Whether one more step might leave too little time to save. The last save may
/// have to wait for the one before, and is given as long again to spare.
bool Schedule::isNearTheEnd(const Options &options, double now) const {
  double needed =
      longestStep + 3 * (longestSave + longestBackground + longestFlush);
  return (options.timeLimit && now - opened + needed >= options.timeLimit) ||
         (options.deadline &&
          nanosecondsOn(CLOCK_REALTIME) * 1e-9 + needed >= options.deadline);
}

bool Schedule::isSaveDue(const Options &options, double now) const {
  // Some rules need to know what a save costs, and only a save can tell.
  bool usesOptimum = !options.every && !options.interval && options.mtbf;
  if (saves == 0 && (usesOptimum || options.deadline || options.timeLimit))
    return true;
  double atRisk = now - lastSafe;
  // Young's interval, the root of twice the cost times the time between
  // failures, loses the least time to saves and to repeated work together.
  if (usesOptimum)
    return atRisk * atRisk >= 2 * secondsSaving / saves * options.mtbf;
  if (options.every)
    return steps >= options.every;
  return options.interval && atRisk >= options.interval;
}

int Schedule::advise(const Options &options) {
  const double now = steadySeconds();
  ++steps;
  if (stepStart != 0)
    longestStep = std::max(longestStep, now - stepStart);
  stepStart = now;
  if ((signal != 0 && listeners[signal].arrivals != arrivalsBefore) ||
      isNearTheEnd(options, now))
    return CKPT_DUE_SAVE_AND_STOP;
  return isSaveDue(options, now) ? CKPT_DUE_SAVE : CKPT_DUE_NOTHING;
}

} // namespace ckpt::restart
