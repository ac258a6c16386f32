// A program for campaigns. Its first argument says how to behave.

#include <cstdio>
#include <cstdlib>
#include <string>
#include <unistd.h>

constexpr int Count = 32;

/// Each bit of the line's results reaches the output.
__global__ void fragile(unsigned *data) {
  unsigned value = data[threadIdx.x];
#pragma unroll
  for (int i = 0; i < 20; ++i)
    value = __brev(__brev(value * 2654435761U) + 12345U) * 40503U + 1;
  data[threadIdx.x] = value;
}

/// Its work is thrown away.
template <class T> __global__ void idle(T *unseen) {
  T value = unseen[threadIdx.x];
#pragma unroll
  for (int i = 0; i < 100; ++i)
    value = value * value + 1;
  unseen[threadIdx.x] = value;
}

/// A fault in the counter makes it step over the end.
__global__ void endless(unsigned long long end, unsigned *data) {
  unsigned value = 1;
#pragma unroll 1
  for (unsigned long long i = 0; i != end; ++i)
    value = value * value + 1;
  *data = value;
}

__global__ void chatty(unsigned *data) {
  *data += printf("a line for each execution\n");
}

static int runsSoFar() {
  FILE *file = std::fopen("runs", "a");
  std::fputc('.', file);
  int count = static_cast<int>(std::ftell(file));
  std::fclose(file);
  return count;
}

int main(int argc, char **argv) {
  std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "no-kernel")
    return 0;
  unsigned *data = nullptr, values[Count];
  float *unseen = nullptr;
  cudaMalloc(&data, sizeof values);
  cudaMalloc(&unseen, sizeof values);
  for (int i = 0; i < Count; ++i)
    values[i] = i;
  cudaMemcpy(data, values, sizeof values, cudaMemcpyHostToDevice);

  if (mode == "endless")
    endless<<<1, 1>>>(50, data);
  else
    fragile<<<1, Count>>>(data);
  if (mode == "chatty")
    chatty<<<1, 1>>>(data);
  // Once the fault-free runs are over, the kernel is no longer launched.
  if (mode != "fickle" || runsSoFar() < 14)
    idle<<<1, Count>>>(unseen);
  if (cudaMemcpy(values, data, sizeof values, cudaMemcpyDeviceToHost))
    return 1;

  if (mode == "noisy" || mode == "file")
    std::printf("process %d\n", getpid());
  FILE *out = mode == "file" ? std::fopen(argv[2], "w") : stdout;
  for (unsigned value : values)
    std::fprintf(out, "%u\n", value);
  return std::fclose(out);
}
