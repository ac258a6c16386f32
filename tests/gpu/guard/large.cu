// An output past 4 GiB. It needs 17 GiB, so it runs only with CKPT_TEST_LARGE=1.
// REQUIRES: cuda, large
// RUN: %cuda %s -o %t && %t

#include "Inputs/support.h"

__global__ void add(char *byte, char amount) { *byte += amount; }

int main() {
  const size_t bytes = (size_t(1) << 32) + 1001;
  char *data = nullptr;
  CUDA(cudaMalloc(&data, bytes));
  CUDA(cudaMemset(data, 1, bytes));
  char *last = data + bytes - 1, *inChunk = last - 500;
  const char amounts[] = {7, 8, 9, 2, 2, 5};
  int run = 0;
  Options options;
  options.mode = Mode::tmr;
  auto body = [&] {
    add<<<1, 1>>>(last, amounts[run]);
    add<<<1, 1>>>(inChunk, amounts[run++]);
  };
  Report report = guard({output(data + 3, bytes - 3)}, body, options);
  CHECK(report.ok && report.rollbacks == 1 && report.corrected == 2);
  for (char *byte : {last, inChunk}) {
    char found = 0;
    CUDA(cudaMemcpy(&found, byte, 1, cudaMemcpyDeviceToHost));
    CHECK(found == 3);
  }
}
