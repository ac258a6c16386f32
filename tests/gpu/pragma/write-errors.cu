// A pragma that may not cover what its kernel writes is an error. Beside each
// error stands a similar pragma that is accepted.
// REQUIRES: cuda
// RUN: not %cuda -ferror-limit=0 -S -emit-llvm %s -o /dev/null 2>&1 \
// RUN:   | grep -v 'the host executor' | FileCheck %s --implicit-check-not=error:

struct Pair {
  float *from, *to;
};
struct Large {
  Pair pair;
  long count;
};

__device__ int counter;
__device__ float *hidden;
__device__ void elsewhere(float *);

__global__ void both(float *a, float *b) { *a = *b = 1; }
__global__ void copy(float *from, float *to) { *to = *from; }
__global__ void copyPair(Pair p) { *p.to = *p.from; }
__global__ void copyLarge(Large l) { *l.pair.to = *l.pair.from; }
__global__ void count(float *a) { *a = atomicAdd(&counter, 1); }
__global__ void countPrivately(float *a) {
  static int calls;
  *a = ++calls;
}
__global__ void rows(float **rows) { *rows[threadIdx.x] = 1; }
__global__ void callOut(float *a) { elsewhere(a); }
__global__ void callPointer(void (*f)(float *), float *a) { f(a); }
__global__ void assembly(float *a) {
  asm volatile("multimem.st.global.f32 [%0], 0f00000000;" ::"l"(a));
}
__global__ void declared(float *);

void omitted(float *x, float *y, Pair pair, Large *large) {
  // CHECK: :[[@LINE+1]]:1: error: #pragma redundant: 'both' writes through its parameter 'b' (write-errors.cu:19), which 'out' omits; add argument 2 of the launch to 'out'
#pragma redundant out(x)
  both<<<1, 1>>>(x, y + 1);
#pragma redundant out(x)
  both<<<1, 1>>>(x, x + 1);
  // `y` may point into the same allocation: the runtime decides.
#pragma redundant out(y)
  both<<<1, 1>>>(x, x + 1);

  // CHECK: :[[@LINE+1]]:1: error: {{.*}}'p at byte 8' {{.*}} omits
#pragma redundant out(pair.from)
  copyPair<<<1, 1>>>(pair);
#pragma redundant out(pair.to)
  copyPair<<<1, 1>>>(pair);

  // CHECK: :[[@LINE+1]]:1: error: {{.*}}'l at byte 8' {{.*}} omits
#pragma redundant out(large->pair.from)
  copyLarge<<<1, 1>>>(*large);
#pragma redundant out(large->pair.to)
  copyLarge<<<1, 1>>>(*large);

  // CHECK: :[[@LINE+1]]:1: error: {{.*}}writes 'counter' {{.*}} add 'out(counter)'
#pragma redundant out(x)
  count<<<1, 1>>>(x);
#pragma redundant out(x, counter)
  count<<<1, 1>>>(x);

  // CHECK: :[[@LINE+1]]:1: error: {{.*}}calls' {{.*}} which the host cannot name
#pragma redundant
  countPrivately<<<1, 1>>>(x);
}

void writtenInput(float *x, float *y) {
  // CHECK: :[[@LINE+1]]:1: error: {{.*}}but 'y' is only 'in'; add 'out(y)'
#pragma redundant in(x, y)
  copy<<<1, 1>>>(x, y);
#pragma redundant out(y) in(x, y)
  copy<<<1, 1>>>(x, y);
  // CHECK: :[[@LINE+1]]:1: error: {{.*}}but 'counter' is only 'in'
#pragma redundant in(counter)
  count<<<1, 1>>>(x);
}

void opaque(float *x, float **table, void (*kernel)(float *)) {
  // CHECK: :[[@LINE+1]]:1: error: {{.*}}cannot tell what 'rows' writes, because it writes through a pointer that it loads {{.*}} (write-errors.cu:28); add 'out(...)'
#pragma redundant
  rows<<<1, 1>>>(table);
#pragma redundant out(x)
  rows<<<1, 1>>>(table);

  // CHECK: :[[@LINE+1]]:1: error: {{.*}}calls 'elsewhere(float*)', which is in another file
#pragma redundant
  callOut<<<1, 1>>>(x);
  // CHECK: :[[@LINE+1]]:1: error: {{.*}}calls through a pointer
#pragma redundant
  callPointer<<<1, 1>>>(nullptr, x);
  // CHECK: :[[@LINE+1]]:1: error: {{.*}}writes memory in inline assembly
#pragma redundant
  assembly<<<1, 1>>>(x);

  // The runtime infers these.
#pragma redundant in(x)
  declared<<<1, 1>>>(x);
#pragma redundant out(x)
  declared<<<1, 1>>>(x);

#pragma redundant
  kernel<<<1, 1>>>(x);
#pragma redundant out(x)
  kernel<<<1, 1>>>(x);
}

void notDeviceMemory(float *x, Pair pair) {
  float onHost[4];
  // CHECK: :[[@LINE+2]]:1: error: {{.*}}'pair' is neither a device pointer nor
  // CHECK: :[[@LINE+1]]:1: error: {{.*}}'onHost' is neither a device pointer nor
#pragma redundant out(pair, onHost)
  declared<<<1, 1>>>(x);
  // CHECK: :[[@LINE+1]]:1: error: {{.*}}the host cannot read the __device__ pointer 'hidden'
#pragma redundant out(hidden)
  declared<<<1, 1>>>(x);
}
