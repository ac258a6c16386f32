#include "region.h"

void bubble_sort(int *a, int n) {
  for (int i = 0; i < n - 1; i++) {
    BEGIN_REGION();
    for (int j = 0; j < n - 1 - i; j++) {
      if (a[j] > a[j + 1]) {
        int t = a[j];
        a[j] = a[j + 1];
        a[j + 1] = t;
      }
    }
    END_REGION();
  }
}
