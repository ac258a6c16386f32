// A kernel whose file ckpt did not compile cannot be guarded, and says so.
// REQUIRES: cuda
// RUN: %cuda %s -o %t && not --crash %t 2>&1 | FileCheck %s

void launch(void (*target)(float *), float *x) {
  // CHECK: foreign-stub.cu:[[@LINE+1]]: the kernel ran unguarded
#pragma redundant out(x)
  target<<<1, 1>>>(x);
}

int main() {
  launch([](float *) {}, nullptr);
}
