// What the examples share: arguments, device arrays, and checking a result.

#ifndef CKPT_GPU_EXAMPLES_SUPPORT_H
#define CKPT_GPU_EXAMPLES_SUPPORT_H

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

using Floats = std::vector<float>;
using Doubles = std::vector<double>;

enum ExitStatus { Right = 0, Wrong = 1, BadUsage = 2, NoGpu = 77 };

inline void check(cudaError_t status) {
  if (status == cudaSuccess)
    return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(Wrong);
}

/// Says where kernels will run, or exits if they cannot.
inline void announceDevice() {
#ifdef CKPT_GPU_HOST
  std::puts("Running on the host executor: a CPU, not a GPU.");
#else
  cudaDeviceProp device;
  if (cudaError_t status = cudaGetDeviceProperties(&device, 0)) {
    std::fprintf(stderr, "no usable GPU: %s\n", cudaGetErrorString(status));
    std::exit(NoGpu);
  }
  std::printf("Running on %s.\n", device.name);
#endif
}

inline int parseInteger(const char *name, const char *text, int least,
                        int most) {
  char *end = nullptr;
  long value = std::strtol(text, &end, 10);
  if (end != text && !*end && value >= least && value <= most)
    return static_cast<int>(value);
  std::fprintf(stderr, "%s must be an integer from %d to %d, not '%s'\n", name,
               least, most, text);
  std::exit(BadUsage);
}

/// A program that checks itself has no silent corruption to measure. Under
/// --print it prints its results, and leaves the judging to `ckpt inject`.
inline bool printsResults = false;

/// Starts a program whose one argument is a size, and returns that size. Its
/// limit keeps every index into a matrix within an int.
inline int start(int argc, char **argv, int usualSize) {
  printsResults = argc > 1 && std::strcmp(argv[argc - 1], "--print") == 0;
  argc -= printsResults;
  if (argc > 2) {
    std::fprintf(stderr, "usage: %s [SIZE] [--print]\n", argv[0]);
    std::exit(BadUsage);
  }
  int size = argc > 1 ? parseInteger("SIZE", argv[1], 1, 32768) : usualSize;
  announceDevice();
  return size;
}

/// Values in [-1, 1), the same on every run and every machine.
inline Floats randomFloats(size_t count) {
  static unsigned state = 1;
  Floats values(count);
  for (float &value : values) {
    state = state * 1664525 + 1013904223;
    value = static_cast<float>(state >> 8) / (1 << 23) - 1;
  }
  return values;
}

/// Floats in device memory. Converts to the pointer that a kernel takes.
class DeviceArray {
public:
  explicit DeviceArray(size_t count) : count(count) {
    check(cudaMalloc(&data, bytes()));
    check(cudaMemset(data, 0, bytes()));
  }
  explicit DeviceArray(const Floats &values) : DeviceArray(values.size()) {
    upload(values);
  }
  DeviceArray(const DeviceArray &) = delete;
  DeviceArray &operator=(const DeviceArray &) = delete;
  ~DeviceArray() { cudaFree(data); }

  operator float *() const { return data; }

  void upload(const Floats &values) {
    check(cudaMemcpy(data, values.data(), bytes(), cudaMemcpyHostToDevice));
  }
  /// Also reports the error of any launch before it.
  void download(Floats &values) const {
    check(cudaGetLastError());
    values.resize(count);
    check(cudaMemcpy(values.data(), data, bytes(), cudaMemcpyDeviceToHost));
  }
  Floats download() const {
    Floats values;
    download(values);
    return values;
  }

private:
  size_t bytes() const { return count * sizeof(float); }

  float *data = nullptr;
  size_t count;
};

// Launch shapes. Grids are rounded up, so each kernel checks its bounds.
constexpr unsigned Line = 256;
constexpr dim3 Tile(32, 8);

inline unsigned linesFor(int count) { return (count + Line - 1) / Line; }
inline dim3 tilesFor(int rows, int columns) {
  return {(columns + Tile.x - 1) / Tile.x, (rows + Tile.y - 1) / Tile.y};
}
__device__ inline int threadX() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}
__device__ inline int threadY() {
  return blockIdx.y * blockDim.y + threadIdx.y;
}

/// Whether each element is as expected, to within 1e-4 of the largest one.
/// Reports the first that is not.
template <class Real>
bool matches(const char *name, const Floats &actual,
             const std::vector<Real> &expected) {
  if (printsResults) {
    for (float value : actual)
      std::printf("%a\n", value);
    return true;
  }
  double largest = 0;
  for (double value : expected)
    largest = std::fmax(largest, std::fabs(value));
  for (size_t i = 0; i < expected.size(); i++) {
    if (std::fabs(actual[i] - expected[i]) <= 1e-4 * largest)
      continue;
    std::printf("%s: element %zu is %g, but should be %g\n", name, i, actual[i],
                expected[i]);
    return false;
  }
  return true;
}

inline ExitStatus verdict(bool right) {
  if (!printsResults)
    std::puts(right ? "The result matches the CPU reference."
                    : "The result is WRONG.");
  return right ? Right : Wrong;
}

#endif
