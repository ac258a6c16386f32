#include "counters.h"

#include "shared.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

/// Where libckpt is linked too, it holds the counters and writes the one file.
extern "C" [[gnu::weak, gnu::visibility("default")]] std::atomic<size_t> *
__ckpt_gpu_counters();

namespace ckpt::gpu {
namespace {

using namespace detail;

std::atomic<size_t> *totals() {
  return __ckpt_gpu_counters ? __ckpt_gpu_counters()
                             : __ckpt_gpu_shared()->counters;
}

pid_t owner;

[[gnu::constructor]] void atStart() {
  owner = getpid();
  totals();
}

[[gnu::destructor]] void writeAtExit() {
  const char *path = secure_getenv("CKPT_STATS");
  if (__ckpt_gpu_counters || !path || !*path || getpid() != owner)
    return;
  Counters now = counters();
  FILE *file = std::fopen(path, "w");
  if (file)
    std::fprintf(file,
                 "{\"gpu\": {\"executions\": %zu, \"rollbacks\": %zu, "
                 "\"corrected\": %zu, \"backup_bytes\": %zu}}\n",
                 now.executions, now.rollbacks, now.corrected,
                 now.backup_bytes);
  if (!file || std::fclose(file) != 0)
    std::fprintf(stderr, "ckpt: cannot write CKPT_STATS to '%s': %s\n", path,
                 std::strerror(errno));
}

} // namespace

Counters counters() {
  const std::atomic<size_t> *total = totals();
  return {total[Executions], total[Rollbacks], total[Corrected],
          total[BackupBytes]};
}

void detail::count(const Report &report, size_t backupBytes) {
  std::atomic<size_t> *total = totals();
  total[Executions] += report.executions;
  total[Rollbacks] += report.rollbacks;
  total[Corrected] += report.corrected;
  total[BackupBytes] += backupBytes;
}

} // namespace ckpt::gpu
