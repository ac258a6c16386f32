// What was measured, and how it is summarised.
#ifndef SORTING_BENCH_REPORT_RESULTS_H
#define SORTING_BENCH_REPORT_RESULTS_H

#include "catalog.h"

#include <optional>
#include <string>
#include <vector>

namespace bench {

enum class Status { ok, wrong, skipped };

llvm::StringRef nameOf(Status status);

/// One variant on one sort.
struct Cell {
  const Variant *variant = nullptr;
  Status status = Status::ok;
  std::string reason; ///< Why it is wrong or skipped.
  int64_t regions = 0;
  int64_t rollbacksChecked = 0;
  std::optional<double> seconds;
  std::optional<double> ratio; ///< `seconds` over that of its baseline.
  std::optional<double> peakLogBytes;
  std::optional<double> rollbackSeconds; ///< The mean of one rollback.
};

struct Row {
  const Sort *sort;
  std::vector<Cell> cells; ///< In the order of Options::variants.
};

struct ScenarioResults {
  Scenario scenario;
  std::vector<Row> rows;
};

/// A quantity that the tables, the chart and the JSON all show.
struct Metric {
  enum class Summary { geomean, max };

  llvm::StringRef key;
  llvm::StringRef title;
  std::optional<double> Cell::*field;
  Summary summary;
  std::string (*format)(double);

  llvm::StringRef summaryName() const;
};

extern const Metric ratioMetric, timeMetric, logMetric, rollbackMetric;

/// A figure to show, with what a reader must know about it.
struct Figure {
  std::optional<double> value;
  bool wrong = false;   ///< It includes a run that failed its checks.
  bool partial = false; ///< It is a summary that lacks some sorts.
};

Figure figureOf(const Cell &cell, const Metric &metric);
Figure summarise(const ScenarioResults &results, size_t column,
                 const Metric &metric);

} // namespace bench

#endif // SORTING_BENCH_REPORT_RESULTS_H
