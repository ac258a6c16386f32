// Planted faults in logged launches, blocking and captured.
// RUN: %cuda %s -Wl,--wrap=cudaLaunchKernelExC -o %t
// RUN: env CKPT_GPU_GUARD=log CKPT_HOST_LAYOUT=packed %t

#include "Inputs/planted.h"

__device__ unsigned thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void step(Bug bug, unsigned *data) {
  if (unsigned i = thread(); i < Count)
    data[i ^ bug.inIndex(i)] = (3 * data[i] + 1) ^ bug.inValue(i);
}

/// Does the same by way of its neighbour's element, so it cannot run dry.
__global__ void relay(Bug bug, unsigned *data) {
  unsigned i = thread(), other = (i ^ 1) < Count ? i ^ 1 : i;
  if (i < Count)
    data[i] *= 3;
  __syncthreads();
  if (i < Count)
    data[other ^ bug.inIndex(other)] = (data[other] + 1) ^ bug.inValue(other);
}

/// A faulty thread also stores to an element of another block.
__global__ void spill(Bug bug, unsigned *data, const unsigned *zeros) {
  unsigned i = thread();
  data[i] = 1;
  __syncthreads();
  if (unsigned other = bug.inIndex(i) + data[i ^ 1] * zeros[0])
    data[other] = 9;
}

__global__ void sum(Bug bug, float *totals, unsigned *counts) {
  unsigned i = thread();
  atomicAdd(&totals[i % 2], 1.0F / float(i + 1));
  atomicAdd(&counts[i % 4 ^ bug.inIndex(i)], 1);
}

__global__ void tally(Bug bug, unsigned *counts) {
  atomicAdd(&counts[thread() % 4 ^ bug.inIndex(thread())], 1);
}

__global__ void fill(Bug, unsigned *data) { data[thread()] = 7; }

/// The first thread to come sets the flag.
__global__ void race(Bug, unsigned *flag) {
  if (!*flag)
    *flag = 1;
}

/// Hands over what earlier executions have left in shared memory, to no effect.
__global__ void litter(Bug, unsigned *data) {
  __shared__ unsigned cells[32];
  cells[threadIdx.x] += threadIdx.x;
  __syncthreads();
  data[threadIdx.x] *= cells[threadIdx.x ^ 1];
}

static Bug wrong(unsigned value, unsigned victim = Victim) {
  return {victim, value, 0};
}
static Bug stray(unsigned index) { return {Victim, 0, index}; }

/// Whether a fault names the multiprocessor of a block of the clone's grid. Only
/// the host executor says which that is.
static bool ranBlock(const Fault &fault, [[maybe_unused]] int block) {
#ifdef CKPT_GPU_HOST
  return fault.multiprocessor == block % 4;
#else
  return fault.multiprocessor >= 0;
#endif
}

static void testVotes(bool isDry, unsigned replays) {
  // Expects so many updates, and returns what was reported.
  auto after = [&](int updates, std::vector<Bug> planted, Mode mode = Mode::dmr,
                   int retries = 3) {
    Buffer<unsigned> data(::after(0)), neighbour(::after(0));
    bugs = std::move(planted);
    run(replays, [&](cudaStream_t stream) {
      auto *kernel = isDry ? step : relay;
#pragma redundant mode(mode) retries(retries)
      kernel<<<Blocks, Threads, 0, stream>>>({}, data.data);
    });
    Seen result = seen();
    CHECK(data.read() == ::after(updates) && neighbour.read() == ::after(0));
    CHECK(result.status == (updates ? Status::ok : Status::no_majority));
    for (Fault &fault : result.faults)
      if (fault.address == data.data + Victim)
        fault.address = &bugs;
    return result;
  };
  // This ends any streak of faults in one unit.
  after(1, {{}, wrong(1, Threads + 3)});
  CHECK(after(1, {}).isClean() && after(1, {}, Mode::tmr).isClean(3));

  // The second execution is shifted by a lane, and by a block.
  Seen second = after(1, {{}, wrong(4)});
  CHECK(second.is(3, 0, 1) && second.faults.size() == 1);
  Fault fault = second.faults[0];
  CHECK(fault.outvoted == 1 && fault.address == &bugs && fault.device == 0);
  CHECK(fault.lane == (isDry ? int(Victim - 1) % 32 : -1));
  CHECK(ranBlock(fault, Victim / Threads + 1));

  Seen first = after(1, {wrong(4)});
  CHECK(first.is(3, 0, 1) && first.faults.size() == 1);
  CHECK(first.faults[0].address == (isDry ? nullptr : &bugs));
  CHECK(first.faults[0].lane == (isDry ? int(Victim) % 32 : -1));
  CHECK(ranBlock(first.faults[0], Victim / Threads));

  for (unsigned at = 0; at < 3; ++at) {
    std::vector<Bug> planted(3);
    planted[at] = wrong(4);
    CHECK(after(1, planted, Mode::tmr).is(3 + isDry, 0, 1));
  }

  // These go to an element that is written earlier, one that is written later,
  // the next allocation, and nowhere.
  for (unsigned index : {512U, 128U, 1024U, 1U << 30}) {
    Seen strayed = after(1, {{}, stray(index)});
    CHECK(strayed.counted.executions == 3 && strayed.counted.corrected > 0);
  }

  // Each element has a majority, though no two executions agree.
  // That counts for nothing within a block whose lanes work together.
  if (!isDry) {
    CHECK(after(1, {wrong(1, 5), wrong(1, 306), wrong(1, 607)}).is(3, 0, 3));
    CHECK(after(1, {wrong(1, 5), wrong(1, 6), wrong(1, 7)}).is(5, 1, 0));
  }
  CHECK(after(1, {wrong(1), wrong(2), wrong(4)}).is(5, 1, 0));
  std::vector<Bug> always;
  for (unsigned i = 0; i < 16; ++i)
    always.push_back({Victim, 1U << i, i % 4 == 1 ? i : 0});
  CHECK(after(0, always, Mode::dmr, 0).is(3, 1, 0));
  CHECK(after(0, always, Mode::dmr, 2).is(9, 3, 0));
}

static void testAtomics(unsigned replays) {
  auto added = [&](std::vector<Bug> planted) {
    Buffer<float> totals({1, 2});
    Buffer<unsigned> counts({0, 1, 2, 3});
    bugs = std::move(planted);
    run(replays, [&](cudaStream_t stream) {
#pragma redundant retries(0)
      sum<<<Blocks, Threads, 0, stream>>>({}, totals.data, counts.data);
    });
    seen();
    return std::pair(totals.read(), counts.read());
  };
  std::vector<unsigned> right = {256, 257, 258, 259};
  CHECK(added({}).second == right);
  auto [totals, counts] = added({{}, stray(1)});
  CHECK(counts == right && totals[0] + totals[1] > 10.5 &&
        totals[0] + totals[1] < 10.52);
  CHECK(added({stray(1), stray(2), stray(3)}) ==
        std::pair(std::vector<float>{1, 2}, std::vector<unsigned>{0, 1, 2, 3}));
}

/// Each execution moves a count to the next bin, but in another thread.
static void testLikeTotals(unsigned replays) {
  Buffer<unsigned> counts({0, 0, 0, 0});
  bugs = {{4, 0, 1}, {8, 0, 1}, {12, 0, 1}, {16, 0, 1}};
  run(replays, [&](cudaStream_t stream) {
#pragma redundant retries(0)
    tally<<<1, 32, 0, stream>>>({}, counts.data);
  });
  CHECK(seen().status == Status::no_majority);
  CHECK(counts.read() == std::vector<unsigned>(4));
}

/// None of these is a fault, although an attempt fails or executions differ.
static void testOddKernels(unsigned replays) {
  Buffer<unsigned> data{std::vector<unsigned>(64)}, flag({0});
  run(replays, [&](cudaStream_t stream) {
    unsigned *all = data.data;
#pragma redundant out(all[0 : 8]) retries(0)
    fill<<<2, 32, 0, stream>>>({}, all);
  });
  CHECK(seen().isClean(5) && data.read() == std::vector<unsigned>(64, 7));
  run(replays, [&](cudaStream_t stream) {
#pragma redundant retries(0)
    race<<<64, 32, 0, stream>>>({}, flag.data);
  });
  Seen raced = seen();
  CHECK(raced.faults.empty() && raced.status == Status::ok);
  CHECK(flag.read()[0] == 1);
  Buffer<unsigned> zeros{std::vector<unsigned>(32)};
  run(replays, [&](cudaStream_t stream) {
#pragma redundant retries(0)
    litter<<<1, 32, 0, stream>>>({}, zeros.data);
  });
  CHECK(seen().isClean());
}

/// Two blocks go wrong, each in one execution, and hit the same element.
static void testLikeStrays(unsigned replays) {
  Buffer<unsigned> data{std::vector<unsigned>(128)}, zeros({0});
  bugs = {{64, 0, 5}, {96, 0, 5}};
  run(replays, [&](cudaStream_t stream) {
#pragma redundant
    spill<<<4, 32, 0, stream>>>({}, data.data, zeros.data);
  });
  seen();
  CHECK(data.read() == std::vector<unsigned>(128, 1));
}

static void testThrowingCallback() {
  Buffer<unsigned> data(after(0));
  set_fault_callback([](const Fault &) { throw 1; });
  bugs = {{}, wrong(1)};
  bool threw = false;
  try {
#pragma redundant
    step<<<Blocks, Threads>>>({}, data.data);
  } catch (int) {
    threw = true;
  }
  seen();
  CHECK(threw && data.read() == after(0));
}

static void testPersistence() {
  Buffer<unsigned> data(after(0));
  for (unsigned block : {0, 1, 2, 3, 0}) {
    bugs = {{}, wrong(1, block * Threads + 21)};
#pragma redundant
    step<<<Blocks, Threads>>>({}, data.data);
  }
  std::vector<Fault> faults = seen().faults;
  CHECK(faults.size() == 5 && !faults[2].persistent && faults[3].persistent);
  CHECK(faults[4].lane == 20 && faults[4].multiprocessor == -1);
}

int main() {
  seen();
  testPersistence();
  for (unsigned replays : {0, 1}) {
    testVotes(true, replays);
    testVotes(false, replays);
    testAtomics(replays);
    testLikeTotals(replays);
    testOddKernels(replays);
    testLikeStrays(replays);
  }
  testThrowingCallback();
}
