// Each variant is surveyed (is it affordable, how many regions, how large a
// log), then made to roll back, then timed. Timed rounds visit the variants in
// turn, so that a slow spell on the machine falls on all of them.
#include "measure.h"

#include "worker.h"
#include "worker/protocol.h"

#include <llvm/Support/FormatVariadic.h>

#include <chrono>

namespace bench {
namespace {

/// Checking a rollback reads the whole array, so only this many are checked.
constexpr int64_t maxRollbacks = 128;
/// How long a worker repeats its sort in one round.
constexpr double roundSeconds = 0.005;
/// Past this, a ckpt or plain variant is taken to hang.
constexpr double hangSeconds = 600;

void keepLeast(std::optional<double> &best, std::optional<double> value) {
  if (value && (!best || *value < *best))
    best = value;
}

/// Fills in one cell.
class Trial {
public:
  Trial(const Options &options, const Scenario &scenario, const Sort &sort,
        const Variant &variant)
      : options(options), scenario(scenario),
        worker(options.workerDirectory, variant, sort, scenario) {
    cell.variant = &variant;
  }

  void check() {
    runnable = survey();
    if (runnable && cell.variant->role != Role::baseline)
      checkRollback();
  }

  void timeRound() {
    if (!runnable || timeSpent.count() >= options.timingBudgetSeconds)
      return;
    auto start = std::chrono::steady_clock::now();
    Reply reply = worker.time(roundSeconds);
    timeSpent += std::chrono::steady_clock::now() - start;
    runnable = accept(reply);
    keepLeast(cell.seconds, reply.answer.getNumber("seconds"));
  }

  const Cell &result() const { return cell; }

private:
  bool isPeer() const { return cell.variant->role == Role::peer; }

  /// Keeps the first reason, and returns false.
  bool reject(Status status, std::string reason) {
    if (cell.status == Status::ok) {
      cell.status = status;
      cell.reason = std::move(reason);
    }
    return false;
  }

  bool accept(const Reply &reply) {
    return reply.problem.empty() || reject(Status::wrong, reply.problem);
  }

  bool survey() {
    if (!worker.exists()) {
      bool needsGcc = cell.variant->name.starts_with("gcc-");
      return reject(needsGcc ? Status::skipped : Status::wrong,
                    "its worker was not built");
    }
    double limit = isPeer() ? options.peerLimitSeconds : hangSeconds;
    Status overLimit = isPeer() ? Status::skipped : Status::wrong;
    Reply reply = worker.survey(limit);
    if (reply.exitStatus == WORKER_OVER_TIME)
      return reject(overLimit,
                    llvm::formatv("one sort takes over {0} s", limit));
    if (reply.exitStatus == WORKER_OVER_MEMORY)
      return reject(overLimit, llvm::formatv("one sort needs over {0} MiB",
                                             int{WORKER_MEMORY_LIMIT_MIB}));
    cell.regions = reply.count("regions");
    if (cell.variant->role != Role::baseline)
      cell.peakLogBytes = reply.answer.getNumber("peak_log_bytes");
    return accept(reply);
  }

  void checkRollback() {
    int64_t stride = (cell.regions + maxRollbacks - 1) / maxRollbacks;
    Reply reply = worker.rollback(stride);
    cell.rollbacksChecked = reply.count("rollbacks");
    if (int64_t unrestored = reply.count("unrestored_elements"))
      reject(Status::wrong,
             llvm::formatv("elements not restored: {0} (rollbacks: {1})",
                           unrestored, cell.rollbacksChecked));
    if (!accept(reply))
      return;
    // On ordered input a region may rightly have nothing to undo.
    if (cell.rollbacksChecked == 0 ||
        (scenario.input->name == "random" &&
         reply.count("rollbacks_with_writes") == 0)) {
      reject(Status::wrong, "no rollback had anything to undo");
      return;
    }
    if (auto total = reply.answer.getNumber("rollback_seconds"))
      cell.rollbackSeconds =
          *total / static_cast<double>(cell.rollbacksChecked);
  }

  const Options &options;
  const Scenario &scenario;
  Worker worker;
  Cell cell;
  bool runnable = false;
  std::chrono::duration<double> timeSpent{0};
};

void computeRatios(std::vector<Cell> &cells) {
  for (const Cell &baseline : cells) {
    double plainSeconds = baseline.seconds.value_or(0);
    for (Cell &cell : cells)
      if (cell.variant->baseline == baseline.variant->name &&
          plainSeconds > 0 && cell.seconds)
        cell.ratio = cell.seconds.value_or(0) / plainSeconds;
  }
}

} // namespace

Row measure(const Options &options, const Scenario &scenario,
            const Sort &sort) {
  std::vector<Trial> trials;
  trials.reserve(options.variants.size());
  for (const Variant *variant : options.variants)
    trials.emplace_back(options, scenario, sort, *variant).check();

  if (!options.checkOnly)
    for (unsigned round = 0; round < options.rounds; ++round)
      for (Trial &trial : trials)
        trial.timeRound();

  Row row{&sort, {}};
  for (const Trial &trial : trials)
    row.cells.push_back(trial.result());
  computeRatios(row.cells);
  return row;
}

} // namespace bench
