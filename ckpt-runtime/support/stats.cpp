#include "support/stats.h"

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <unistd.h>

namespace ckpt::rt::stats {

bool enabled;

namespace {

std::atomic<size_t> commits, rollbacks, backups, backupBytes, peakLogBytes,
    compactions;
std::atomic<size_t> gpu[4];
std::atomic<bool> hasGpu;
const char *path;
pid_t owner;

void notePeak(size_t bytes) {
  size_t peak = peakLogBytes;
  while (peak < bytes && !peakLogBytes.compare_exchange_weak(peak, bytes)) {
  }
}

void readEnvironment() {
  path = secure_getenv("CKPT_STATS");
  enabled = path && *path;
  if (enabled)
    owner = getpid();
}

void write(FILE *file) {
  std::fprintf(file,
               "{\"regions\": {\"commits\": %zu, \"rollbacks\": %zu, "
               "\"backups\": %zu, \"backup_bytes\": %zu, "
               "\"peak_log_bytes\": %zu, \"compactions\": %zu}",
               commits.load(), rollbacks.load(), backups.load(),
               backupBytes.load(), peakLogBytes.load(), compactions.load());
  if (hasGpu)
    std::fprintf(file,
                 ", \"gpu\": {\"executions\": %zu, \"rollbacks\": %zu, "
                 "\"corrected\": %zu, \"backup_bytes\": %zu}",
                 gpu[0].load(), gpu[1].load(), gpu[2].load(), gpu[3].load());
  std::fputs("}\n", file);
}

[[gnu::constructor]] void atStart() { initialize(); }

[[gnu::destructor]] void writeAtExit() {
  if (!enabled || getpid() != owner)
    return;
  FILE *file = std::fopen(path, "w");
  if (file)
    write(file);
  if (!file || std::fclose(file) != 0)
    std::fprintf(stderr, "ckpt: cannot write CKPT_STATS to '%s': %s\n", path,
                 std::strerror(errno));
}

} // namespace

void initialize() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, readEnvironment);
}

void noteRegionEnd(bool committed, size_t logBytes) {
  ++(committed ? commits : rollbacks);
  notePeak(logBytes);
}

void noteBackups(size_t count, size_t bytes) {
  backups += count;
  backupBytes += bytes;
}

void noteCompaction(size_t logBytes) {
  if (!enabled)
    return;
  ++compactions;
  notePeak(logBytes);
}

} // namespace ckpt::rt::stats

std::atomic<size_t> *__ckpt_gpu_counters() {
  ckpt::rt::stats::hasGpu = true;
  return ckpt::rt::stats::gpu;
}
