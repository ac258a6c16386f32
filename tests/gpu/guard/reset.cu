// A guard works after cudaDeviceReset has taken away what the last one kept.
// REQUIRES: cuda
// RUN: %cuda %s -o %t && %t

#include "Inputs/support.h"

int main() {
  for (int round = 0; round < 2; ++round) {
    {
      Subject subject;
      CHECK(guard_async({subject.values.all()}, subject).wait().ok);
    }
    CUDA(cudaDeviceReset());
  }
}
