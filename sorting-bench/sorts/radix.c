#include "region.h"

// Least significant byte first. Keys are non-negative.
void radix_sort(int *a, int n, int *out) {
  for (int shift = 0; shift < 32; shift += 8) {
    BEGIN_REGION();
    int count[256] = {0};
    for (int i = 0; i < n; i++)
      count[(a[i] >> shift) & 255]++;
    for (int d = 1; d < 256; d++)
      count[d] += count[d - 1];
    for (int i = n - 1; i >= 0; i--)
      out[--count[(a[i] >> shift) & 255]] = a[i];
    for (int i = 0; i < n; i++)
      a[i] = out[i];
    END_REGION();
  }
}
