// Return-value prediction. Each step needs the result of a slow function that
// mostly returns zero. The step goes ahead with zero, and is redone if the call
// disagrees. The function must not read what the step writes.

#include "prediction.h"

#include <ckpt/ckpt.h>

static uint64_t percentValid;

static struct Ledger {
  uint64_t key, totals[64];
} ledger;

/// A chain of dependent operations, which a processor cannot overlap.
__attribute__((noinline)) static uint64_t validate(uint64_t key) {
  for (int round = 0; round < 8; round++)
    key = mix(key);
  return key % 100 < percentValid ? 0 : key;
}

static void step(uint64_t error) {
  ledger.key = mix(ledger.key + error + 1);
  ledger.totals[ledger.key >> 58] += error + 1;
}

static uint64_t plain(long steps) {
  ledger = (struct Ledger){0};
  for (long i = 0; i < steps; i++)
    step(validate(ledger.key));
  return ledger.key ^ ledger.totals[0];
}

static uint64_t predicting(long steps) {
  ledger = (struct Ledger){0};
  for (long i = 0; i < steps; i++) {
    uint64_t key = ledger.key;
    start_ckpt();
    step(0);
    uint64_t error = validate(key); // Declared in the region, so it survives.
    if (!try_commit(error, 0))
      step(error);
  }
  return ledger.key ^ ledger.totals[0];
}

static uint64_t branching(long steps) {
  ledger = (struct Ledger){0};
  for (long i = 0; i < steps; i++)
    BRANCH_ON(validate(ledger.key), 0, step);
  return ledger.key ^ ledger.totals[0];
}

static void setRate(int percent) { percentValid = percent; }

int main(int argc, char **argv) {
  return compare(argc, argv, setRate, plain, predicting, branching);
}
