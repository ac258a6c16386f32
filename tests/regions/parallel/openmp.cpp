// An OpenMP construct that starts in a region or a step is undone on all threads.
// REQUIRES: openmp
// RUN: %cxx -std=c++17 -fopenmp -O2 %s -o %t
// RUN: for threads in 1 2 6; do env OMP_NUM_THREADS=$threads %t || exit; done
// RUN: env OMP_NUM_THREADS=2 not --crash %t own-regions 2>&1 | FileCheck %s --check-prefix=OWN
// RUN: env OMP_NUM_THREADS=2 not --crash %t late-task 2>&1 | FileCheck %s --check-prefix=LATE
// RUN: %cxx -std=c++17 -fopenmp -O1 -fsanitize=thread %s -o %t
// RUN: env OMP_NUM_THREADS=3 OMP_TOOL_LIBRARIES=$(llvm-config --libdir)/libarcher.so \
// RUN:   TSAN_OPTIONS=ignore_noninstrumented_modules=1:halt_on_error=1 %t

// OWN: the region ran an OpenMP barrier or reduction of a parallel construct that began before it
// LATE: the region ran an OpenMP task that it did not wait for
#include "undo.h"

#include <ckpt/history.hpp>

#include <atomic>
#include <memory>
#include <omp.h>
#include <vector>

namespace {

constexpr int Size = 20000, Bins = 8;

struct Plain {
  double grid[Size], next[Size], weights[Bins], sum;
  long counts[Bins], ticket, last, total;
} plain;
std::vector<int> found;
std::shared_ptr<int> shared = std::make_shared<int>(1);
std::shared_ptr<int> holders[Bins];

struct Copy {
  bool isCurrent() const {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
    return memcmp(&was, &plain, sizeof plain) == 0 && list == found &&
           uses == shared.use_count();
  }
  Plain was = plain;
  std::vector<int> list = found;
  long uses = shared.use_count();
};

/// Checks a rollback of \p work, and then an undo and a redo.
NOINLINE void check(void (*work)()) {
  auto before = std::make_unique<Copy>();
  start_ckpt();
  work();
  CHECK(!before->isCurrent() && ckpt_can_roll_back());
  try_commit(false);
  CHECK(before->isCurrent());

  ckpt::History history;
  history.record(work);
  auto after = std::make_unique<Copy>();
  CHECK(history.undo() == 1 && before->isCurrent());
  CHECK(history.redo() == 1 && after->isCurrent());
}

/// Each sweep gives an element to another thread than the last did.
void sweeps() {
#pragma omp parallel
  for (int sweep = 0; sweep < 3; ++sweep) {
#pragma omp for schedule(static)
    for (int i = 1; i < Size - 1; ++i)
      plain.next[i] = (plain.grid[i - 1] + plain.grid[i + 1]) / 2 + i;
#pragma omp for schedule(dynamic, 37)
    for (int i = 0; i < Size; ++i)
      plain.grid[Size - 1 - i] = plain.next[i] + sweep;
#pragma omp for schedule(guided)
    for (int i = 0; i < Size; ++i)
      plain.next[i * 7 % Size] += 1;
  }
}

void append(std::vector<int> &to, const std::vector<int> &from) {
  to.insert(to.end(), from.begin(), from.end());
}
#pragma omp declare reduction(join : std::vector<int> : append(omp_out, omp_in))

void reductions() {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum) reduction(join : found)
  for (int i = 0; i < 300; ++i) {
    sum += i;
    found.push_back(i);
  }
  plain.sum += sum;
}

void inTurn() {
  omp_lock_t lock;
  omp_init_lock(&lock);
#pragma omp parallel for ordered schedule(static, 1)
  for (int i = 0; i < 200; ++i) {
    std::vector<int> scratch(100, i);
#pragma omp atomic
    plain.weights[i % Bins] += 0.1 * i;
#pragma omp atomic
    plain.counts[i % Bins] += i;
#pragma omp atomic write
    plain.last = i;
#pragma omp critical
    {
      found.push_back(scratch[i % 100]);
      holders[i % Bins] = i % 3 ? shared : std::make_shared<int>(i);
    }
    omp_set_lock(&lock);
    plain.sum = plain.sum / 2 + i;
    omp_unset_lock(&lock);
#pragma omp ordered
    plain.ticket = plain.ticket % 1000 * 3 + i;
  }
  omp_destroy_lock(&lock);
}

[[maybe_unused]] long fibonacci(int n) {
  if (n < 2)
    return n;
  long a, b;
#pragma omp task shared(a) if (n > 4)
  a = fibonacci(n - 1);
#pragma omp task shared(b) untied
  b = fibonacci(n - 2);
#pragma omp taskwait
  return a + b;
}

void makeTasks() {
  std::vector<int> amounts(50, 3);
  for (int i = 0; i < 20; ++i) {
#pragma omp task depend(inout : plain.ticket) firstprivate(amounts)
    plain.ticket = plain.ticket % 1000 * 3 + ++amounts[i];
  }
#pragma omp taskloop grainsize(500) firstprivate(amounts)
  for (int i = 0; i < Size; ++i)
    plain.grid[i] += amounts[i % 50];
  // With or without ckpt, the sanitizer takes libomp's combining for a race, and so its reuse of the memory of nested tasks.
#if !__has_feature(thread_sanitizer)
  plain.total += fibonacci(10);
  long &last = plain.last;
#pragma omp taskloop reduction(+ : last) num_tasks(10)
  for (int i = 0; i < 100; ++i)
    last += i;
#endif
}

void tasks() {
#pragma omp parallel
#pragma omp single nowait
  makeTasks();
}

void tasksAlone() {
#pragma omp taskgroup
  makeTasks();
}

/// Half of the inner regions roll back, after they have synchronised.
void nestedRegions() {
#pragma omp parallel for
  for (int i = 0; i < 64; ++i) {
    start_ckpt();
    plain.grid[i] += 1;
#pragma omp atomic
    plain.total += 5;
    {
      std::vector<int> scratch(10, i);
#pragma omp critical
      scratch[0] += int(plain.last);
#pragma omp parallel for num_threads(2)
      for (int j = 0; j < 10; ++j)
        plain.next[i * 10 + j] += scratch[j];
    }
    try_commit(i % 2);
  }
}

void misuse(char how) {
  static std::atomic<bool> hasCommitted;
#pragma omp parallel
  {
    start_ckpt();
    if (how == 'o') {
#pragma omp barrier
    } else if (omp_get_thread_num() == 0) {
#pragma omp task
      plain.last = 1;
    }
    try_commit(omp_get_thread_num() != 0);
    // The other thread must not take the task too soon.
    while (omp_get_thread_num() != 0 && !hasCommitted)
      ;
    hasCommitted = true;
  }
}

} // namespace

int main(int argc, char **argv) {
  omp_set_max_active_levels(2);
  if (argc > 1)
    misuse(argv[1][0]);
  for (void (*work)() : {sweeps, reductions, inTurn, tasks, nestedRegions})
    check(work);
#pragma omp parallel
#pragma omp single
  check(tasksAlone);
}
