#include "region.h"

static void swap(int *x, int *y) {
  int t = *x;
  *x = *y;
  *y = t;
}

// Lomuto's partition around the middle element.
static int partition(int *a, int lo, int hi) {
  swap(&a[lo + (hi - lo) / 2], &a[hi]);
  int pivot = a[hi];
  int i = lo;
  for (int j = lo; j < hi; j++) {
    if (a[j] < pivot) {
      swap(&a[i], &a[j]);
      i++;
    }
  }
  swap(&a[i], &a[hi]);
  return i;
}

static void sort_range(int *a, int lo, int hi) {
  if (lo >= hi)
    return;
  int p = lo;
  BEGIN_REGION();
  p = partition(a, lo, hi);
  END_REGION();
  sort_range(a, lo, p - 1);
  sort_range(a, p + 1, hi);
}

void quick_sort(int *a, int n) { sort_range(a, 0, n - 1); }
