// What the environment asks of the host executor. A bad value ends the program.
#ifndef CKPT_GPU_HOST_SETTINGS_H
#define CKPT_GPU_HOST_SETTINGS_H

#include <cstdint>

namespace ckpt::host {

constexpr int MaxDevices = 8;

struct Settings {
  /// CKPT_HOST_STRICT. If it is not zero, it seeds the order of streams.
  uint64_t seed;
  int devices;       ///< CKPT_HOST_DEVICES.
  bool isPacked;     ///< CKPT_HOST_LAYOUT.
  bool traces;       ///< CKPT_HOST_TRACE.
  uint64_t loadTime; ///< CKPT_HOST_LOAD_TIME, in milliseconds.
};

const Settings &settings();
inline bool isStrict() { return settings().seed != 0; }

/// Returns a seeded random number below \p bound if the mode is strict, and
/// otherwise zero.
uint64_t randomBelow(uint64_t bound);

/// Takes as long as loading a kernel or creating a memory pool is set to take.
void spendLoadTime();

} // namespace ckpt::host

#endif
