// The guards of a linked library and of a loaded one share the program's
// counters and failure handler.

#include <ckpt/gpu.hpp>

#include <cstdio>
#include <dlfcn.h>

extern "C" void first(int *);
extern "C" int cudaMallocManaged(int **, size_t, unsigned);

int main(int, char **argv) {
  auto *second = reinterpret_cast<void (*)(int *)>(
      dlsym(dlopen(argv[1], RTLD_NOW), "second"));
  int *p = nullptr, failures = 0, onHost = 0;
  ckpt::gpu::set_failure_handler(
      [&](const ckpt::gpu::Failure &) { ++failures; });
  if (!second || cudaMallocManaged(&p, sizeof *p, 1) != 0)
    return 1;
  *p = 0;
  for (auto *launch : {first, second}) {
    launch(p);
    launch(&onHost);
  }
  std::printf("%d %zu %d\n", *p, size_t(ckpt::gpu::counters().executions),
              failures);
}
