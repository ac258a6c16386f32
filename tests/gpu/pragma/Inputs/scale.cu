struct Tag {};

__global__ void scale(Tag, float *p, float factor) { p[threadIdx.x] *= factor; }
