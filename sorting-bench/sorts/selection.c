#include "region.h"

void selection_sort(int *a, int n) {
  for (int i = 0; i < n - 1; i++) {
    BEGIN_REGION();
    int min = i;
    for (int j = i + 1; j < n; j++) {
      if (a[j] < a[min])
        min = j;
    }
    int t = a[i];
    a[i] = a[min];
    a[min] = t;
    END_REGION();
  }
}
