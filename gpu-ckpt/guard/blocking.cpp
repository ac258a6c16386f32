#include "blocking.h"

#include "arguments.h"
#include "counters.h"
#include "error.h"
#include "observer.h"
#include "replicas.h"
#include "reporting.h"

namespace ckpt::gpu::detail {
namespace {

/// Runs a step that executes the body, and waits for what it found.
Progress take(void (Scheme::*step)(Stream), Scheme &scheme, Stream stream) {
  scheme.recordInputs(stream);
  (scheme.*step)(stream);
  scheme.verifyInputs(stream);
  return scheme.fetchProgress(stream);
}

/// Runs, votes and rolls back until a vote has a majority or the retries run
/// out. Returns whether there was a majority.
bool attemptUntilSettled(Scheme &scheme, const Options &options,
                         Progress &progress, Report &report) {
  Stream stream = options.stream;
  scheme.begin(stream);
  do {
    progress = take(&Scheme::runAndCompare, scheme, stream);
    const Tally &tally = progress.attempt;
    bool votes = tally.differs && !progress.damage;
    if (votes)
      progress = take(&Scheme::vote, scheme, stream);
    if ((votes || !tally.differs) && losesBackup(progress, options.overlap))
      throw damagedBackup(progress.isLogInDoubt);
    if (progress.damage)
      throw damagedInput();
    if (progress.isLogTooSmall)
      throw LogTooSmall();
    if (!tally.isVoid)
      announceFault(options.name, currentDevice(), tally);
    if (!tally.undecided) {
      report.corrected = tally.outvoted;
      return true;
    }
    scheme.rollBack(stream);
    check(
        cudaMemsetAsync(&scheme.progress()->attempt, 0, sizeof(Tally), stream),
        "clear the tally");
    report.rollbacks += !tally.isVoid;
  } while (report.rollbacks <= uint64_t(options.max_retries));
  check(cudaStreamSynchronize(stream), "restore the outputs");
  return false;
}

} // namespace

void runBlocking(Scheme &scheme, const Options &options, Report &report) {
  Progress progress = {};
  auto addToTotals = [&] {
    report.executions = scheme.executions();
    count(report, backupBytes(scheme.outputBytes(), progress));
  };
  try {
    giveVerdict(report, attemptUntilSettled(scheme, options, progress, report));
  } catch (...) {
    addToTotals();
    try {
      scheme.abandon(options.stream);
    } catch (Error &error) {
      error.status = Status::device_lost;
      throw;
    }
    throw;
  }
  addToTotals();
}

Report run(const std::vector<Output> &outputs, const std::vector<Input> &inputs,
           const Work &work, const Options &options) {
  ObservedGuard observed;
  Report report;
  report.earlier_error = work.earlierError;
  // Another thread may be capturing.
  RelaxedCapture relaxed;
  try {
    if (isCapturing(options.stream))
      throw Error(Status::invalid_argument,
                  "guard waits for its vote, which a capturing stream cannot "
                  "give; use guard_async");
    checkOptions(options, work);
    Replicas replicas(extentsOf(outputs, inputs, options), work, options);
    runBlocking(replicas, options, report);
  } catch (const Error &error) {
    error.describeIn(report);
  }
  return report;
}

/// Objects that were compiled before Options had `inputs` call this overload.
Report run(const std::vector<Output> &outputs, const Work &work,
           const Options &options) {
  return run(outputs, {}, work, options);
}

} // namespace ckpt::gpu::detail
