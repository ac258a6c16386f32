// Times compute-bound and bandwidth-bound kernels unguarded, under each form of
// the guard and under the paper's scheme, and the guard's own kernels against
// cudaMemcpy. Built by nvcc, it leaves out the pragma.
//
//   usage: benchmark [MEBIBYTES]    the buffer for the bandwidth table

#include "../guard/kernels.h"
#include "paper.h"
#include "timing.h"

#include <ckpt/gpu.hpp>

#include <cmath>

using namespace ckpt::gpu;

namespace {

constexpr unsigned BlockSize = 256;

/// Updates `data` in place, with `rounds` dependent multiply-adds for each
/// element.
__global__ void churn(float *data, unsigned count, unsigned rounds) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count)
    return;
  float x = data[i];
  for (unsigned round = 0; round < rounds; ++round)
    x = fmaf(x, 0.999F, 0.25F);
  data[i] = x;
}

__global__ void axpy(float *data, const float *x, unsigned count) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    data[i] += 0.5F * x[i];
}

__global__ void stencil(float *data, const float *x, unsigned count) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i > 0 && i + 1 < count)
    data[i] = (x[i - 1] + x[i] + x[i + 1]) / 3;
}

/// Writes values that are neither uniform nor affine, so that a backup must
/// copy them.
__global__ void scramble(float *data, size_t count) {
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < count)
    data[i] = float(i * i % 1021);
}

struct Workload {
  using Streaming = void(float *, const float *, unsigned);

  const char *name;
  /// Null stands for churn.
  Streaming *kernel;
  DeviceBytes memory, input;
  unsigned count, blocks, rounds = 16;

  Workload(const char *name, Streaming *kernel, unsigned count)
      : name(name), kernel(kernel), memory(count * sizeof(float)),
        input(count * sizeof(float)), count(count),
        blocks((count + BlockSize - 1) / BlockSize) {
    for (float *array : {data(), x()})
      scramble<<<blocks, BlockSize>>>(array, count);
  }
  float *data() const { return reinterpret_cast<float *>(memory.data); }
  float *x() const { return reinterpret_cast<float *>(input.data); }

  void launch(float *on, cudaStream_t stream) const {
    if (kernel)
      kernel<<<blocks, BlockSize, 0, stream>>>(on, x(), count);
    else
      churn<<<blocks, BlockSize, 0, stream>>>(on, count, rounds);
  }
  void operator()(const Execution &execution) const {
    launch(execution.redirect(data()), execution.stream);
  }
  double unguarded() const {
    return medianMilliseconds([&] { launch(data(), nullptr); });
  }
};

void require(const Report &report) {
  if (!report.ok)
    fail(report.message.c_str());
}

double timeGuard(const Workload &work, Mode mode, bool overlap) {
  Options options;
  options.mode = mode;
  options.overlap = overlap;
  return medianMilliseconds([&] {
    require(guard({output(work.data(), work.count)}, work, options));
  });
}

/// The graph is built once, as in a program that captures its inner loop.
double timeCapturedGuard(const Workload &work) {
  Options options;
  check(cudaStreamCreate(&options.stream));
  check(cudaStreamBeginCapture(options.stream, cudaStreamCaptureModeGlobal));
  Pending pending =
      guard_async({output(work.data(), work.count)}, work, options);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamEndCapture(options.stream, &graph));
  check(cudaGraphInstantiate(&executable, graph, 0));
  double time = medianMilliseconds([&] {
    check(cudaGraphLaunch(executable, options.stream));
    require(pending.wait());
  });
  check(cudaGraphExecDestroy(executable));
  check(cudaGraphDestroy(graph));
  check(cudaStreamDestroy(options.stream));
  return time;
}

/// The pragma infers the outputs. `guard` is "log", or "copy", which has its
/// default checks of the inputs.
double timePragma([[maybe_unused]] const Workload &work, const char *guard,
                  [[maybe_unused]] double fraction = 1) {
  setenv("CKPT_GPU_GUARD", guard, 1);
#ifdef __CKPT_PRAGMA_REDUNDANT__
  return medianMilliseconds([&] {
    if (work.kernel) {
#pragma redundant sample(fraction)
      work.kernel<<<work.blocks, BlockSize>>>(work.data(), work.x(),
                                              work.count);
    } else {
#pragma redundant sample(fraction)
      churn<<<work.blocks, BlockSize>>>(work.data(), work.count, work.rounds);
    }
  });
#else
  return NAN;
#endif
}

double timePaper(const Workload &work) {
  PaperScheme scheme(work.data(), work.count);
  return medianMilliseconds(
      [&] { scheme.run([&](float *on) { work.launch(on, nullptr); }); });
}

void compareSchemes(const Workload &work) {
  double base = work.unguarded();
  std::printf("| %s | %u | %.3f |", work.name, work.count, base);
  for (double time :
       {timePragma(work, "log"), timePragma(work, "log", 0.05),
        timePragma(work, "copy"), timeGuard(work, Mode::dmr, false),
        timeGuard(work, Mode::dmr, true), timeCapturedGuard(work),
        timeGuard(work, Mode::tmr, false), timeGuard(work, Mode::tmr, true),
        timePaper(work)})
    std::printf(" %.2f |", time / base);
  std::puts("");
  std::fflush(stdout);
}

/// The kernel's own time is what it takes beyond that of its launch.
void compareComputing(unsigned count, double milliseconds) {
  Workload idle("", nullptr, 1), work("churn", nullptr, count);
  for (double launching = idle.unguarded();
       work.unguarded() < launching + milliseconds;)
    work.rounds += work.rounds / 4;
  compareSchemes(work);
}

void compareBandwidths(size_t bytes) {
  using namespace detail;
  DeviceBytes outputs(bytes), first(bytes), second(bytes),
      counts(sizeof(Progress));
  auto *progress = reinterpret_cast<Progress *>(counts.data);
  Layout layout({output(reinterpret_cast<float *>(outputs.data), bytes / 4)});
  DeviceBytes escapes(layout.tiles * sizeof(unsigned));
  Move backUp = {{first.data, reinterpret_cast<unsigned *>(escapes.data)}};
  Move restore = {backUp.backup, {InPlace}, 1, false, second.data};
  backUp.sum = &progress->backupSum;
  Ballot ofTwo = {first.data, nullptr, 0, 1, &progress->attempt};
  Ballot ofThree = ofTwo;
  ofThree.second = second.data;

  double reference = 0;
  auto row = [&](const char *name, int passes, auto step) {
    constexpr int Repeats = 5; // To hide the wait at the end.
    double rate = 1e-6 * Repeats * passes * bytes / medianMilliseconds([&] {
                    for (int i = 0; i < Repeats; ++i)
                      step();
                  });
    if (reference == 0)
      reference = rate;
    std::printf("| %s | %.1f | %.0f%% |\n", name, rate, 100 * rate / reference);
  };
  std::puts(
      "\n| Step | GB/s read and written | Of cudaMemcpy |\n|---|---|---|");
  row("cudaMemcpy", 2, [&] {
    check(cudaMemcpyAsync(first.data, outputs.data, bytes,
                          cudaMemcpyDeviceToDevice));
  });
  auto takeBackup = [&] {
    kernels::backUp(layout, backUp, &progress->packedBytes, nullptr);
  };
  row("backup of zeros", 1, takeBackup);
  scramble<<<bytes / 4 / BlockSize, BlockSize>>>(
      reinterpret_cast<float *>(outputs.data), bytes / 4);
  row("backup", 2, takeBackup);
  row("save and restore", 4,
      [&] { kernels::restore(layout, restore, nullptr); });
  row("checksum", 1,
      [&] { kernels::checksum(layout, &progress->damage, false, nullptr); });
  row("compare two", 2, [&] { kernels::compare(layout, ofTwo, nullptr); });
  row("vote of three that agree", 3,
      [&] { kernels::compare(layout, ofThree, nullptr); });
  row("vote by element, after a fault", 3,
      [&] { kernels::vote(layout, ofThree, nullptr); });
}

} // namespace

int main(int argc, char **argv) {
#ifdef CKPT_GPU_HOST
  std::puts("Host executor: these figures are a CPU's, not a GPU's.");
  const unsigned counts[] = {1 << 10};
  const std::pair<unsigned, double> computing[] = {{1 << 10, 0.1}};
  long mebibytes = 1;
#else
  cudaDeviceProp device;
  check(cudaGetDeviceProperties(&device, 0));
  std::printf("Device: %s\n", device.name);
  const unsigned counts[] = {1 << 20, 1 << 23, 1 << 26};
  // The number of floats, and the milliseconds to take.
  const std::pair<unsigned, double> computing[] = {
      {1 << 14, 0.01}, {1 << 14, 0.1}, {1 << 14, 1},
      {1 << 20, 0.01}, {1 << 20, 0.1}, {1 << 20, 1},
      {1 << 20, 10},   {1 << 23, 1},   {1 << 23, 10}};
  long mebibytes = 1024;
#endif
  char *end = nullptr;
  if (argc > 1)
    mebibytes = std::strtol(argv[1], &end, 10);
  if (argc > 2 || (end && *end) || mebibytes < 1 || mebibytes > 1 << 20)
    fail("usage: benchmark [MEBIBYTES]");

  std::puts(
      "\nTime as a multiple of the unguarded kernel's:\n\n"
      "| Kernel | Floats | Unguarded ms | Pragma, log | Log, sample(0.05) "
      "| Pragma, copies | dmr | dmr overlapped | dmr captured | tmr "
      "| tmr overlapped | Paper |\n"
      "|---|---|---|---|---|---|---|---|---|---|---|---|");
  for (auto [count, milliseconds] : computing)
    compareComputing(count, milliseconds);
  for (unsigned count : counts) {
    compareSchemes({"axpy", axpy, count});
    compareSchemes({"stencil", stencil, count});
  }
  compareBandwidths(size_t(mebibytes) << 20);
}
