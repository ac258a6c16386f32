// The results as text.
#ifndef SORTING_BENCH_REPORT_TABLE_H
#define SORTING_BENCH_REPORT_TABLE_H

#include "results.h"

#include <llvm/Support/raw_ostream.h>

namespace bench {

/// A row for each sort and a column for each variant that has this metric.
void printTable(llvm::raw_ostream &out, const ScenarioResults &results,
                const Metric &metric);

/// How many cases passed, and why each of the others is wrong or skipped.
void printChecks(llvm::raw_ostream &out, const ScenarioResults &results);

} // namespace bench

#endif // SORTING_BENCH_REPORT_TABLE_H
