#include "region.h"

static void swap(int *x, int *y) {
  int t = *x;
  *x = *y;
  *y = t;
}

static void sift_down(int *a, int root, int n) {
  while (2 * root + 1 < n) {
    int child = 2 * root + 1;
    if (child + 1 < n && a[child] < a[child + 1])
      child++;
    if (a[root] >= a[child])
      return;
    swap(&a[root], &a[child]);
    root = child;
  }
}

void heap_sort(int *a, int n) {
  for (int i = n / 2 - 1; i >= 0; i--) {
    BEGIN_REGION();
    sift_down(a, i, n);
    END_REGION();
  }
  for (int end = n - 1; end > 0; end--) {
    BEGIN_REGION();
    swap(&a[0], &a[end]);
    sift_down(a, 0, end);
    END_REGION();
  }
}
