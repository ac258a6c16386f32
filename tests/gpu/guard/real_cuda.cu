// The guard meets the parts of CUDA that a kind simulator would hide.
// REQUIRES: cuda
// RUN: %cuda %s -o %t && env CKPT_HOST_DEVICES=2 %t
// RUN: env CKPT_HOST_TRACE=1 %t steady 2>&1 | sed -n '/^steady/,$p' > %t.calls
// RUN: FileCheck %s < %t.calls --implicit-check-not=Create --implicit-check-not=Instantiate \
// RUN:   --implicit-check-not=pageable --implicit-check-not=HostRegister

// Few warps add to a checksum, however large the memory is.
// CHECK: cudaLaunchKernel, 32 blocks of {{.*}}backUpTiles
// CHECK: cudaLaunchKernel, 32 blocks of {{.*}}sumTiles
// CHECK: cudaGraphLaunch

#include "Inputs/support.h"

#include <atomic>
#include <thread>

static Options on(cudaStream_t stream, bool overlap = false) {
  Options options;
  options.stream = stream;
  options.overlap = overlap;
  return options;
}

/// In the second round, no guard makes a stream, an event or a graph.
static void runToSteadyState() {
  OwnStream stream;
  Buffer<char> input(std::vector<char>(32 << 20)),
      large(std::vector<char>(32 << 20));
  Subject subjects[2];
  for (Subject &subject : subjects) {
    if (&subject != subjects)
      fputs("steady\n", stderr);
    Options checking = on(stream);
    checking.inputs = {ckpt::gpu::input(input.data, input.count)};
    CHECK(guard({subject.values.all(), large.all()}, subject, checking).ok);
    for (bool overlap : {false, true}) {
      CHECK(guard({subject.values.all()}, subject, on(stream, overlap)).ok);
      CHECK(guard_async({subject.values.all()}, subject, on(stream, overlap))
                .wait()
                .ok);
    }
  }
  CHECK(subjects[0].values.read() == after(5) &&
        subjects[1].values.read() == after(5));
}

static void testFatalErrors() {
  for (cudaError_t error :
       {cudaErrorContained, cudaErrorTensorMemoryLeak,
        cudaErrorMpsClientTerminated, cudaErrorExternalDevice}) {
    detail::Work work = {
        [=](const Execution &) { return detail::LaunchResult{error}; }};
    CHECK(detail::run({}, {}, work, {}).status == Status::device_lost);
  }
}

/// What a graph cannot repeat is refused by name, and the next guard works.
static void testBodiesThatCannotBeCaptured() {
  OwnStream stream;
  Subject subject;
  auto tryWith = [&](auto extra) {
    auto body = [&](const Execution &e) { subject(e), extra(e.stream); };
    return guard_async({subject.values.all()}, body, on(stream)).wait();
  };
  CHECK(says(tryWith([](cudaStream_t s) {
               void *workspace = nullptr;
               CUDA(cudaMallocAsync(&workspace, 64, s));
               CUDA(cudaFreeAsync(workspace, s));
             }),
             "cublasSetWorkspace"));
  CHECK(says(tryWith([](cudaStream_t s) {
               cudaLaunchHostFunc(s, [](void *) {}, nullptr);
             }),
             "a host function"));
  CHECK(tryWith([](cudaStream_t s) { cudaStreamSynchronize(s); }).status ==
        Status::launch_failed);
  CHECK(tryWith([](cudaStream_t) {}).ok && subject.values.read() == after(1));
}

static void testWaitDuringAnotherCapture() {
  OwnStream stream, captured;
  Subject subject;
  Pending pending = guard_async({subject.values.all()}, subject, on(stream));
  CUDA(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
  std::thread([&] { CHECK(pending.wait().ok); }).join();
  cudaGraph_t graph = nullptr;
  CUDA(cudaStreamEndCapture(captured, &graph));
}

static __global__ void setFlag(volatile int *flag) { *flag = 1; }

/// The work after a guard does not wait for the host to take its report.
static void testReportIsOffTheStream(bool isCaptured) {
  static volatile int *flag;
  static std::atomic<int> overtaken;
  overtaken = 0;
  CUDA(cudaMallocHost(const_cast<int **>(&flag), sizeof(int)));
  set_fault_callback([](const Fault &) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    overtaken += *flag;
  });
  OwnStream stream;
  for (int round = 0; round < 20; ++round) {
    Subject subject;
    subject.faulty = 1;
    *flag = 0;
    if (isCaptured)
      CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    guard_async({subject.values.all()}, subject, on(stream));
    setFlag<<<1, 1, 0, stream>>>(flag);
    if (cudaGraph_t graph = nullptr; isCaptured) {
      cudaGraphExec_t executable = nullptr;
      CUDA(cudaStreamEndCapture(stream, &graph));
      CUDA(cudaGraphInstantiate(&executable, graph, 0));
      CUDA(cudaGraphLaunch(executable, stream));
    }
    CUDA(cudaDeviceSynchronize());
  }
  set_fault_callback(nullptr);
  CHECK(overtaken > 0);
}

static void testTwoDevices() {
  int isPeer = 0;
  if (cudaDeviceCanAccessPeer(&isPeer, 1, 0) != cudaSuccess || !isPeer)
    return;
  Subject subject;
  CUDA(cudaSetDevice(1));
  CHECK(says(guard({subject.values.all()}, subject), "is memory of device 0"));
  CUDA(cudaDeviceEnablePeerAccess(0, 0));
  CUDA(cudaSetDevice(0));
  for (int round = 1; round <= 10; ++round) {
    Report report = guard({subject.values.all()}, [&] {
      cudaSetDevice(1);
      update<<<Blocks, Threads>>>(subject.values.data, subject.executions.data,
                                  0);
      cudaSetDevice(0);
    });
    CHECK(report.ok && report.executions == 2 &&
          subject.values.read() == after(round));
  }
}

int main(int argc, char **) {
  if (argc > 1)
    return runToSteadyState(), 0;
  testFatalErrors();
  testBodiesThatCannotBeCaptured();
  testWaitDuringAnotherCapture();
  testReportIsOffTheStream(false);
  testReportIsOffTheStream(true);
  testTwoDevices();
}
