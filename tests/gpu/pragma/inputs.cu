// Which inputs a pragma watches.
// REQUIRES: cuda
// RUN: %cuda %s -o %t && %t

#include "../guard/Inputs/support.h"

/// Stands for a corrupted address, which no compiler sees.
__global__ void copy(unsigned *to, const unsigned *from, double stray) {
  to[threadIdx.x] = from[threadIdx.x];
  if (threadIdx.x == 0)
    ++*reinterpret_cast<unsigned *>(uintptr_t(stray));
}

/// Inference follows an address in an integer, but not in a double.
static double hidden(const void *address) { return double(uintptr_t(address)); }

static Status status = Status::ok;

static bool was(Status expected) {
  return std::exchange(status, Status::ok) == expected;
}

int main() {
  set_failure_handler([](const Failure &f) { status = f.report.status; });
  Buffer<unsigned> a(after(1)), b(after(0)), c(after(0));
  unsigned *to = a.data, *from = b.data, *other = c.data;
  int scalar = 0, *onHost = &scalar;

#pragma redundant out(to)
  copy<<<1, 32>>>(to, from, hidden(from + 5));
  CHECK(was(Status::input_damaged) && a.read() == after(1));

#pragma redundant out(to) in(scalar, onHost)
  copy<<<1, 32>>>(to, from, hidden(other));
  CHECK(was(Status::ok));
#pragma redundant out(to) in(other)
  copy<<<1, 32>>>(to, from, hidden(other));
  CHECK(was(Status::input_damaged));

  // The rest of an allocation that has a section belongs to others.
#pragma redundant out(to) in(from[0 : 32])
  copy<<<1, 32>>>(to, from, hidden(from + 31));
  CHECK(was(Status::input_damaged));
#pragma redundant out(to) in(from[0 : 32])
  copy<<<1, 32>>>(to, from, hidden(from + 32));
  CHECK(was(Status::ok));
#pragma redundant out(to[0 : 32])
  copy<<<1, 32>>>(to, from, hidden(to + 32));
  CHECK(was(Status::ok));
}
