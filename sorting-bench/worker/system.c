#include "system.h"

#include "protocol.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

void die(const char *what) {
  perror(what);
  exit(EXIT_FAILURE);
}

double now_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

size_t page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

size_t round_up_to_pages(size_t bytes) {
  return (bytes + page_size() - 1) / page_size() * page_size();
}

void *allocate_pages(size_t bytes) {
  void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (pages == MAP_FAILED)
    die("mmap");
  return pages;
}

static double deadline;
static long resident_limit_kib;

static void check_limits(int signal_number) {
  (void)signal_number;
  if (now_seconds() > deadline)
    _exit(WORKER_OVER_TIME);
  struct rusage usage;
  if (getrusage(RUSAGE_SELF, &usage) == 0 &&
      usage.ru_maxrss > resident_limit_kib)
    _exit(WORKER_OVER_MEMORY);
}

void enforce_limits(double seconds, long resident_mib) {
  deadline = now_seconds() + seconds;
  resident_limit_kib = resident_mib * 1024;
  struct sigaction action = {.sa_handler = check_limits,
                             .sa_flags = SA_RESTART};
  struct timeval tick = {.tv_usec = 20000};
  struct itimerval timer = {.it_interval = tick, .it_value = tick};
  if (sigaction(SIGALRM, &action, NULL) != 0 ||
      setitimer(ITIMER_REAL, &timer, NULL) != 0)
    die("starting the watchdog");
}
