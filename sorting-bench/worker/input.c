#include "input.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// The top 31 bits of Knuth's MMIX linear congruential generator.
static int next_random(uint64_t *state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (int)(*state >> 33);
}

static int compare_keys(const void *left, const void *right) {
  int x = *(const int *)left, y = *(const int *)right;
  return (x > y) - (x < y);
}

static void swap_random_pairs(int *keys, int n, int pairs, uint64_t *state) {
  for (int pair = 0; pair < pairs; pair++) {
    int i = next_random(state) % n;
    int j = next_random(state) % n;
    int t = keys[i];
    keys[i] = keys[j];
    keys[j] = t;
  }
}

bool make_input(const char *kind, int n, int *input, int *sorted) {
  size_t bytes = (size_t)n * sizeof(int);
  uint64_t state = 1;
  for (int i = 0; i < n; i++)
    input[i] = next_random(&state);
  memcpy(sorted, input, bytes);
  qsort(sorted, (size_t)n, sizeof(int), compare_keys);

  if (strcmp(kind, "sorted") == 0) {
    memcpy(input, sorted, bytes);
  } else if (strcmp(kind, "reversed") == 0) {
    for (int i = 0; i < n; i++)
      input[i] = sorted[n - 1 - i];
  } else if (strcmp(kind, "nearly") == 0) {
    memcpy(input, sorted, bytes);
    swap_random_pairs(input, n, n / 200 + 1, &state);
  } else if (strcmp(kind, "random") != 0) {
    return false;
  }
  return true;
}
