// Plain C++ with no CUDA header, run where CUDA can see no device.
#include <ckpt/gpu.hpp>

#include <cstdio>

int main() {
  using namespace ckpt::gpu;
  int value = 0;
  auto body = [&](const Execution &) { ++value; };
  for (const Report &report : {guard({output(&value, 1)}, body),
                               guard_async({output(&value, 1)}, body).wait()}) {
    std::puts(report.message.c_str());
    if (report.ok || report.status != Status::no_device)
      return 1;
  }
  return value;
}
