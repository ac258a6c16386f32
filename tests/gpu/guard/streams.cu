// Guards on several threads and streams, and inside a captured graph.
// REQUIRES: cuda
// RUN: %cuda %s -o %t && %t

#include "Inputs/support.h"

#include <thread>

void guardRepeatedly(int thread) {
  OwnStream stream, other;
  Subject subject;
  subject.faulty = 0x01010101;
  Options options;
  options.stream = stream;
  options.overlap = thread == 1;
  auto onOtherStream = [&] {
    update<<<Blocks, Threads, 0, other>>>(
        subject.values.data, subject.executions.data, subject.faulty);
  };
  for (int i = 0; i < 20; ++i)
    CHECK((thread == 0 ? guard({subject.values.all()}, onOtherStream, options)
                       : guard({subject.values.all()}, subject, options))
              .ok);
  CHECK(subject.values.read() == after(20));
}

void testThreads() {
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i)
    threads.emplace_back(guardRepeatedly, i);
  for (std::thread &thread : threads)
    thread.join();
}

void testDroppedResults() {
  OwnStream stream;
  Subject subject;
  subject.faulty = 0b1011;
  Options options;
  options.stream = stream;
  for (int i = 0; i < 5; ++i)
    guard_async({subject.values.all()}, subject, options);
  CUDA(cudaStreamSynchronize(stream));
  CHECK(subject.values.read() == after(5));
}

void testCapture(bool overlap) {
  OwnStream stream, other;
  Subject subject;
  subject.faulty = 0b11;
  Options options;
  options.stream = stream;
  options.overlap = overlap;
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK(says(guard({subject.values.all()}, subject, options), "guard_async"));
  Pending first = guard_async({subject.values.all()}, subject, options);
  guard_async({subject.values.all()}, subject, options);
  CHECK(first.wait().status == Status::pending);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  CUDA(cudaStreamEndCapture(stream, &graph));
  CUDA(cudaGraphInstantiate(&executable, graph, 0));
  CUDA(cudaGraphDestroy(graph));
  CHECK(subject.values.read() == after(0));

  for (int launches = 1; launches <= 3; ++launches) {
    CUDA(cudaGraphLaunch(executable, other));
    Report report = first.wait(other);
    CHECK(report.ok && report.rollbacks == (launches == 1));
    CHECK(subject.values.read() == after(2 * launches));
  }
  CUDA(cudaGraphExecDestroy(executable));
}

void testFailureInCapture() {
  OwnStream stream;
  Subject subject;
  Options options;
  options.stream = stream;
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  auto fails = [](const Execution &) { return cudaErrorUnknown; };
  CHECK(guard_async({subject.values.all()}, fails, options).wait().status ==
        Status::launch_failed);
  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamEndCapture(stream, &graph) != cudaSuccess && !graph);
}

int main() {
  testFailureInCapture();
  testCapture(false);
  testCapture(true);
  testThreads();
  testDroppedResults();
}
