// What is inferred with no `out` clause, and when replicas may overlap.
// REQUIRES: cuda
// RUN: ckpt-c++ --cuda-gpu-arch=sm_80 --ckpt-log=none -Rpass=ckpt-redundant -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=remark:

#include <cassert>
#include <cstdio>
#include <cstring>

struct Pair {
  const float *from;
  float *to;
};

__device__ double total;
__constant__ float scale;

#define CASE(name, ...)                                                        \
  __global__ void name(float *a, float *b, Pair p, int n) { __VA_ARGS__; }     \
  void launch_##name(float *x) {                                               \
    _Pragma("redundant") name<<<1, 1>>>(x, x, {x, x}, 1);                      \
  }

__device__ __noinline__ float *advance(float *p, int n) { return p + n; }
__device__ __noinline__ void copy(Pair p) { *p.to = *p.from; }
__device__ __noinline__ void copyReferred(const Pair &p) { *p.to = *p.from; }
__device__ __noinline__ void fill(float *p, int n) {
  if (n > 0)
    fill(p + 1, n - 1), fill(p + 2, n - 2), *p = 1;
}

// CHECK: remark: guarded 'nothing'; inferred outputs: none; replicas may overlap
CASE(nothing, __syncthreads())
// CHECK: remark: guarded 'store'; inferred outputs: 'b' as float; replicas may overlap
CASE(store, assert(a); b[n] = scale * a[n])
// CHECK: remark: {{.*}}: 'a' as float, 'b' as float; replicas
CASE(either, (n ? a : b)[n] = 1)
// CHECK: remark: {{.*}}: 'a' as float; replicas
CASE(walk, for (float *q = a; q != a + n; ++q) *q = *b)
// CHECK: remark: {{.*}}: 'a' as float, 'b' as float; replicas
CASE(atomics, atomicAdd(a, 1); atomicCAS((int *)b, 0, n))
// CHECK: remark: {{.*}}: 'a' as float, 'b' as float; replicas
CASE(bytes, memset(a, 0, n); memcpy(b, p.from, n))
// CHECK: remark: {{.*}}: 'a' as 32 bits; replicas
CASE(mixed, a[0] = *b; ((double *)a)[n] = n)
// CHECK: remark: {{.*}}: 'a' as float, 'b' as float; replicas
CASE(library, float c; sincosf(n, a, &c); a[1] = frexpf(c, (int *)b))
// CHECK: remark: {{.*}}: 'b' as float; replicas
CASE(returned, *advance(b, n) = *a)
// CHECK: remark: {{.*}}: 'a' as float; replicas
CASE(recursive, fill(a, n))
// CHECK: remark: {{.*}}: 'p at byte 8' as float; replicas
CASE(field, copy(p))
// CHECK: remark: {{.*}}: 'b' as float; replicas
CASE(localStruct, copyReferred({a, b}))
// CHECK: remark: {{.*}}: 'a' as float, 'p at byte 8' as float; replicas
CASE(localArray, float *all[] = {a, p.to, a + 1}; *all[n] = *b)
// CHECK: remark: {{.*}}: 'b' as float; replicas
CASE(scratch, __shared__ float s[8]; float l[8] = {}; l[n] = s[n] = *a;
     __syncthreads(); *b = s[0] + l[threadIdx.x])
// CHECK: remark: {{.*}}: 'b' as float; replicas
CASE(pureAssembly, int lane; asm("mov.u32 %0, %%laneid;" : "=r"(lane));
     b[lane] = __shfl_down_sync(~0u, __ldg(a), 1))

// Each of these could tell a copy of an output from the original.

// CHECK: remark: guarded 'variable'; inferred outputs: 'total' as double [
CASE(variable, total += *a)
// CHECK: remark: {{.*}}: 'a' as float [
CASE(readsVariable, *a = total)
// CHECK: remark: {{.*}}: 'a' as float [
CASE(loadsPointer, *a = **(float **)b)
// CHECK: remark: {{.*}}: 'a' as float [
CASE(storesPointer, *(float **)a = a)
// CHECK: remark: {{.*}}: 'a' as float, 'p at byte 8' as float [
CASE(storesStruct, *p.to = 0; ((Pair *)a)[n] = p)
// CHECK: remark: {{.*}}: 'a' as float [
CASE(toInteger, *a = (size_t)a % 1000)
// CHECK: remark: {{.*}}: 'a' as float [
CASE(compares, for (; a < b; ++a) *a = n)
// CHECK: remark: {{.*}}: 'a' as float [
CASE(prints, *a = printf("%d", n))
// CHECK: remark: {{.*}}: 'a' as float [
CASE(allocates, auto *t = (float *)malloc(n); t[n] = 1; *a = t[0]; free(t))

void named(float *x) {
  // CHECK: remark: guarded 'store'; outputs: 'x'; replicas may overlap
#pragma redundant out(x)
  store<<<1, 1>>>(x, x, {}, 1);
  // CHECK: remark: guarded 'store'; outputs: 'x', 'total' [
#pragma redundant out(x, total)
  store<<<1, 1>>>(x, x, {}, 1);
}
