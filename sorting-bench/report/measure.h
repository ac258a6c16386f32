// Checks and times every variant on one sort.
#ifndef SORTING_BENCH_REPORT_MEASURE_H
#define SORTING_BENCH_REPORT_MEASURE_H

#include "options.h"
#include "results.h"

namespace bench {

Row measure(const Options &options, const Scenario &scenario, const Sort &sort);

} // namespace bench

#endif // SORTING_BENCH_REPORT_MEASURE_H
