// One of several libraries, each with a kernel and a guard of its own.

static __global__ void add(int *p) { *p += 1; }

extern "C" void NAME(int *p) {
#pragma redundant
  add<<<1, 1>>>(p);
}
