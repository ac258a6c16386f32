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
Progress take(void (Replicas::*step)(Stream), Replicas &replicas,
              Stream stream) {
  replicas.recordInputs(stream);
  (replicas.*step)(stream);
  replicas.verifyInputs(stream);
  // A copy to memory that is not pinned may wait for other streams too.
  Mailbox progress = takeMailbox();
  check(cudaMemcpyAsync(progress.get(), replicas.progress(), sizeof(Progress),
                        cudaMemcpyDeviceToHost, stream),
        "finish the guarded work");
  check(cudaStreamSynchronize(stream), "finish the guarded work");
  return *progress;
}

/// Runs, votes and rolls back until a vote has a majority or the retries run
/// out. Returns whether there was a majority.
bool attemptUntilSettled(Replicas &replicas, const Options &options,
                         Progress &progress, Report &report) {
  Stream stream = options.stream;
  replicas.backUp(stream);
  do {
    progress = take(&Replicas::runAndCompare, replicas, stream);
    const Tally &tally = progress.attempt;
    if (tally.differs && !progress.damage) {
      progress = take(&Replicas::vote, replicas, stream);
      if (losesBackup(progress, options.overlap))
        throw damagedBackup();
    }
    if (progress.damage)
      throw damagedInput();
    announceFault(options.name, tally);
    if (!tally.undecided) {
      report.corrected = tally.outvoted;
      return true;
    }
    replicas.rollBack(stream);
    check(cudaMemsetAsync(&replicas.progress()->attempt, 0, sizeof(Tally),
                          stream),
          "clear the tally");
  } while (++report.rollbacks <= uint64_t(options.max_retries));
  check(cudaStreamSynchronize(stream), "restore the outputs");
  return false;
}

} // namespace

void runBlocking(const Extents &extents, const Work &work,
                 const Options &options, Report &report) {
  Replicas replicas(extents, work, options);
  Progress progress = {};
  auto addToTotals = [&] {
    report.executions = replicas.executions();
    count(report, replicas.outputBytes() - progress.packedBytes);
  };
  try {
    giveVerdict(report,
                attemptUntilSettled(replicas, options, progress, report));
  } catch (...) {
    addToTotals();
    try {
      replicas.abandon(options.stream);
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
    runBlocking(extentsOf(outputs, inputs, options), work, options, report);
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
