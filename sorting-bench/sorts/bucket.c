#include "region.h"

// Keys are non-negative, so they have 31 bits.
static int bucket_of(int key, int buckets) {
  return (int)((long long)key * buckets >> 31);
}

void bucket_sort(int *a, int n, int *scratch) {
  int buckets = n / 16 + 1;
  int *out = scratch;
  int *start = scratch + n;

  BEGIN_REGION();
  for (int b = 0; b <= buckets; b++)
    start[b] = 0;
  for (int i = 0; i < n; i++)
    start[bucket_of(a[i], buckets)]++;
  for (int b = 1; b <= buckets; b++)
    start[b] += start[b - 1];
  for (int i = n - 1; i >= 0; i--)
    out[--start[bucket_of(a[i], buckets)]] = a[i];
  for (int i = 0; i < n; i++)
    a[i] = out[i];
  END_REGION();

  for (int b = 0; b < buckets; b++) {
    BEGIN_REGION();
    int lo = start[b], hi = start[b + 1];
    for (int i = lo + 1; i < hi; i++) {
      int key = a[i];
      int j = i - 1;
      while (j >= lo && a[j] > key) {
        a[j + 1] = a[j];
        j--;
      }
      a[j + 1] = key;
    }
    END_REGION();
  }
}
