// Checks each version of SSPR against OpenBLAS, and times it.

#include "cpu.h"
#include "kernels.h"
#ifndef CKPT_GPU_HOST
#include "library.h"
#endif

#include <cstring>
#include <ctime>

namespace {

constexpr int TimedRuns = 5;

double milliseconds() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

template <class Work> void printBestTime(Work work) {
  double best = INFINITY;
  for (int run = 0; run < TimedRuns; run++) {
    double begin = milliseconds();
    work();
    best = std::fmin(best, milliseconds() - begin);
  }
  std::printf("%12.3f", best);
}

/// Prints a row of the table for each version. The checked run comes first,
/// and so warms up the timed ones.
class Comparison {
public:
  explicit Comparison(Problem problem)
      : p(problem), x(randomFloats(p.vectorSize())),
        initial(randomFloats(p.packedSize())), expected(initial) {
    openBlas(p, x.data(), expected.data());
  }

  void onCpu(const char *name, void update(Problem, const float *, float *)) {
    Floats ap = initial;
    update(p, x.data(), ap.data());
    right &= matches(name, ap, expected);
    std::printf("%-16s", name);
    printBestTime([&] { update(p, x.data(), ap.data()); });
    std::puts("");
  }

  void onGpu(const char *name,
             void update(Problem, const float *, float *, bool guarded)) {
    DeviceArray deviceX(x.size()), deviceAp(initial.size());
    Floats ap;
    auto withTransfers = [&](bool guarded) {
      deviceX.upload(x);
      deviceAp.upload(initial);
      update(p, deviceX, deviceAp, guarded);
      deviceAp.download(ap);
    };
    for (bool guarded : {false, true}) {
      withTransfers(guarded);
      right &= matches(name, ap, expected);
    }
    std::printf("%-16s", name);
    for (bool guarded : {false, true}) {
      printBestTime([&] {
        update(p, deviceX, deviceAp, guarded);
        check(cudaDeviceSynchronize());
      });
      printBestTime([&] { withTransfers(guarded); });
    }
    std::puts("");
  }

  bool allRight() const { return right; }

private:
  Problem p;
  Floats x, initial, expected;
  bool right = true;
};

Problem parseArguments(int argc, char **argv) {
  constexpr int Limit = 1 << 20;
  int n = argc > 1 ? parseInteger("N", argv[1], 1, Limit) : 4096;
  const char *triangle = argc > 2 ? argv[2] : "upper";
  int incx = argc > 3 ? parseInteger("INCX", argv[3], -Limit, Limit) : 1;
  bool upper = std::strcmp(triangle, "upper") == 0;
  if (argc > 4 || incx == 0 ||
      (!upper && std::strcmp(triangle, "lower") != 0)) {
    std::fprintf(stderr, "usage: %s [N [upper|lower [INCX]]], INCX not 0\n",
                 argv[0]);
    std::exit(BadUsage);
  }
  return {upper, n, 1.25f, incx};
}

void printHeading(Problem p) {
  std::printf("n = %d, %s, incx = %d. Milliseconds, the best of %d runs.\n",
              p.n, p.upper ? "upper" : "lower", p.incx, TimedRuns);
#ifdef CKPT_GPU_HOST
  std::puts("The gpu rows are host executor times. They say nothing of a GPU.");
#endif
  std::printf("\n%-16s%12s%12s%12s%12s\n", "", "unguarded", "+transfers", "dmr",
              "+transfers");
}

} // namespace

int main(int argc, char **argv) {
  Problem problem = parseArguments(argc, argv);
  announceDevice();
  printHeading(problem);

  Comparison comparison(problem);
  comparison.onCpu("cpu naive", cpuNaive);
  comparison.onCpu("cpu optimised", cpuOptimised);
  comparison.onCpu("cpu OpenBLAS", openBlas);
  comparison.onGpu("gpu naive", gpuNaive);
  comparison.onGpu("gpu shared", gpuShared);
  comparison.onGpu("gpu coalesced", gpuCoalesced);
#ifndef CKPT_GPU_HOST
  comparison.onGpu("gpu cuBLAS", gpuCublas);
#endif
  std::puts("");
  return verdict(comparison.allRight());
}
