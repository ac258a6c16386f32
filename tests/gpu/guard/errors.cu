// Each failure has a status and a message, and leaves the outputs intact.
// REQUIRES: cuda
// RUN: %cuda %s -o %t && env CKPT_HOST_MEMORY=67108864 %t

#include "Inputs/support.h"

#include <cmath>
#include <stdexcept>

void expect(const Report &report, Status status, const char *words) {
  fprintf(stderr, "%s\n", report.message.c_str());
  CHECK(!report.ok && report.status == status && says(report, words));
}

void refuse(Output output, const Options &options, const char *words) {
  auto never = [](const Execution &) { abort(); };
  expect(guard({output}, never, options), Status::invalid_argument, words);
  expect(guard_async({output}, never, options).wait(), Status::invalid_argument,
         words);
}

void testArguments() {
  Subject subject;
  unsigned *data = subject.values.data;
  std::vector<int> host(10);
  refuse(output(host.data(), 10), {}, "output 0 is not device memory");
  refuse(output<int>(nullptr, 1), {}, "is null");
  refuse(output(data, size_t(-5)), {}, "negative or too large");
  refuse(output(data, size_t(1) << 40), {}, "past the end");
  refuse({data, 1, 0}, {}, "no size");
  Options options;
  options.tolerance = 0.1;
  refuse({reinterpret_cast<char *>(data) + 1, 1, 4, Element::float32}, options,
         "not aligned");
  options.tolerance = NAN;
  refuse(output(data, 1), options, "tolerance");
  options = {};
  options.max_retries = -1;
  refuse(output(data, 1), options, "retries");

  CHECK(guard({}, [] {}).ok);
  CHECK(guard({output<int>(nullptr, 0), subject.values.all()}, subject).ok);
  CHECK(guard_async({output(data, 0)}, [](const Execution &) {}).wait().ok);
}

void testMisusedExecution() {
  Subject subject;
  Options options;
  options.overlap = true;
  expect(guard(
             {subject.values.all()}, [] {}, options),
         Status::invalid_argument, "must take");
  auto notRedirected = [&](const Execution &execution) {
    update<<<Blocks, Threads, 0, execution.stream>>>(
        subject.values.data, subject.executions.data, 0);
  };
  expect(guard({subject.values.all()}, notRedirected, options),
         Status::invalid_argument, "redirect");
  expect(guard_async({subject.values.all()}, [](const Execution &) {}).wait(),
         Status::invalid_argument, "launched nothing");
  CHECK(subject.values.read() == after(0));
}

/// The body updates the outputs, and fails in its second execution.
template <class Fail> Report failLate(bool overlap, bool async, Fail fail) {
  Subject subject;
  Options options;
  options.overlap = overlap;
  int run = 0;
  auto body = [&](const Execution &execution) {
    subject(execution);
    return ++run == 2 ? fail(execution) : cudaSuccess;
  };
  Report report;
  try {
    report = async ? guard_async({subject.values.all()}, body, options).wait()
                   : guard({subject.values.all()}, body, options);
  } catch (const std::logic_error &error) {
    report.message = error.what();
  }
  CHECK(subject.values.read() == after(0));
  return report;
}

void testFailedBodies(bool overlap, bool async) {
  Report report = failLate(overlap, async, [](const Execution &execution) {
    update<<<1, 5000, 0, execution.stream>>>(nullptr, nullptr, 0);
    return cudaSuccess;
  });
  expect(report, Status::launch_failed, "cannot launch");
  CHECK(report.cuda_error != 0);
  expect(failLate(overlap, async,
                  [](const Execution &) { return cudaErrorNotReady; }),
         Status::launch_failed, "status 600");
  report = failLate(overlap, async, [](const Execution &) -> cudaError_t {
    throw std::logic_error("thrown");
  });
  CHECK(report.message == "thrown");
  CUDA(cudaGetLastError());
}

void testEarlierError() {
  Subject subject;
  update<<<1, 5000>>>(nullptr, nullptr, 0);
  Report report = guard({subject.values.all()}, subject);
  CHECK(report.ok && report.earlier_error != 0);
}

void testNoMemory() {
  size_t free = 0, total = 0;
  CUDA(cudaMemGetInfo(&free, &total));
  char *half = nullptr;
  CUDA(cudaMalloc(&half, free / 2));
  Subject subject;
  expect(guard({output(half, free / 2), subject.values.all()}, subject),
         Status::out_of_memory, "for the backup");
  CHECK(subject.values.read() == after(0));
  CUDA(cudaFree(half));
  release_scratch();
  CHECK(guard({subject.values.all()}, subject).ok);
}

void testStickyError() {
  Subject subject;
  Report report = guard({subject.values.all()}, [&] {
    update<<<Blocks, Threads>>>(nullptr, subject.executions.data, 0);
  });
  expect(report, Status::device_lost, "no rollback can recover");
  CHECK(report.cuda_error == cudaErrorIllegalAddress);
  expect(guard({subject.values.all()}, subject), Status::device_lost, "700");
}

int main() {
  testArguments();
  testMisusedExecution();
  for (bool overlap : {false, true})
    for (bool async : {false, true})
      testFailedBodies(overlap, async);
  testEarlierError();
  testNoMemory();
  Subject subject;
  expect(guard({subject.values.all()}, [] { return false; }),
         Status::launch_failed, "");
  expect(guard({subject.values.all()}, [] { return -1; }),
         Status::launch_failed, "-1");
  testStickyError();
}
