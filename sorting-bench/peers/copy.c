// Copies the whole array at the start of every region.
#include "mechanism.h"
#include "peer.h"
#include "system.h"

#include <string.h>

const bool mechanism_covers_scratch = false;

static int *live, *backup;
static size_t array_bytes;

void mechanism_attach(int *array, size_t bytes) {
  live = array;
  array_bytes = bytes;
  backup = allocate_pages(bytes);
}

long mechanism_peak_log_bytes(void) { return (long)array_bytes; }

void peer_start(void) { memcpy(backup, live, array_bytes); }

bool peer_try_commit(bool ok) {
  if (!ok)
    memcpy(live, backup, array_bytes);
  return ok;
}
