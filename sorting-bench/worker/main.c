// Runs one sort under one variant. See protocol.h.
#include "input.h"
#include "mechanism.h"
#include "probe.h"
#include "protocol.h"
#include "system.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void sort_function(int *a, int n, int *scratch);

#define SORT(name, size, scratch) sort_function name##_iteration, name##_whole;
#include "sorts.def"

static const struct {
  const char *name;
  sort_function *iteration, *whole;
} sorts[] = {
#define SORT(name, size, scratch) {#name, name##_iteration, name##_whole},
#include "sorts.def"
};

enum { MAX_ELEMENTS = 1 << 28 };

// A sort this long gains nothing from a second, warmer run.
static const double long_sort_seconds = 0.1;

struct job {
  sort_function *sort;
  int n;
  size_t bytes; // of n elements
  int *input, *sorted;
  int *array, *scratch; // one block, with the array first
  size_t block_bytes;
};

static _Noreturn void usage(const char *problem, const char *argument) {
  fprintf(stderr,
          "%s%s\nusage: WORKER SORT iteration|whole INPUT N "
          "survey|rollback|time NUMBER\n",
          problem, argument);
  exit(2);
}

static double parse_number(const char *text, double min, double max) {
  char *end = NULL;
  double value = strtod(text, &end);
  if (end == text || *end != '\0' || !(value >= min && value <= max))
    usage("bad number: ", text);
  return value;
}

static sort_function *find_sort(const char *name, const char *region) {
  bool whole = strcmp(region, "whole") == 0;
  if (!whole && strcmp(region, "iteration") != 0)
    usage("unknown region: ", region);
  for (size_t i = 0; i < sizeof sorts / sizeof sorts[0]; i++)
    if (strcmp(sorts[i].name, name) == 0)
      return whole ? sorts[i].whole : sorts[i].iteration;
  usage("unknown sort: ", name);
}

static struct job make_job(sort_function *sort, const char *input, int n) {
  struct job job = {.sort = sort, .n = n, .bytes = (size_t)n * sizeof(int)};
  job.input = allocate_pages(job.bytes);
  job.sorted = allocate_pages(job.bytes);
  if (!make_input(input, n, job.input, job.sorted))
    usage("unknown input: ", input);

  // Bucket sort needs the most scratch space: a copy, and its bucket bounds.
  size_t array_bytes = round_up_to_pages(job.bytes);
  job.block_bytes = 2 * array_bytes + (size_t)(n / 16 + 2) * sizeof(int);
  job.array = allocate_pages(job.block_bytes);
  job.scratch = (int *)((char *)job.array + array_bytes);
  return job;
}

// Returns the time that the sort took, and clears `sorted` if it went wrong.
static double sort_once(const struct job *job, bool *sorted) {
  memcpy(job->array, job->input, job->bytes);
  double start = now_seconds();
  job->sort(job->array, job->n, job->scratch);
  double seconds = now_seconds() - start;
  if (memcmp(job->array, job->sorted, job->bytes) != 0)
    *sorted = false;
  return seconds;
}

static struct probe_report sort_probed(const struct job *job, long stride,
                                       bool *sorted) {
  size_t bytes = mechanism_covers_scratch ? job->block_bytes : job->bytes;
  probe_start(job->array, bytes / sizeof(int), stride);
  sort_once(job, sorted);
  return probe_stop();
}

static const char *json_bool(bool value) { return value ? "true" : "false"; }

static void run_survey(const struct job *job, double limit_seconds) {
  bool sorted = true;
  enforce_limits(limit_seconds, WORKER_MEMORY_LIMIT_MIB);
  struct probe_report report = sort_probed(job, 0, &sorted);
  long peak = mechanism_peak_log_bytes();
  printf("{\"sorted\": %s, \"regions\": %ld", json_bool(sorted),
         report.regions);
  if (peak >= 0)
    printf(", \"peak_log_bytes\": %ld", peak);
  puts("}");
}

static void run_rollback(const struct job *job, long stride) {
  bool sorted = true;
  struct probe_report report = sort_probed(job, stride, &sorted);
  printf("{\"sorted\": %s, \"rollbacks\": %ld, \"rollbacks_with_writes\": %ld, "
         "\"unrestored_elements\": %ld, \"rollback_seconds\": %.9f}\n",
         json_bool(sorted), report.rollbacks, report.rollbacks_with_writes,
         report.unrestored_elements, report.rollback_seconds);
}

static void run_timed(const struct job *job, double seconds) {
  bool sorted = true;
  double until = now_seconds() + seconds;
  double best = sort_once(job, &sorted);
  if (best < long_sort_seconds) {
    do
      best = fmin(best, sort_once(job, &sorted));
    while (now_seconds() < until);
  }
  printf("{\"sorted\": %s, \"seconds\": %.9f}\n", json_bool(sorted), best);
}

int main(int argc, char **argv) {
  if (argc != 7)
    usage("expected six arguments", "");
  struct job job = make_job(find_sort(argv[1], argv[2]), argv[3],
                            (int)parse_number(argv[4], 1, MAX_ELEMENTS));
  const char *mode = argv[5];
  double number = parse_number(argv[6], 0, 1e9);
  mechanism_attach(job.array, job.bytes);

  if (strcmp(mode, "survey") == 0)
    run_survey(&job, number);
  else if (strcmp(mode, "rollback") == 0)
    run_rollback(&job, (long)number);
  else if (strcmp(mode, "time") == 0)
    run_timed(&job, number);
  else
    usage("unknown mode: ", mode);
  return 0;
}
