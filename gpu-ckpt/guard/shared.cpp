#include "shared.h"

using namespace ckpt::gpu;

detail::Shared *__ckpt_gpu_shared() {
  static auto *instance = new detail::Shared;
  return instance;
}

__thread unsigned __ckpt_gpu_bodies;
[[gnu::weak]] __thread abi::Request *__ckpt_gpu_pending;
