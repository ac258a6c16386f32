#include "restart/store/history.h"

#include "restart/copies/homecoming.h"
#include "restart/format/reader.h"

#include <cassert>

namespace ckpt::restart {

/// A pending file counts if another rank has committed that save, or if every
/// rank has finished its file, as they may have long before a job is killed
/// that saves asynchronously. Any other is removed.
Status History::settlePending() {
  const File &folder = home.file();
  Listing listing;
  CKPT_TRY(group.agree(listing.read(folder)));
  const Entry *newest = listing.newestBefore();
  const int64_t own = newest ? newest->id.generation : 0;
  int64_t counted = own;
  CKPT_TRY(group.raiseToMaximum(counted));

  const Entry *pending = listing.entries.findIf(
      [](const Entry &entry) { return entry.state == State::Pending; });
  Group::Range finished;
  CKPT_TRY(group.rangeOf(pending ? pending->id.generation : 0, finished));
  if (!group.isLone() && pending && finished.least == finished.most &&
      finished.least > counted) {
    Reader reader;
    Status status = reader.open(folder, pending->id, State::Pending);
    if (status.ok())
      status = reader.verify();
    // The job may have died before it had flushed the file.
    if (File file; status.ok()) {
      status = file.open(folder, fileName(pending->id, State::Pending).c_str(),
                         O_RDONLY);
      status = status.ok() ? file.sync() : status;
    }
    status = group.agree(status);
    if (status.ok())
      counted = finished.least;
    else if (status.code != CKPT_ERROR_DAMAGED)
      return status;
  }

  return group.agree([&]() -> Status {
    if (!pending || home.isReadOnly())
      return {};
    for (const auto &[id, state] : listing.entries) {
      if (state != State::Pending)
        continue;
      String name = fileName(id, state);
      CKPT_TRY(id.generation == counted && own != counted
                   ? folder.rename(name.c_str(),
                                   fileName(id, State::Committed).c_str())
                   : folder.remove(name.c_str()));
    }
    return folder.syncEntries();
  }());
}

Status History::open(const char *path) {
  if (group.isLone()) {
    CKPT_TRY(home.open(path));
  } else {
    Homecoming found;
    CKPT_TRY(group.agree(places.open(path)));
    CKPT_TRY(openHome(group, places, home, found));
    lastGeneration = found.lastGeneration;
    stranded = found.stranded;
  }
  CKPT_TRY(group.agree(home.passGenerations(lastGeneration)));
  return settlePending();
}

Status History::takeGeneration(bool hasPartner, int64_t &generation) {
  if (hasPartner)
    CKPT_TRY(partners.prepare(lastGeneration));
  Listing listing;
  Status status = home.relock();
  CKPT_TRY(group.agree(status.ok() ? listing.read(home.file()) : status));
  if (const Entry *newest = listing.newestBefore())
    lastGeneration = std::max(lastGeneration, newest->id.generation);
  CKPT_TRY(group.raiseToMaximum(lastGeneration));
  generation = ++lastGeneration;
  return {};
}

Status History::listAll(Listing &listing) {
  CKPT_TRY(listing.read(home.file()));
  if (flusher.isOn())
    CKPT_TRY(listing.add(flusher.directory().file()));
  return partners.addTo(listing);
}

Status History::list(Vector<VersionId> &versions) {
  CKPT_TRY(stranded);
  Listing listing;
  CKPT_TRY(group.agree(listAll(listing)));
  for (int64_t generation = INT64_MAX;;) {
    const Entry *own = listing.newestBefore(generation);
    generation = own ? own->id.generation : 0;
    CKPT_TRY(group.raiseToMaximum(generation));
    if (generation == 0)
      return {};
    bool isRejected = listing.entries.findIf([&](const Entry &entry) {
      return entry.id.generation == generation &&
             entry.state == State::Rejected;
    });
    int64_t values[] = {own && own->id.generation == generation ? own->id.number
                                                                : Group::Blank,
                        !isRejected};
    CKPT_TRY(group.minimum(values, 2));
    if (values[1])
      versions.push({generation, values[0]});
  }
}

// One rank's rejected file is enough to rule a version out, so a job that is
// killed in here has rejected it either on all ranks or on none.
Status History::reject(int64_t number) {
  Listing listing;
  Status status = home.relock();
  CKPT_TRY(group.agree(status.ok() ? listAll(listing) : status));
  bool exists = listing.entries.findIf([&](const Entry &entry) {
    return entry.id.number == number &&
           (entry.state == State::Committed || entry.state == State::Rejected);
  });
  CKPT_TRY(group.spread(exists));
  if (!exists)
    return error(CKPT_ERROR_USAGE, "there is no version %" PRId64, number);

  known.eraseIf([&](const KnownVersion &version) {
    return version.manifest.id().number == number;
  });
  status = home.reject(number);
  if (status.ok() && flusher.isOn())
    status = flusher.directory().reject(number);
  CKPT_TRY(group.agree(status));
  return group.isLone() ? Status() : partners.retire(number);
}

Status History::repair(SaveId save, bool isLacking) {
  isLacking = isLacking && !home.isReadOnly();
  // The files that are replaced may be those of a known version.
  known.clear();
  CKPT_TRY(partners.fetch(save, home.file(), isLacking));
  Parcel parcel;
  if (isLacking && flusher.isOn())
    packIntact(flusher.directory().file(), save, parcel);
  return group.agree(copyParcel(parcel, home.file(), Wanted::All));
}

Status History::copyToPartner(VersionId id) {
  CKPT_TRY(partners.prepare(lastGeneration));
  return partners.send(home.file(), id);
}

void History::noteIntact(KnownVersion version) {
  VersionId id = version.manifest.id();
  home.noteIntact(version.manifest.files);
  known.eraseIf([&](const KnownVersion &other) {
    return other.manifest.id().number == id.number;
  });
  if (known.size() == 2) {
    known[0] = std::move(known[1]);
    known.resize(1);
  }
  known.push(std::move(version));
}

void History::noteDamaged(int64_t generation) {
  home.noteDamaged(generation);
  // The known versions may use the same damaged block.
  known.clear();
}

/// Finds the version that a restore would fall back to from \p id, if any. A
/// newer format among those that it passes is an error.
Status History::findFallback(VersionId id, Vector<VersionId> &files) {
  Listing listing;
  CKPT_TRY(listing.read(home.file()));
  for (const Entry &entry : listing.entries) {
    if (entry.state != State::Committed)
      continue;
    Status status = home.filesOf(entry, files);
    if (status.ok() ? entry.id.number != id.number
                    : status.code != CKPT_ERROR_DAMAGED)
      return status;
  }
  files.clear();
  return {};
}

/// Whether borrowing saves the program enough time to be worth a second write.
static bool gainsByBorrowing(const Draft &draft, const Manifest &last) {
  constexpr uint64_t LeastBytes = 4 << 20;
  bool isAsynchronous = draft.isPacked;
  return !isAsynchronous && draft.manifest.storedBytes() >= LeastBytes &&
         isMostlyIn(last, draft);
}

Status History::chooseBase(Draft &draft, Base &base) {
  Vector<VersionId> avoided;
  CKPT_TRY(findFallback(draft.manifest.id(), avoided));
  if (draft.options.incremental == CKPT_INCREMENTAL_OFF)
    return {};
  if (draft.options.incremental == CKPT_INCREMENTAL_SHARED ||
      draft.options.keep == 1)
    avoided.clear();
  for (const KnownVersion &version : known)
    if (!avoided.contains(version.manifest.id()))
      base.version = &version;
  if (!base.version) {
    // A copy would have to follow the file that separation replaces.
    bool mayBorrow =
        group.allowsThreads() && !draft.options.partner && !flusher.isOn();
    if (!mayBorrow || known.empty() ||
        !gainsByBorrowing(draft, known.back().manifest))
      return {};
    draft.borrows = true;
    base.version = &known.back();
    avoided.clear();
  }

  const Manifest &old = base.version->manifest;
  uint64_t used[1 + MaxSources] = {};
  assert(old.files.size() <= std::size(used) &&
         old.files.size() == base.version->stamps.size() &&
         "a known version has a stamp for each of its few files");
  for (const StoredVariable &variable : old.variables)
    for (const Block &block : variable.blocks)
      used[block.file] += block.size;
  for (size_t index = 0; index < old.files.size(); ++index) {
    // Nothing is built on a file that something else has touched. One that is
    // mostly dead has its blocks written afresh, so that it can go.
    File file;
    Stamp now;
    base.isUsable.push(!avoided.contains(old.files[index]) &&
                       openBlocks(home.file(), old.files[index], file).ok() &&
                       file.stamp(now).ok() &&
                       now == base.version->stamps[index] &&
                       used[index] >= now.size / 2);
  }
  if (old.files.size() > MaxSources && !base.isUsable.contains(false))
    base.isUsable[std::min_element(used, std::end(used)) - used] = false;
  return {};
}

Status History::write(Draft &draft) {
  const File &folder = home.file();
  if (draft.manifest.id().generation > MaxGeneration)
    return error(CKPT_ERROR_USAGE, "'%s' has no file names left",
                 folder.path());
  // This save may need the space that the last one's pruning is freeing.
  home.waitForSpace();
  Base base;
  CKPT_TRY(chooseBase(draft, base));
  CKPT_TRY(writeVersion(folder, draft, base));
  // In a group, this file can come to count under its present name.
  return group.isLone() ? Status() : folder.syncEntries();
}

Status History::commit(Draft &draft, const Status &written) {
  const File &folder = home.file();
  const VersionId id = draft.manifest.id();
  const Options &options = draft.options;
  Status status = group.agree(written);
  if (status.ok()) {
    status = folder.rename(fileName(id, State::Pending).c_str(),
                           fileName(id, State::Committed).c_str());
    status = group.agree(status.ok() ? folder.syncEntries() : status);
  }
  if (status.ok() && options.partner)
    status = partners.send(folder, id);
  if (!status.ok()) {
    home.withdraw(id);
    partners.withdraw(id);
    return status;
  }

  stranded = {};
  noteIntact({std::move(draft.manifest), std::move(draft.stamps)});
  home.pruneOrWarn(options.keep);
  if (options.partner)
    partners.prune(options.keep);
  if (!std::exchange(hasCommitted, true))
    partners.eraseLeftovers(options.partner);
  if (draft.borrows && known.back().manifest.files.size() > 1) {
    borrowersOptions = options;
    separator.start<&History::separate>(*this);
  }
  if (flusher.isOn())
    flusher.enqueue(id, options.keep);
  return flusher.advance(Flusher::Until::Started);
}

/// Replaces the newest version, which borrows blocks, with a copy that needs no
/// other file. Its name leads to a whole version throughout, and the files that
/// it borrows from are not pruned unless the replacement is durable.
void History::separate() {
  assert(!known.empty() && "the commit has just noted the version");
  const File &folder = home.file();
  const VersionId id = known.back().manifest.id();
  String pending = fileName(id, State::Pending);
  Draft copy;
  copy.options = borrowersOptions;
  Status status = copyVersion(folder, id, copy);
  if (status.ok())
    status =
        folder.rename(pending.c_str(), fileName(id, State::Committed).c_str());
  if (status.ok())
    status = folder.syncEntries();
  if (status.ok()) {
    noteIntact({std::move(copy.manifest), std::move(copy.stamps)});
    return;
  }
  (void)folder.remove(pending.c_str());
  bool isDamaged = status.code == CKPT_ERROR_DAMAGED;
  if (isDamaged)
    noteDamaged(id.generation);
  warn("version %" PRId64 " %s: %s", id.number,
       isDamaged ? "is lost" : "still shares files with the one before",
       status.message.c_str());
}

} // namespace ckpt::restart
