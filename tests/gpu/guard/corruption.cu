// Planted corruptions, under every form of the guard.
// REQUIRES: cuda
// RUN: %cuda %s -o %t && env CKPT_STATS=%t.json %t && FileCheck %s < %t.json
// CHECK: {"regions": {{.*}}}, "gpu": {"executions": 320, "rollbacks": 60, "corrected": 30, "backup_bytes": 280840}}

#include "Inputs/support.h"

enum class Form { Plain, Given, Overlapped, Async, AsyncOverlapped };

struct Case {
  unsigned faulty;
  int maxRetries;
  bool ok;
  uint64_t dmrExecutions, tmrExecutions, rollbacks, corrected;
};

constexpr Case Cases[] = {
    {0b0, 3, true, 2, 3, 0, 0},     {0b1, 3, true, 3, 3, 0, 1},
    {0b10, 0, true, 3, 3, 0, 1},    {0b11, 3, true, 5, 6, 1, 0},
    {0b10101, 1, true, 6, 6, 1, 1}, {0b11, 0, false, 3, 3, 1, 0},
    {~0U, 2, false, 9, 9, 3, 0}};

Report runAs(Form form, Subject &subject, Options options) {
  options.overlap = form == Form::Overlapped || form == Form::AsyncOverlapped;
  std::vector<Output> outputs = {subject.values.all()};
  if (form == Form::Async || form == Form::AsyncOverlapped)
    return guard_async(outputs, subject, options).wait();
  if (form != Form::Plain)
    return guard(outputs, subject, options);
  auto onLegacyStream = [&] {
    update<<<Blocks, Threads>>>(subject.values.data, subject.executions.data,
                                subject.faulty);
  };
  return guard(outputs, onLegacyStream, options);
}

void test(Form form, Mode mode, const Case &expected) {
  OwnStream stream;
  Subject subject;
  subject.faulty = expected.faulty;
  uint64_t outvoted = 0, undecided = 0;
  set_fault_callback([&](const Fault &fault) {
    CHECK(fault.name == std::string("update"));
    CHECK(fault.address == subject.values.data + Victim);
    outvoted += fault.outvoted;
    undecided += fault.undecided;
  });
  Options options;
  options.mode = mode;
  options.max_retries = expected.maxRetries;
  options.stream = stream;
  options.name = "update";
  Counters before = counters();

  Report report = runAs(form, subject, options);

  CHECK(report.ok == expected.ok);
  CHECK(report.status == (expected.ok ? Status::ok : Status::no_majority));
  CHECK(says(report, "non-deterministic") == !expected.ok);
  CHECK(subject.values.read() == after(expected.ok));
  CHECK(report.executions ==
        (mode == Mode::dmr ? expected.dmrExecutions : expected.tmrExecutions));
  CHECK(report.executions == subject.executions.read()[0]);
  CHECK(report.rollbacks == expected.rollbacks &&
        undecided == report.rollbacks);
  CHECK(report.corrected == expected.corrected && outvoted == report.corrected);
  CHECK(counters().executions == before.executions + report.executions);
  CHECK(counters().backup_bytes == before.backup_bytes + 4 * Count);
  set_fault_callback(nullptr);
}

int main() {
  for (Form form : {Form::Plain, Form::Given, Form::Overlapped, Form::Async,
                    Form::AsyncOverlapped})
    for (Mode mode : {Mode::dmr, Mode::tmr})
      for (const Case &expected : Cases)
        test(form, mode, expected);
}
