// Write-protects the array for each region, and copies a page when the first
// write to it faults.
#include "mechanism.h"
#include "peer.h"
#include "system.h"

#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

const bool mechanism_covers_scratch = false;

static char *live, *backup;
static size_t page_bytes, protected_bytes;
static size_t *saved_offsets;
static size_t saved_pages, peak_pages;

static void protect(char *pages, size_t bytes, int access) {
  if (mprotect(pages, bytes, access) != 0)
    die("mprotect");
}

static void save_page(int signal_number, siginfo_t *fault, void *context) {
  (void)context;
  size_t offset = (uintptr_t)fault->si_addr - (uintptr_t)live;
  if (offset >= protected_bytes) {
    // A real crash: let the instruction fault again.
    signal(signal_number, SIG_DFL);
    return;
  }
  offset -= offset % page_bytes;
  memcpy(backup + offset, live + offset, page_bytes);
  saved_offsets[saved_pages++] = offset;
  protect(live + offset, page_bytes, PROT_READ | PROT_WRITE);
}

void mechanism_attach(int *array, size_t bytes) {
  live = (char *)array;
  page_bytes = page_size();
  protected_bytes = round_up_to_pages(bytes);
  backup = allocate_pages(protected_bytes);
  saved_offsets = allocate_pages(protected_bytes / page_bytes * sizeof(size_t));
  struct sigaction action = {.sa_sigaction = save_page, .sa_flags = SA_SIGINFO};
  if (sigaction(SIGSEGV, &action, NULL) != 0)
    die("sigaction");
}

long mechanism_peak_log_bytes(void) { return (long)(peak_pages * page_bytes); }

void peer_start(void) {
  saved_pages = 0;
  protect(live, protected_bytes, PROT_READ);
}

bool peer_try_commit(bool ok) {
  if (saved_pages > peak_pages)
    peak_pages = saved_pages;
  if (!ok)
    for (size_t i = 0; i < saved_pages; i++)
      memcpy(live + saved_offsets[i], backup + saved_offsets[i], page_bytes);
  protect(live, protected_bytes, PROT_READ | PROT_WRITE);
  return ok;
}
