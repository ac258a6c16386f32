// Backs up the hidden states of rand and drand48.

#include "regions/core/context.h"
#include "regions/libc/common.h"
#include "regions/verify/verify.h"

#include <iterator>
#include <sys/single_threaded.h>

using namespace ckpt::rt;

// The state of rand is an array, and a position in it that libc holds
// elsewhere. setstate saves that position in the first word of the old array,
// and loads it from the first word of the new one.

/// Switches rand to a spare array, and returns the one that it was using.
static int32_t *detachRandom() {
  // A zero in the first word stands for the simplest kind of generator.
  static int32_t spare[2];
  return reinterpret_cast<int32_t *>(setstate(reinterpret_cast<char *>(spare)));
}

static void attachRandom(int32_t *array) {
  setstate(reinterpret_cast<char *>(array));
}

static size_t randomStateSize(const int32_t *array) {
  constexpr size_t SizeOfKind[] = {8, 32, 64, 128, 256};
  return SizeOfKind[uint32_t(array[0]) % std::size(SizeOfKind)];
}

/// Swaps rand's array and position with those in \p action. The log restores
/// the numbers in the array.
static void swapRandom(Action &action) {
  int32_t *current = detachRandom();
  auto *wanted = reinterpret_cast<int32_t *>(
      std::exchange(action.arguments[0], asWord(current)));
  wanted[0] = int32_t(std::exchange(action.arguments[1], current[0]));
  attachRandom(wanted);
}

/// Finds libc's hidden drand48 state. seed48 returns a pointer into it, but
/// also reseeds it and resets what lcong48 may have set, so this puts both
/// back.
static drand48_data *findDrand48() {
  unsigned short zero[3] = {}, one[3] = {1};
  nrand48(zero);
  nrand48(one);
  auto valueOf = [](const unsigned short *x) {
    return uint64_t(x[2]) << 32 | uint64_t(x[1]) << 16 | x[0];
  };
  uint64_t addend = valueOf(zero), multiplier = valueOf(one) - addend;

  unsigned short *previous = seed48(zero);
  auto *state = reinterpret_cast<drand48_data *>(
      reinterpret_cast<char *>(previous) - offsetof(drand48_data, __old_x));
  std::copy_n(previous, 3, state->__x);
  state->__a = multiplier & ((uint64_t(1) << 48) - 1);
  state->__c = addend;
  return state;
}

static drand48_data *drand48State() {
  static drand48_data *state;
  return state ? state : state = findDrand48();
}

/// findDrand48 overwrites what the latest seed48 returned, so it must run
/// before the program can have called that.
[[gnu::constructor]] static void findDrand48Early() { drand48State(); }

extern "C" {

void __ckpt_before_random() {
  // Another thread could draw from the spare array, or get a number twice.
  if (!__libc_single_threaded)
    return __ckpt_unknown("'rand' or 'random' in a program with threads");

  static size_t latest;
  const Context &current = context();
  if (latest >= current.firstAction() && latest < current.actions.size() &&
      current.actions[latest].function == asCallback(swapRandom))
    return;
  latest = current.actions.size();

  int32_t *array = detachRandom();
  attachRandom(array);
  __ckpt_backup(array, randomStateSize(array));
  // A snapshot has the array's first word from before setstate wrote it.
  if (verify::enabled())
    verify::noteUntrackedCode();
  addCall({Action::Reversible,
           asCallback(swapRandom),
           {asWord(array), uintptr_t(array[0])}});
}

void __ckpt_before_random_r(random_data *generator) {
  if (!generator)
    return;
  backUp(generator);
  __ckpt_backup(generator->state,
                std::max(generator->rand_deg, 1) * sizeof(int32_t));
}

void __ckpt_before_drand48() { backUp(drand48State()); }
}
