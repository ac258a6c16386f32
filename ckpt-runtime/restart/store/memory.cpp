// The references to CUDA are weak, so they find whichever runtime the program
// links, and add none. A runtime that is hidden in another executable or
// library cannot be found, but then the driver that it has loaded can. The
// store builds without the toolkit's headers.

#include "restart/store/memory.h"

#include <cstring>
#include <dlfcn.h>

namespace {
enum { Success = 0, DeviceMemory = 2, ManagedMemory = 3, InferDirection = 4 };

struct PointerAttributes {
  int type, device;
  void *rest[32]; ///< The struct has grown from one release to the next.
};
} // namespace

#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] int cudaPointerGetAttributes(void *attributes, const void *);
[[gnu::weak]] int cudaMemcpy(void *to, const void *from, size_t, int direction);
[[gnu::weak]] int cudaDeviceSynchronize();
[[gnu::weak]] int cudaGetDevice(int *);
[[gnu::weak]] int cudaSetDevice(int);
[[gnu::weak]] int cudaPeekAtLastError();
[[gnu::weak]] int cudaGetLastError();
}
#pragma GCC visibility pop

namespace ckpt::restart {

/// Calls a function of CUDA's driver, or fails if that is not loaded.
template <class... Arguments>
static int callDriver(const char *name, Arguments... arguments) {
  constexpr int NotInitialized = 3;
  // A plain reference to dlopen would make each static link warn.
  auto *open =
      reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_DEFAULT, "dlopen"));
  void *driver = open ? open("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (!driver)
    return dlerror(), NotInitialized;
  auto *function = reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name));
  int result = function ? function(arguments...) : NotInitialized;
  dlclose(driver);
  return result;
}

/// Does the same in the context that the runtime uses for \p device.
template <class... Arguments>
static int callOn(int device, const char *name, Arguments... arguments) {
  void *context = nullptr;
  if (int result = callDriver("cuDevicePrimaryCtxRetain", &context, device))
    return result;
  int result = callDriver("cuCtxPushCurrent_v2", context);
  if (result == Success) {
    result = callDriver(name, arguments...);
    callDriver("cuCtxPopCurrent_v2", &context);
  }
  callDriver("cuDevicePrimaryCtxRelease_v2", device);
  return result;
}

static bool seesRuntime() { return cudaPointerGetAttributes && cudaMemcpy; }

static int deviceByDriver(void *address) {
  enum { MemoryType = 2, DeviceOrdinal = 9 };
  int names[] = {MemoryType, DeviceOrdinal}, type = 0, device = 0;
  void *values[] = {&type, &device};
  return callDriver("cuPointerGetAttributes", 2, names, values, address) ==
                     Success &&
                 type == DeviceMemory
             ? device
             : Memory::Host;
}

Memory Memory::at(void *address) {
  Memory memory = {static_cast<char *>(address)};
  if (address && !seesRuntime())
    memory.device = deviceByDriver(address);
  if (!address || !seesRuntime())
    return memory;
  bool hadError = cudaPeekAtLastError() != Success;
  PointerAttributes attributes = {};
  if (cudaPointerGetAttributes(&attributes, address) != Success) {
    // There is no driver or no device, which is no fault of the program's.
    if (!hadError)
      cudaGetLastError();
  } else if (attributes.type == DeviceMemory ||
             attributes.type == ManagedMemory) {
    memory.device = attributes.device;
  }
  return memory;
}

static Status check(int result, const char *function) {
  if (result == Success)
    return {};
  return error(CKPT_ERROR_SYSTEM, "%s failed with CUDA error %d", function,
               result);
}

Status Memory::synchronize() const {
  if (!isOnDevice())
    return {};
  if (!seesRuntime())
    return check(callOn(device, "cuCtxSynchronize"), "cuCtxSynchronize");
  int current;
  CKPT_TRY(check(cudaGetDevice(&current), "cudaGetDevice"));
  if (current != device)
    CKPT_TRY(check(cudaSetDevice(device), "cudaSetDevice"));
  Status status = check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  if (current != device)
    CKPT_TRY(check(cudaSetDevice(current), "cudaSetDevice"));
  return status;
}

static Status copy(char *to, const char *from, size_t size, int device) {
  if (size == 0)
    return {};
  if (device != Memory::Host && !seesRuntime())
    return check(callOn(device, "cuMemcpy", to, from, size), "cuMemcpy");
  if (device != Memory::Host)
    return check(cudaMemcpy(to, from, size, InferDirection), "cudaMemcpy");
  std::memcpy(to, from, size);
  return {};
}

Status Memory::read(uint64_t offset, char *out, size_t size) const {
  return copy(out, data + offset, size, device);
}

Status Memory::write(uint64_t offset, const char *in, size_t size) const {
  return copy(data + offset, in, size, device);
}

} // namespace ckpt::restart
