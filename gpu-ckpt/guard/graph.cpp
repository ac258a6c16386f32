#include "graph.h"

#include "arguments.h"
#include "counters.h"
#include "error.h"
#include "observer.h"
#include "reporting.h"
#include "schedule.h"

namespace ckpt::gpu {
namespace detail {
namespace {

using Share = std::shared_ptr<Outcome>;

/// A graph that lacks the guard's work must not be launched. So after a failure
/// this waits for the capturing stream, which invalidates the capture as a bad
/// launch would.
template <class Steps>
void appendToUsersCapture(Steps &steps, const Options &options) {
  try {
    appendToCapture(steps, options);
  } catch (...) {
    succeeded(cudaStreamSynchronize(options.stream));
    throw;
  }
}

/// Returns `work` with a check that it launches on the captured stream. Work on
/// another stream would run unguarded, and the empty graph's vote would pass.
Work insistingOnCapture(const Work &work) {
  Work strict = work;
  strict.launch = [&work](const Execution &execution) {
    Frontier before(execution.stream);
    LaunchResult result = work.launch(execution);
    if (!result.cudaError && !result.returned &&
        Frontier(execution.stream).nodes == before.nodes)
      throw Error(Status::invalid_argument,
                  "the body of guard_async launched nothing on "
                  "Execution::stream; work on other streams ran unguarded");
    return result;
  };
  return strict;
}

void publish(Outcome &outcome) {
  Progress progress = *outcome.mailbox;
  Report report;
  report.executions = progress.executions;
  report.rollbacks = progress.rollbacks;
  if (progress.isBackupLost) {
    damagedBackup(progress.isLogInDoubt).describeIn(report);
  } else if (progress.damage) {
    damagedInput().describeIn(report);
  } else if (progress.isLogTooSmall && !progress.ok) {
    LogTooSmall().describeIn(report);
  } else {
    report.corrected = progress.corrected;
    giveVerdict(report, progress.ok);
  }
  count(report, backupBytes(outcome.outputBytes, progress));
  {
    std::lock_guard lock(outcome.mutex);
    report.earlier_error = outcome.report.earlier_error;
    outcome.report = report;
  }
  announceFault(outcome.name.c_str(), outcome.device, progress.total);
  if (!report.ok && outcome.onFailure)
    outcome.onFailure(report);
}

void publishOnce(Outcome &outcome) {
  std::call_once(outcome.reported, publish, outcome);
}

void publishShare(void *share) { publish(**static_cast<Share *>(share)); }
void drop(void *share) { delete static_cast<Share *>(share); }

void publishAndDrop(void *share) {
  publishOnce(**static_cast<Share *>(share));
  drop(share);
}

/// Returns a reference to `outcome` that lives as long as the graph that
/// `stream` is capturing.
Share *shareWithGraph(Stream stream, const Share &outcome) {
  cudaGraph_t graph = Frontier(stream).graph;
  auto share = std::make_unique<Share>(outcome);
  cudaUserObject_t object = nullptr;
  check(cudaUserObjectCreate(&object, share.get(), drop, 1,
                             cudaUserObjectNoDestructorSync),
        "create a user object");
  Share *owned = share.release();
  check(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove),
        "tie the report to the graph");
  return owned;
}

void describe(Outcome &outcome, const Scheme &scheme, const Options &options) {
  outcome.name = options.name ? options.name : "";
  outcome.device = currentDevice();
  outcome.outputBytes = scheme.outputBytes();
  outcome.mailbox = takeMailbox();
  *outcome.mailbox = {};
}

void enqueueReport(const Scheme &scheme, Stream stream, const Share &outcome) {
  check(cudaMemcpyAsync(outcome->mailbox.get(), scheme.progress(),
                        sizeof(Progress), cudaMemcpyDeviceToHost, stream),
        "fetch the report");
  if (isCapturing(stream)) {
    Frontier frontier(stream);
    check(cudaLaunchHostFunc(stream, publishShare,
                             shareWithGraph(stream, outcome)),
          "enqueue the report");
    return frontier.restore(stream);
  }
  outcome->runsOnce = true;
  Stream aside = scheme.kit().stream(Kit::Reporting);
  scheme.kit().order(stream, aside);
  check(cudaLaunchHostFunc(aside, publishAndDrop, new Share(outcome)),
        "enqueue the report");
}

} // namespace

void enqueueGraph(const Extents &extents, const Work &work,
                  const Options &options, const Share &outcome) {
  RelaxedCapture relaxed;
  bool isEmpty = bytesIn(spansOf(extents.outputs)) == 0;
  Work strict = isEmpty ? work : insistingOnCapture(work);
  Replicas replicas(extents, strict, options);
  describe(*outcome, replicas, options);
  if (isCapturing(options.stream))
    appendToUsersCapture(replicas, options);
  else
    launchAsGraph(replicas, options);
  enqueueReport(replicas, options.stream, outcome);
}

void enqueueGraph(Logged &logged, const Options &options,
                  const Share &outcome) {
  describe(*outcome, logged, options);
  logged.prepareForGraph(outcome->mailbox.get());
  appendToUsersCapture(logged, options);
  enqueueReport(logged, options.stream, outcome);
}

Pending enqueue(const std::vector<Output> &outputs,
                const std::vector<Input> &inputs, const Work &work,
                const Options &options) {
  ObservedGuard observed;
  auto outcome = std::make_shared<Outcome>();
  outcome->stream = options.stream;
  outcome->report.earlier_error = work.earlierError;
  outcome->report.message = "the captured guard has not run yet";
  RelaxedCapture relaxed;
  try {
    isCapturing(options.stream);
    checkOptions(options, work);
    enqueueGraph(extentsOf(outputs, inputs, options), work, options, outcome);
  } catch (const Error &error) {
    error.describeIn(outcome->report);
  }
  return Pending(outcome);
}

/// Objects that were compiled before Options had `inputs` call this overload.
Pending enqueue(const std::vector<Output> &outputs, const Work &work,
                const Options &options) {
  return enqueue(outputs, {}, work, options);
}

} // namespace detail

Report Pending::wait() const { return wait(outcome->stream); }

Report Pending::wait(Stream stream) const {
  auto latest = [&] {
    std::lock_guard lock(outcome->mutex);
    return outcome->report;
  };
  // Another thread may be capturing.
  detail::RelaxedCapture relaxed;
  try {
    // Waiting for a capturing stream would spoil its capture.
    if (detail::isCapturing(stream))
      return latest();
    detail::check(cudaStreamSynchronize(stream), "finish the guarded work");
    if (outcome->runsOnce && stream == outcome->stream)
      detail::publishOnce(*outcome);
  } catch (const detail::Error &error) {
    Report report = latest();
    error.describeIn(report);
    return report;
  }
  return latest();
}

} // namespace ckpt::gpu
