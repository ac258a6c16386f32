// The state of each simulated device.
#ifndef CKPT_GPU_HOST_DEVICES_H
#define CKPT_GPU_HOST_DEVICES_H

#include "settings.h"

#include <atomic>

namespace ckpt::host {

struct Device {
  /// Whether the program has used it.
  std::atomic<bool> isActive;
  std::atomic<unsigned> resets;
  /// The devices whose memory it can access, as bits.
  std::atomic<unsigned> peers;
};

inline Device devices[MaxDevices];

inline bool isDevice(int number) {
  return number >= 0 && number < settings().devices;
}

inline bool canAccess(int device, int owner) {
  return device == owner || devices[device].peers >> owner & 1;
}

} // namespace ckpt::host

#endif
