#include "probe.h"

#include "system.h"

#include <string.h>

volatile bool probe_active;
bool probe_rejected;

static struct {
  int *watched;
  int *snapshot;
  size_t count;
  long stride;
  bool reject_this_attempt;
  double rejected_at;
  struct probe_report report;
} probe;

static size_t watched_bytes(void) { return probe.count * sizeof(int); }

void probe_start(int *watched, size_t count, long stride) {
  probe.watched = watched;
  probe.count = count;
  probe.stride = stride;
  probe.snapshot = allocate_pages(watched_bytes());
  probe_active = true;
}

struct probe_report probe_stop(void) {
  probe_active = false;
  return probe.report;
}

// Repairs what the rollback missed, so that one fault is counted once.
static void check_rollback(void) {
  probe.report.rollback_seconds += now_seconds() - probe.rejected_at;
  probe.report.rollbacks++;
  for (size_t i = 0; i < probe.count; i++) {
    if (probe.watched[i] != probe.snapshot[i]) {
      probe.report.unrestored_elements++;
      probe.watched[i] = probe.snapshot[i];
    }
  }
}

void probe_enter(void) {
  if (probe_rejected) {
    check_rollback();
    probe_rejected = false;
    probe.reject_this_attempt = false;
    return;
  }
  long index = probe.report.regions++;
  probe.reject_this_attempt = probe.stride > 0 && index % probe.stride == 0;
  if (probe.reject_this_attempt)
    memcpy(probe.snapshot, probe.watched, watched_bytes());
}

bool probe_verdict(void) {
  if (!probe.reject_this_attempt)
    return true;
  if (memcmp(probe.snapshot, probe.watched, watched_bytes()) != 0)
    probe.report.rollbacks_with_writes++;
  probe_rejected = true;
  probe.rejected_at = now_seconds();
  return false;
}
