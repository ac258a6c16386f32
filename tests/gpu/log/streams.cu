// Two streams guard their own halves of one allocation, while a third thread
// writes between them. No rollback loses a write.
//
//   usage: streams [LAUNCHES]
//
// RUN: %cuda -pthread %s -o %t && %t | FileCheck %s
// CHECK: 200 launches

#include "../guard/Inputs/support.h"

#include <atomic>
#include <thread>

constexpr unsigned Half = 256;

__global__ void scatter(unsigned *out, const unsigned *to) {
  out[to[blockIdx.x * blockDim.x + threadIdx.x]] += 1;
}

/// This reads its own writes, so each launch is undone once.
__global__ void scatterInTurn(unsigned *out, const unsigned *to, unsigned n) {
  for (unsigned i = threadIdx.x; i < n; i += blockDim.x)
    out[to[i]] += 1;
}

__global__ void bump(unsigned *counter) { *counter += 1; }

int main(int argc, char **argv) {
  unsigned each = (argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 200) / 2;
  std::vector<unsigned> places(Half);
  for (unsigned i = 0; i < Half; ++i)
    places[i] = i * 77 % Half;
  Buffer<unsigned> arena{std::vector<unsigned>(2 * Half + 1)}, to(places);
  set_fault_callback([](const Fault &) { CHECK(!"a false alarm"); });

  std::atomic<unsigned> working = 2;
  std::thread first([&] {
    OwnStream stream;
    for (unsigned i = 0; i < each; ++i) {
#pragma redundant
      scatter<<<Half / 64, 64, 0, stream>>>(arena.data, to.data);
    }
    --working;
  });
  std::thread second([&] {
    OwnStream stream;
    for (unsigned i = 0; i < each; ++i) {
#pragma redundant
      scatterInTurn<<<1, 64, 0, stream>>>(arena.data + Half + 1, to.data, Half);
    }
    --working;
  });
  unsigned bumps = 0;
  for (OwnStream stream; working; ++bumps) {
    bump<<<1, 1, 0, stream>>>(arena.data + Half);
    CUDA(cudaStreamSynchronize(stream));
    std::this_thread::yield();
  }
  first.join();
  second.join();

  std::vector<unsigned> expected(2 * Half + 1, each);
  expected[Half] = bumps;
  CHECK(arena.read() == expected && counters().executions == 4 * each);
  printf("%u launches, no false alarm and no lost write\n", 2 * each);
}
