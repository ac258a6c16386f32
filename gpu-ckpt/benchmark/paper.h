// The baseline, from the paper on partial GPU redundancy: two copies of the
// output, three runs in sequence, and a vote that trusts the third unseen.
#ifndef CKPT_GPU_BENCHMARK_PAPER_H
#define CKPT_GPU_BENCHMARK_PAPER_H

#include "timing.h"

static __global__ void paperVote(float *data, const float *second,
                                 const float *third, unsigned count) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count && data[i] != second[i])
    data[i] = third[i];
}

/// Its copies are allocated once, outside the timing, which favours it.
class PaperScheme {
public:
  PaperScheme(float *data, unsigned count)
      : data(data), count(count), copies(2 * sizeof(float) * count) {}

  template <class Launch> void run(Launch launch) const {
    float *second = reinterpret_cast<float *>(copies.data);
    float *third = second + count;
    for (float *copy : {second, third})
      check(cudaMemcpyAsync(copy, data, count * sizeof(float),
                            cudaMemcpyDeviceToDevice));
    for (float *replica : {data, second, third})
      launch(replica);
    paperVote<<<(count + 255) / 256, 256>>>(data, second, third, count);
  }

private:
  float *data;
  unsigned count;
  DeviceBytes copies;
};

#endif
