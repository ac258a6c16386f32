__device__ int calls = 5;

__device__ int neighbour(int value) {
  __shared__ int values[2];
  values[threadIdx.x] = value;
  atomicAdd(&calls, 1);
  __syncthreads();
  return values[1 - threadIdx.x];
}

__global__ void advance(int *p) { ++p[threadIdx.x]; }
