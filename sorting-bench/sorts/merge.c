#include "region.h"

static int min(int x, int y) { return x < y ? x : y; }

static void merge(int *a, int *tmp, int lo, int mid, int hi) {
  int i = lo, j = mid, k = lo;
  while (i < mid && j < hi) {
    if (a[i] <= a[j])
      tmp[k++] = a[i++];
    else
      tmp[k++] = a[j++];
  }
  while (i < mid)
    tmp[k++] = a[i++];
  while (j < hi)
    tmp[k++] = a[j++];
  for (k = lo; k < hi; k++)
    a[k] = tmp[k];
}

void merge_sort(int *a, int n, int *tmp) {
  for (int width = 1; width < n; width *= 2) {
    BEGIN_REGION();
    for (int lo = 0; lo < n - width; lo += 2 * width)
      merge(a, tmp, lo, lo + width, min(lo + 2 * width, n));
    END_REGION();
  }
}
