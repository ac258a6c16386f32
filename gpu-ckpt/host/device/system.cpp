// Fences, and what device code asks of its runtime.

#include "device.h"

#include <cstdio>
#include <cstdlib>
#include <driver_types.h>

using namespace ckpt::host;

NVVM(void, membar_cta)() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
NVVM(void, membar_gl)() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
NVVM(void, membar_sys)() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

DEVICE(int, vprintf)(const char *format, const char *arguments) {
  return __ckpt_host_printf(format, arguments);
}

DEVICE(void *, malloc)(size_t size) { return std::malloc(size); }
DEVICE(void, free)(void *block) { std::free(block); }

DEVICE(void, llvm_trap)() { __ckpt_host_abort(cudaErrorLaunchFailure); }

DEVICE(void, __assertfail)(const char *condition, const char *file,
                           unsigned line, const char *function, size_t) {
  const Place &at = *__ckpt_host_place();
  std::fprintf(stderr,
               "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion "
               "`%s` failed.\n",
               file, line, function, at.block[0], at.block[1], at.block[2],
               at.thread[0], at.thread[1], at.thread[2], condition);
  __ckpt_host_abort(cudaErrorAssert);
}

DEVICE(void, cudaGraphSetConditional)(uint64_t handle, unsigned value) {
  __ckpt_host_set_conditional(handle, value);
}
