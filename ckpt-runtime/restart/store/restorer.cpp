#include "restart/store/restorer.h"

#include "restart/store/cursor.h"
#include "support/failure.h"

#include <cassert>
#include <cstring>

namespace ckpt::restart {

/// A version up to this size is checked in memory. A larger one is read twice:
/// once to check it, and once into place.
static constexpr uint64_t MostStaged = 4 << 20;

Status Restorer::load(int64_t generation, bool willApply) {
  const File &directory = history.directory();
  Listing listing;
  CKPT_TRY(listing.read(directory));
  const Entry *entry = listing.newestBefore(generation + 1);
  Status status = {CKPT_NONE, {}};
  if (entry && entry->id.generation == generation)
    status = reader.open(directory, entry->id);
  if (status.code == CKPT_NONE)
    return error(CKPT_ERROR_DAMAGED, "'%s' has no file of save %" PRId64,
                 directory.path(), generation);
  CKPT_TRY(status);

  const Manifest &manifest = reader.manifest;
  if (manifest.ranks != group.size() || manifest.rank != group.rank())
    return error(CKPT_ERROR_MISMATCH,
                 "version %" PRId64 " in '%s' was saved by rank %d of %d, but "
                 "this is rank %d of %d",
                 manifest.id().number, directory.path(), manifest.rank,
                 manifest.ranks, group.rank(), group.size());

  uint64_t size = manifest.storedBytes();
  isStaged = willApply && size <= MostStaged && staged.reserve(size).ok();
  if (!isStaged)
    return reader.verify();
  char *out = staged.data();
  for (const StoredVariable &variable : manifest.variables) {
    CKPT_TRY(reader.read(variable, 0, variable.storedBytes(), out));
    out += variable.storedBytes();
  }
  return {};
}

/// Gives the \p time of the latest job that has a file of this save, and makes
/// \p own an error if this rank's file is an earlier job's.
Status Restorer::agreeOnOneSave(Status &own, int64_t &time) const {
  time = own.ok() ? reader.manifest.time : 0;
  CKPT_TRY(group.raiseToMaximum(time));
  if (own.ok() && reader.manifest.time != time)
    own = error(CKPT_ERROR_DAMAGED,
                "the ranks' files of save %" PRId64 " come from different jobs",
                reader.manifest.id().generation);
  return group.agree(own);
}

Status Restorer::loadOrRepair(VersionId id, bool willApply) {
  Status own = load(id.generation, willApply);
  int64_t time;
  Status first = agreeOnOneSave(own, time);
  if (first.code != CKPT_ERROR_DAMAGED)
    return first;
  CKPT_TRY(history.repair({id.generation, time}, !own.ok()));
  if (!own.ok())
    own = load(id.generation, willApply);
  CKPT_TRY(agreeOnOneSave(own, time));
  if (group.rank() == 0)
    warn("version %" PRId64 " was recovered from a copy: %s", id.number,
         first.message.c_str());
  return {};
}

Status Restorer::choose(std::optional<int64_t> number, bool willApply) {
  Vector<VersionId> versions;
  CKPT_TRY(history.list(versions));
  for (VersionId id : versions) {
    if (number && id.number != *number)
      continue;
    Status status = loadOrRepair(id, willApply);
    if (status.ok())
      status = group.agree(outputs.checkIntact(reader.manifest));
    if (status.code != CKPT_ERROR_DAMAGED)
      return status;
    history.noteDamaged(id.generation);
    damage = format("%s%s%s", damage.c_str(), skipped++ ? "; " : "",
                    status.message.c_str());
  }

  if (number && skipped)
    return error(CKPT_ERROR_DAMAGED, "version %" PRId64 " is damaged: %s",
                 *number, damage.c_str());
  if (number)
    return error(CKPT_ERROR_USAGE, "there is no version %" PRId64, *number);
  if (skipped)
    return error(CKPT_ERROR_DAMAGED, "no version is intact: %s",
                 damage.c_str());
  const char *path = history.directory().path();
  Listing listing;
  Status status = listing.read(history.directory());
  if (listing.has(State::Retired) && !listing.has(State::Rejected))
    status = error(CKPT_ERROR_DAMAGED,
                   "'%s' holds blocks, but their versions are missing", path);
  CKPT_TRY(group.agree(status));
  return error(CKPT_NONE, "nothing has been saved in '%s'", path);
}

/// Returns the memory that holds the initial values of \p variable.
static Memory initialValuesOf(const Protected &variable) {
  return variable.initial.data() ? Memory{variable.initial.data()}
                                 : variable.memory;
}

Status Restorer::check(const ProtectedSet &variables,
                       const Options &options) const {
  const Manifest &manifest = reader.manifest;
  String place = format("version %" PRId64 " of '%s'", manifest.id().number,
                        history.directory().path());
  for (const Protected &variable : variables) {
    const auto *saved = findByName(manifest.variables, variable.name.view());
    if (!saved)
      return error(CKPT_ERROR_MISMATCH, "'%s' is missing from %s",
                   variable.name.c_str(), place.c_str());
    CKPT_TRY(checkSame(variable, *saved, place.c_str()));
    Hash hash;
    CKPT_TRY(Cursor(initialValuesOf(variable), saved->unchanged, saved->type)
                 .digest(hash));
    if (hash != saved->unchangedHash)
      return error(CKPT_ERROR_MISMATCH,
                   "%s leaves out %" PRIu64 " elements of '%s' that were as "
                   "initialised, but this run initialised them differently",
                   place.c_str(), saved->unchanged.elements(),
                   variable.name.c_str());
  }
  for (const StoredVariable &saved : manifest.variables)
    if (!options.partialRestore && !findByName(variables, saved.name.view()))
      return error(CKPT_ERROR_MISMATCH,
                   "'%s' is in %s, but is not protected (to ignore it, set "
                   "CKPT_OPTION_PARTIAL_RESTORE)",
                   saved.name.c_str(), place.c_str());
  return outputs.checkSame(manifest, place, options.partialRestore);
}

/// Gives the dropped elements values that are likely to show if they are used.
static Status poison(const Protected &variable, const StoredVariable &saved) {
  char pattern[4096];
  // All ones is a NaN of either width.
  bool isReal = saved.type == CKPT_FLOAT || saved.type == CKPT_DOUBLE;
  std::memset(pattern, isReal ? 0xff : 0xa5, sizeof pattern);
  Runs dropped = saved.dropped();
  // `ckpt validate` reads this line.
  warn("poisoned %" PRIu64 " elements of '%s'", dropped.elements(),
       saved.name.c_str());
  Cursor to(variable.memory, dropped, saved.type);
  while (to.left() > 0)
    CKPT_TRY(to.write(pattern, std::min(to.left(), sizeof pattern)));
  return {};
}

static Status resetUnchanged(const Protected &variable,
                             const StoredVariable &saved) {
  if (!variable.initial.data())
    return {};
  Cursor from(initialValuesOf(variable), saved.unchanged, saved.type);
  Cursor to(variable.memory, saved.unchanged, saved.type);
  Buffer scratch;
  while (from.left() > 0) {
    size_t size = std::min<uint64_t>(from.left(), 1 << 20);
    const char *data;
    CKPT_TRY(from.view(scratch, size, data));
    CKPT_TRY(to.write(data, size));
  }
  return {};
}

/// A difference is no error, since padding is often memory that is never
/// initialised, and never read.
static Status comparePadding(const Protected &variable,
                             const StoredVariable &saved) {
  Hash hash;
  CKPT_TRY(Cursor(variable.memory, saved.padding, saved.type).digest(hash));
  if (hash != saved.paddingHash)
    warn("a mask dropped %" PRIu64 " elements of '%s' that were as "
         "initialised, but this run initialised them differently; its "
         "results are wrong if it reads them",
         saved.padding.elements(), saved.name.c_str());
  return {};
}

Status Restorer::overwrite(ProtectedSet &variables, const Options &options) {
  // Variables may overlap, so padding and poison come before any stored
  // element.
  for (const Protected &variable : variables)
    CKPT_TRY(variable.padding.reset(variable.memory, variable.type));
  for (const Protected &variable : variables)
    CKPT_TRY(comparePadding(variable, *findByName(reader.manifest.variables,
                                                  variable.name.view())));
  if (options.poison)
    for (Protected &variable : variables) {
      CKPT_TRY(poison(variable, *findByName(reader.manifest.variables,
                                            variable.name.view())));
      // The poison is no change that a save should keep.
      CKPT_TRY(variable.padding.remember(variable.memory, variable.type,
                                         variable.padding.elements()));
    }
  uint64_t offset = 0;
  for (const StoredVariable &saved : reader.manifest.variables) {
    uint64_t start = std::exchange(offset, offset + saved.storedBytes());
    const Protected *variable = findByName(variables, saved.name.view());
    if (!variable)
      continue;
    CKPT_TRY(resetUnchanged(*variable, saved));
    assert(variable->bytes() == saved.bytes() && "check() must come first");
    Cursor to(variable->memory, saved.stored, saved.type);
    auto write = [&](const char *data, size_t size) {
      return to.write(data, size);
    };
    CKPT_TRY(isStaged ? write(staged.data() + start, saved.storedBytes())
                      : reader.forEachChunk(saved, write));
  }
  return synchronize(variables);
}

void Restorer::apply(ProtectedSet &variables, const Options &options) {
  if (Status status = overwrite(variables, options); !status.ok())
    rt::fail("ckpt_restore: the variables are half restored: %s",
             status.message.c_str());
}

} // namespace ckpt::restart
