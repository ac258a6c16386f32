// Loops whose addresses only seem to follow a pattern that saves backups.
// RUN: %levels %t %cc %s
// RUN: %cc -Os %s -o %t && %t
#include "undo.h"

int cells[1024];

/* Each iteration hands its index to the next, but not its address. */
NOINLINE void hop_with_growing_scale(int *a, const size_t *next) {
  for (size_t at = 0, scale = 1, to; (to = next[at]) != 0; at = to, scale++) {
    a[at * scale] += 1;
    a[to * scale] += 2;
  }
}

NOINLINE void hop_within_limits(int *a, const size_t *next,
                                const size_t *limits) {
  for (size_t at = 0, to; (to = next[at]) != 0; at = to) {
    size_t limit = *limits++;
    a[at < limit ? at : limit] += 1;
    a[to < limit ? to : limit] += 2;
  }
}

size_t next[] = {9, [9] = 2, [2] = 7};
size_t limits[] = {20, 5, 20};

int main(void) {
  for (int i = 0; i < 1024; i++)
    cells[i] = i + 1;
  CHECK_UNDONE(cells, hop_with_growing_scale(cells, next));
  CHECK_UNDONE(cells, hop_within_limits(cells, next, limits));
}
