// Reading the time, and waiting.
#ifndef CKPT_RUNTIME_RESTART_BASE_CLOCK_H
#define CKPT_RUNTIME_RESTART_BASE_CLOCK_H

#include <cstdint>
#include <ctime>

namespace ckpt::restart {

inline int64_t nanosecondsOn(clockid_t clock) {
  timespec time = {};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

/// Returns seconds from an arbitrary start, on a clock that never jumps.
inline double steadySeconds() { return nanosecondsOn(CLOCK_MONOTONIC) * 1e-9; }

/// A signal may cut the wait short.
inline void sleepFor(double seconds) {
  timespec span = {time_t(seconds), long((seconds - time_t(seconds)) * 1e9)};
  nanosleep(&span, nullptr);
}

} // namespace ckpt::restart

#endif
