// Where a variable lives: on the host, or on a CUDA device.
#ifndef CKPT_RUNTIME_RESTART_STORE_MEMORY_H
#define CKPT_RUNTIME_RESTART_STORE_MEMORY_H

#include "restart/base/status.h"

namespace ckpt::restart {

struct Memory {
  static constexpr int Host = -1;

  char *data = nullptr;
  int device = Host;

  /// Asks CUDA about the address, if the program has CUDA.
  static Memory at(void *address);

  bool isOnDevice() const { return device != Host; }

  /// Waits for all the device's streams.
  Status synchronize() const;
  Status read(uint64_t offset, char *out, size_t size) const;
  Status write(uint64_t offset, const char *in, size_t size) const;
};

} // namespace ckpt::restart

#endif
