/* A radix sort that saves after each digit. The keys have no derivative, and
 * the program uses them as addresses. A restart needs all of them, but neither
 * the buffer nor the counts. */

#include "job.h"

#include <string.h>

enum { KEYS = 4096, DIGIT_BITS = 8, DIGITS = 4, BUCKETS = 1 << DIGIT_BITS };

static uint32_t keys[KEYS], buffer[KEYS], starts[BUCKETS + 1];

static void sort_by_digit(int64_t digit) {
  int64_t shift = digit * DIGIT_BITS;
  memset(starts, 0, sizeof starts);
  for (int i = 0; i < KEYS; i++)
    starts[(keys[i] >> shift) % BUCKETS + 1]++;
  for (int i = 0; i < BUCKETS; i++)
    starts[i + 1] += starts[i];
  for (int i = 0; i < KEYS; i++)
    buffer[starts[(keys[i] >> shift) % BUCKETS]++] = keys[i];
  memcpy(keys, buffer, sizeof keys);
}

int main(int argc, char **argv) {
  struct job job = open_job(argc, argv);
  check(ckpt_protect(job.store, "keys", keys, KEYS, CKPT_INT32));
  check(ckpt_protect(job.store, "buffer", buffer, KEYS, CKPT_INT32));
  check(ckpt_protect(job.store, "starts", starts, BUCKETS + 1, CKPT_INT32));

  uint32_t random = 1;
  for (int i = 0; i < KEYS; i++)
    keys[i] = random = random * 1664525 + 1013904223;

  for (int64_t step = resume(job) + 1; step <= DIGITS; step++) {
    sort_by_digit(step - 1);
    finish_step(job, step);
  }
  check(ckpt_close(job.store));

  int misplaced = 0;
  for (int i = 1; i < KEYS; i++)
    misplaced += keys[i - 1] > keys[i];
  printf("%d keys out of order, hash %016" PRIx64 "\n", misplaced,
         add_to_hash(0, keys, sizeof keys));
  return misplaced != 0;
}
