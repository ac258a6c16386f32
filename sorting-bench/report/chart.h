// The results as an SVG chart.
#ifndef SORTING_BENCH_REPORT_CHART_H
#define SORTING_BENCH_REPORT_CHART_H

#include "results.h"

#include <llvm/Support/raw_ostream.h>

namespace bench {

/// Draws time, log size and rollback time for each sort of the first scenario.
/// If there are more scenarios, a last panel has the mean time of each.
void writeChart(llvm::raw_ostream &out,
                llvm::ArrayRef<ScenarioResults> results);

} // namespace bench

#endif // SORTING_BENCH_REPORT_CHART_H
