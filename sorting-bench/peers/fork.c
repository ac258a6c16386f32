// Forks at the start of every region. The child is a copy-on-write snapshot
// that waits for the verdict; on a rollback it hands its array back through
// shared memory.
#include "mechanism.h"
#include "peer.h"
#include "probe.h"
#include "system.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

const bool mechanism_covers_scratch = false;

static int *live, *shared;
static size_t array_bytes;
static int verdict_pipe[2];
static pid_t child;
static long faults_at_start, peak_faults;

void mechanism_attach(int *array, size_t bytes) {
  live = array;
  array_bytes = bytes;
  shared = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                -1, 0);
  if (shared == MAP_FAILED)
    die("mmap");
  if (pipe(verdict_pipe) != 0)
    die("pipe");
}

// The kernel holds this log: a page for each copy-on-write fault.
long mechanism_peak_log_bytes(void) { return peak_faults * (long)page_size(); }

static long page_faults(void) {
  struct rusage usage;
  if (getrusage(RUSAGE_SELF, &usage) != 0)
    die("getrusage");
  return usage.ru_minflt;
}

static _Noreturn void hold_snapshot(void) {
  close(verdict_pipe[1]); // so that the read ends if the parent does
  bool ok = true;
  if (read(verdict_pipe[0], &ok, sizeof ok) == sizeof ok && !ok)
    memcpy(shared, live, array_bytes);
  _exit(0);
}

void peer_start(void) {
  child = fork();
  if (child < 0)
    die("fork");
  if (child == 0)
    hold_snapshot();
  if (probe_active)
    faults_at_start = page_faults();
}

bool peer_try_commit(bool ok) {
  if (probe_active && ok) {
    long faults = page_faults() - faults_at_start;
    if (faults > peak_faults)
      peak_faults = faults;
  }
  if (write(verdict_pipe[1], &ok, sizeof ok) != sizeof ok)
    die("write");
  if (waitpid(child, NULL, 0) != child)
    die("waitpid");
  if (!ok)
    memcpy(live, shared, array_bytes);
  return ok;
}
