#include "results.h"

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/FormatVariadic.h>

#include <algorithm>
#include <cmath>

namespace bench {
namespace {

std::string threeDigits(double value) {
  if (value < 9.995)
    return llvm::formatv("{0:f2}", value);
  if (value < 99.95)
    return llvm::formatv("{0:f1}", value);
  return llvm::formatv("{0:f0}", value);
}

std::string withUnit(double value, double step,
                     llvm::ArrayRef<const char *> units) {
  for (; value >= step && units.size() > 1; units = units.drop_front())
    value /= step;
  return threeDigits(value) + " " + units.front();
}

std::string formatSeconds(double seconds) {
  return withUnit(seconds * 1e9, 1000, {"ns", "us", "ms", "s"});
}

std::string formatBytes(double bytes) {
  if (bytes < 1024)
    return llvm::formatv("{0:f0} B", bytes);
  return withUnit(bytes / 1024, 1024, {"KiB", "MiB", "GiB"});
}

} // namespace

const Metric ratioMetric = {
    "ratio", "Time over the plain sort (gcc-tm over the plain sort from GCC)",
    &Cell::ratio, Metric::Summary::geomean, threeDigits};
const Metric timeMetric = {"seconds", "Time", &Cell::seconds,
                           Metric::Summary::geomean, formatSeconds};
const Metric logMetric = {"peak_log_bytes", "Peak log size",
                          &Cell::peakLogBytes, Metric::Summary::max,
                          formatBytes};
const Metric rollbackMetric = {"rollback_seconds", "Time of one rollback",
                               &Cell::rollbackSeconds, Metric::Summary::geomean,
                               formatSeconds};

llvm::StringRef nameOf(Status status) {
  switch (status) {
  case Status::ok:
    return "ok";
  case Status::wrong:
    return "wrong";
  case Status::skipped:
    return "skipped";
  }
  llvm_unreachable("unknown status");
}

llvm::StringRef Metric::summaryName() const {
  return summary == Summary::geomean ? "geomean" : "max";
}

Figure figureOf(const Cell &cell, const Metric &metric) {
  return {cell.*metric.field, cell.status == Status::wrong};
}

Figure summarise(const ScenarioResults &results, size_t column,
                 const Metric &metric) {
  Figure summary;
  double sumOfLogs = 0, largest = 0, count = 0;
  for (const Row &row : results.rows) {
    Figure figure = figureOf(row.cells[column], metric);
    summary.wrong |= figure.wrong;
    if (!figure.value) {
      summary.partial = true;
      continue;
    }
    sumOfLogs += std::log(*figure.value);
    largest = std::max(largest, *figure.value);
    ++count;
  }
  if (count > 0)
    summary.value = metric.summary == Metric::Summary::geomean
                        ? std::exp(sumOfLogs / count)
                        : largest;
  return summary;
}

} // namespace bench
