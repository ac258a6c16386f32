// The functions in this folder are compiled to bitcode, and the plugin links
// them into device code in the place of what a GPU provides. The dots of an
// intrinsic's name are underscores here. What is not here is refused.
#ifndef CKPT_GPU_HOST_DEVICE_DEVICE_H
#define CKPT_GPU_HOST_DEVICE_DEVICE_H

#include "../abi.h"

#define DEVICE(Result, name) extern "C" Result __ckpt_device_##name
#define NVVM(Result, name) DEVICE(Result, llvm_nvvm_##name)
#define LIBDEVICE(Result, name) DEVICE(Result, __nv_##name)

template <class To, class From> To bitCast(From value) {
  return __builtin_bit_cast(To, value);
}

#endif
