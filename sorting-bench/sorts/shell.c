#include "region.h"

void shell_sort(int *a, int n) {
  for (int gap = n / 2; gap > 0; gap /= 2) {
    BEGIN_REGION();
    for (int i = gap; i < n; i++) {
      int key = a[i];
      int j = i;
      while (j >= gap && a[j - gap] > key) {
        a[j] = a[j - gap];
        j -= gap;
      }
      a[j] = key;
    }
    END_REGION();
  }
}
