// Runs a variant's worker program. See worker/protocol.h.
#ifndef SORTING_BENCH_REPORT_WORKER_H
#define SORTING_BENCH_REPORT_WORKER_H

#include "catalog.h"

#include <llvm/Support/JSON.h>

#include <string>

namespace bench {

struct Reply {
  int exitStatus = 0;
  /// Empty if the worker answered and its result was sorted.
  std::string problem;
  llvm::json::Object answer;

  int64_t count(llvm::StringRef key) const {
    return answer.getInteger(key).value_or(0);
  }
};

class Worker {
public:
  Worker(llvm::StringRef directory, const Variant &variant, const Sort &sort,
         const Scenario &scenario);

  bool exists() const;

  /// Takes "peak_log_bytes" from CKPT_STATS, if the worker writes that file.
  Reply survey(double limitSeconds) const;
  Reply rollback(int64_t stride) const;
  Reply time(double seconds) const;

private:
  Reply run(llvm::StringRef mode, double number,
            llvm::StringRef statsPath = "") const;

  std::string program;
  const Sort &sort;
  const Scenario &scenario;
};

} // namespace bench

#endif // SORTING_BENCH_REPORT_WORKER_H
