// Rewind and retry. Tracing every operation would be slow and unreadable, so
// the program only checks each one. When a check fails, the operation is rolled
// back and run again from the same state, now with tracing on.

#include <ckpt/ckpt.h>
#include <stdio.h>

static bool tracing;
static int heap[64], size;

static void push(int value) {
  int at = size++;
  while (at > 0) {
    int parent = at / 2; // The bug: this should be (at - 1) / 2.
    if (tracing)
      printf("  slot %d has parent %d, which holds %d\n", at, parent,
             heap[parent]);
    if (heap[parent] <= value)
      break;
    heap[at] = heap[parent];
    at = parent;
  }
  heap[at] = value;
}

static bool isHeap(void) {
  for (int at = 1; at < size; at++)
    if (heap[(at - 1) / 2] > heap[at])
      return false;
  return true;
}

int main(void) {
  static const int values[] = {10, 20, 70, 30, 80, 90, 25, 60};
  for (int i = 0; i < 8; i++) {
    start_ckpt();
    push(values[i]);
    if (try_commit(isHeap()))
      continue;

    printf("push(%d) broke a heap of %d. Again, with tracing:\n", values[i],
           size);
    tracing = true;
    push(values[i]);
    return 1;
  }
}
