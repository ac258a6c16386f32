#include "blocking.h"

#include "arguments.h"
#include "counters.h"
#include "error.h"
#include "observer.h"
#include "replicas.h"
#include "reporting.h"

namespace ckpt::gpu::detail {
namespace {

Tally readTally(const Replicas &replicas, Stream stream) {
  Tally tally = {};
  check(cudaMemcpyAsync(&tally, &replicas.progress()->attempt, sizeof tally,
                        cudaMemcpyDeviceToHost, stream),
        "finish the guarded work");
  check(cudaStreamSynchronize(stream), "finish the guarded work");
  return tally;
}

/// Returns whether a vote held.
bool attemptUntilSettled(Replicas &replicas, const Options &options,
                         Report &report) {
  Stream stream = options.stream;
  replicas.backUp(stream);
  do {
    replicas.runAndCompare(stream);
    if (!readTally(replicas, stream).differs)
      return true;
    replicas.vote(stream);
    Tally tally = readTally(replicas, stream);
    announceFault(options.name, tally);
    if (!tally.undecided) {
      report.corrected = tally.outvoted;
      return true;
    }
    replicas.rollBack(stream);
    check(cudaMemsetAsync(replicas.progress(), 0, sizeof(Progress), stream),
          "clear the tally");
  } while (++report.rollbacks <= uint64_t(options.max_retries));
  check(cudaStreamSynchronize(stream), "restore the outputs");
  return false;
}

} // namespace

void runBlocking(const std::vector<Output> &outputs, const Work &work,
                 const Options &options, Report &report) {
  Replicas replicas(outputs, work, options);
  auto book = [&] {
    report.executions = replicas.executions();
    count(report, replicas.backupBytes());
  };
  try {
    giveVerdict(report, attemptUntilSettled(replicas, options, report));
  } catch (...) {
    book();
    try {
      replicas.abandon(options.stream);
    } catch (Error &error) {
      error.status = Status::device_lost;
      throw;
    }
    throw;
  }
  book();
}

Report run(const std::vector<Output> &outputs, const Work &work,
           const Options &options) {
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
    checkOutputs(outputs, options);
    runBlocking(outputs, work, options, report);
  } catch (const Error &error) {
    error.describeIn(report);
  }
  return report;
}

} // namespace ckpt::gpu::detail
