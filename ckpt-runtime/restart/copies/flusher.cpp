#include "restart/copies/flusher.h"

#include "restart/base/clock.h"

namespace ckpt::restart {

Status Flusher::checkTop(const char *path) const {
  if (!group.isLone() && group.rank() == 0) {
    File top;
    Listing listing;
    CKPT_TRY(openDirectory(path, top));
    CKPT_TRY(listing.read(top));
    CKPT_TRY(checkLayout(top, listing, group));
  }
  return {};
}

Status Flusher::open(const char *path, int64_t &generation) {
  if (isOpen)
    return error(CKPT_ERROR_USAGE, "the store already has a flush directory");
  CKPT_TRY(group.agree(checkTop(path)));
  Status status = target.open(
      group.isLone() ? path : rankDirectory(path, group.rank()).c_str());
  CKPT_TRY(
      group.agree(status.ok() ? target.passGenerations(generation) : status));
  isOpen = true;
  return {};
}

void Flusher::copy() {
  double start = steadySeconds();
  if (outcome.ok())
    outcome = copyParcel(parcel, target.file(), Wanted::Missing);
  parcel = {};
  seconds = steadySeconds() - start;
}

void Flusher::conclude(Job job) {
  thread.join();
  longest = std::max(longest, seconds);
  failure = group.agree(outcome);
  if (failure.ok())
    return target.pruneOrWarn(job.keep);
  target.withdraw(job.id);
  failure = error(CKPT_ERROR_SYSTEM,
                  "version %" PRId64 " was saved, but not flushed: %s",
                  job.id.number, failure.message.c_str());
  if (group.rank() == 0)
    warn("%s", failure.message.c_str());
}

Status Flusher::advance(Until until) {
  while (hasWork()) {
    if (running) {
      bool isBusy = until == Until::Started && thread.isBusy();
      CKPT_TRY(group.spread(isBusy));
      if (isBusy)
        return {};
      conclude(*running);
    }
    running = std::exchange(waiting, std::nullopt);
    if (!running)
      break;
    outcome = parcel.packVersion(home.file(), running->id);
    thread.start<&Flusher::copy>(*this);
    if (until == Until::Started)
      break;
  }
  return until == Until::Finished ? std::exchange(failure, {}) : Status();
}

} // namespace ckpt::restart
