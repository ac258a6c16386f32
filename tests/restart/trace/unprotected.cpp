// The analysis names what a restart needs and nobody has protected. Beside each
// such variable stands one that it must not name.
//
// RUN: %cxx -O1 --ckpt-analyze %s -o %t && rm -rf %t.store %t.mask
// RUN: env CKPT_MASK=%t.mask %t %t.store 2>&1 | grep 'not protected' | sort > %t.found
// RUN: FileCheck %s --input-file %t.found --implicit-check-not='not protected'

#include "Inputs/store.h"

#include <utility>
#include <vector>

// CHECK-DAG: warning: not protected, but a restart needs it: 'energy', a global ({{.*}}unprotected.cpp)
double energy;
double constant = 3, neverUsed, rewritten;

struct Clock {
  int limit = 9, ticks = 0;
  double unused = 0;
};

static double *allocate(size_t count) {
  return static_cast<double *>(calloc(count, sizeof(double)));
}

static int64_t resume() {
  int64_t version = 0;
  CHECK(ckpt_restore(store, &version) >= 0);
  return version;
}

static void finish(int64_t step) {
  int64_t late = step * step;
  SAVE(step);
  printf("saved %d\n", int(late));
}

int main(int argc, char **argv) {
  open_store(argc, argv);
  double *u = allocate(8), *next = allocate(8), *scratch = allocate(8);
  // CHECK-DAG: not protected, {{.*}}: the block allocated at {{.*}}.cpp:23 (called from {{.*}}.cpp:[[#@LINE+1]]), within bytes 16 to 23 of 64
  double *velocity = allocate(8);
  // CHECK-DAG: not protected, {{.*}}: the block allocated at {{.*}}.cpp:[[#@LINE+1]]
  std::vector<float> history(6);
  // CHECK-DAG: not protected, {{.*}}: 'count', a local of 'main' ({{.*}}.cpp:[[#@LINE+1]])
  int count = 0;
  // CHECK-DAG: not protected, {{.*}}: 'sum', a local of 'main'
  long sum = 0;
  // CHECK-DAG: not protected, {{.*}}: 'clock', a local of {{.*}}, within bytes 4 to 7 of 16
  Clock clock;
  char text[16];

  PROTECT_AS("u", u, 8, CKPT_DOUBLE);
  const int64_t first = resume() + 1;
  const double scale = constant * 2;
  for (int64_t step = first; step <= 5; step++) {
    for (int i = 0; i < 8; i++)
      scratch[i] = u[i] + double(step);
    velocity[2] += scratch[2];
    rewritten = 7;
    for (int i = 0; i < 8; i++)
      next[i] = scale * scratch[i] + velocity[i] + rewritten;
    std::swap(u, next);
    PROTECT_AS("u", u, 8, CKPT_DOUBLE);
    history[step] = float(u[0]);
    energy += u[1];
    neverUsed += u[1];
    clock.unused += u[1];
    clock.ticks += 2;
    count++;
    sum += step;
    // CHECK-DAG: not protected, {{.*}}: the state of rand and random
    u[3] += rand() % 2;
    srand48(step);
    u[4] += drand48();
    snprintf(text, sizeof text, "%d", int(step));
    putchar(text[0]);
    finish(step);
  }
  printf("%g %g %g %d %ld %d\n", u[2], energy, history[3], count, sum,
         clock.ticks + clock.limit);
}
