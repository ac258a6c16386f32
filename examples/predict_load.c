// Load-value prediction. Each step reads a table that is too large for the
// cache, at a place that depends on the step before. Most entries are the same,
// so the step goes ahead with that value, and is redone if the load disagrees.

#include "prediction.h"

#include <ckpt/ckpt.h>

enum { Entries = 1 << 25, Usual = 1 };
static uint32_t table[Entries];

static struct Walk {
  uint64_t place, visits[64];
} walk;

static void step(uint32_t value) {
  walk.place = mix(walk.place + value);
  walk.visits[walk.place >> 58] += value;
}

static uint64_t plain(long steps) {
  walk = (struct Walk){0};
  for (long i = 0; i < steps; i++)
    step(table[walk.place % Entries]);
  return walk.place ^ walk.visits[0];
}

static uint64_t predicting(long steps) {
  walk = (struct Walk){0};
  for (long i = 0; i < steps; i++) {
    const uint32_t *entry = &table[walk.place % Entries];
    __builtin_prefetch(entry);
    start_ckpt();
    step(Usual);
    if (!try_commit(*entry, Usual))
      step(*entry);
  }
  return walk.place ^ walk.visits[0];
}

static uint64_t branching(long steps) {
  walk = (struct Walk){0};
  for (long i = 0; i < steps; i++)
    BRANCH_ON(table[walk.place % Entries], Usual, step);
  return walk.place ^ walk.visits[0];
}

static void fillTable(int percent) {
  for (uint32_t i = 0; i < Entries; i++)
    table[i] = mix(i) % 100 < (uint64_t)percent ? Usual : i + 2;
}

int main(int argc, char **argv) {
  return compare(argc, argv, fillTable, plain, predicting, branching);
}
