#include "restart/store/store.h"

#include "restart/base/clock.h"
#include "restart/store/cursor.h"
#include "restart/store/restorer.h"
#include "support/lock.h"

#include <cassert>
#include <cstdio>
#include <cstring>
#include <sysexits.h>

// NOLINTNEXTLINE(readability-redundant-declaration): this one makes it weak.
extern "C" [[gnu::weak]] void
__ckpt_restart_observe(const ckpt::restart::Event *event);

namespace ckpt::restart {

void Store::notify(Event::Kind kind, int64_t version,
                   const int64_t *versionAddress) const {
  if (!__ckpt_restart_observe)
    return;
  Vector<ObservedVariable> all;
  for (const Protected &variable : variables)
    all.push({variable.name.c_str(), variable.type, variable.count,
              variable.shape.data(), variable.shape.size(),
              variable.memory.data, variable.memory.isOnDevice()});
  Event event = {kind,
                 static_cast<const ckpt_store *>(this),
                 version,
                 all.data(),
                 all.size(),
                 versionAddress,
                 group.size() > 1};
  __ckpt_restart_observe(&event);
}

/// Maps \p directory to a child of CKPT_DIRECTORY_PREFIX, if that is set.
/// Slashes are replaced, so that neither an absolute path nor `..` can lead
/// outside it.
String Store::relocate(const char *directory) const {
  if (options.directoryPrefix.empty())
    return directory;
  Vector<char> name;
  name.append(directory, std::strlen(directory) + 1);
  std::replace(name.begin(), name.end(), '/', '%');
  return format("%s/store-%s", options.directoryPrefix.c_str(), name.data());
}

static Status checkNamed(const char *directory) {
  if (!directory || !*directory)
    return error(CKPT_ERROR_USAGE, "the directory has no name");
  return {};
}

/// The environment is the same for all stores of a program. If two of them took
/// turns in one flush directory, one would restore the other's versions.
static Status claimFlushDirectory(const String &flush, const char *store) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static Hash lastFlush, lastStore;
  auto hash = [](const char *path) {
    String whole = absolutePath(path);
    return hashOf(whole.c_str(), whole.view().size());
  };
  rt::Lock guard(mutex);
  if (hash(flush.c_str()) == lastFlush && hash(store) != lastStore)
    return error(CKPT_ERROR_USAGE,
                 "CKPT_FLUSH_DIRECTORY already serves another store; give each "
                 "its own with ckpt_set_flush_directory");
  lastFlush = hash(flush.c_str());
  lastStore = hash(store);
  return {};
}

Status Store::open(const char *directory) {
  CKPT_TRY(group.agree([&]() -> Status {
    CKPT_TRY(checkNamed(directory));
    CKPT_TRY(options.readEnvironment());
    if (!options.flushDirectory.empty() && group.rank() == 0)
      CKPT_TRY(claimFlushDirectory(options.flushDirectory, directory));
    return schedule.listenFor(options.stopSignal);
  }()));
  if (__ckpt_restart_observe) {
    options.mask = {};
    // A trace learns from saves, and its slowness makes the clock meaningless.
    options.every = std::max<int64_t>(options.every, 1);
  }
  CKPT_TRY(history.open(relocate(directory).c_str()));
  bool flushes = !options.flushDirectory.empty();
  CKPT_TRY(group.spread(flushes));
  return flushes ? setFlushDirectory(options.flushDirectory.c_str()) : Status();
}

Status Store::setOption(ckpt_option option, int64_t value) {
  Options changed = options;
  CKPT_TRY(changed.set(option, value));
  CKPT_TRY(schedule.listenFor(changed.stopSignal));
  options = std::move(changed);
  return {};
}

Status Store::setFlushDirectory(const char *directory) {
  CKPT_TRY(group.agree(checkNamed(directory)));
  CKPT_TRY(wait());
  queried = {};
  return history.openFlushDirectory(relocate(directory).c_str());
}

Status Store::close() {
  if (isInherited())
    return {};
  Status status = wait();
  notify(Event::Close);
  group.release();
  return status;
}

Status Store::protect(const char *name, void *data, size_t count,
                      ckpt_type type) {
  if (!*name || std::strlen(name) > MaxNameSize)
    return error(CKPT_ERROR_USAGE, "a name must have from 1 to %zu bytes",
                 MaxNameSize);
  if (unsigned(type) > CKPT_DOUBLE)
    return error(CKPT_ERROR_USAGE, "'%s' has the unknown type %d", name, type);
  if (count > MaxBytes / sizeOf(type))
    return error(CKPT_ERROR_USAGE, "'%s' cannot have %zu elements", name,
                 count);
  if (!data && count > 0)
    return error(CKPT_ERROR_USAGE, "'%s' has a null address", name);

  Protected *variable = findByName(variables, name);
  if (!variable) {
    variable = &variables.push({});
    variable->name = name;
    for (; variable != variables.begin() && variable[-1].name.view() > name;
         --variable)
      std::swap(variable[-1], variable[0]);
  }
  // A variable that only moves keeps its shape and its initial values.
  if (variable->count != count || variable->type != type) {
    variable->shape.clear();
    variable->initial = Buffer();
    variable->padding = Padding();
    variable->isInitial = saves == 0;
  }
  variable->count = count;
  variable->type = type;
  variable->memory = Memory::at(data);
  notify(Event::Protect);
  return {};
}

Status Store::find(const char *name, Protected *&variable) {
  variable = findByName(variables, name);
  if (!variable)
    return error(CKPT_ERROR_USAGE, "'%s' is not protected", name);
  return {};
}

Status Store::unprotect(const char *name) {
  if (!findByName(variables, name) && outputs.remove(name))
    return {};
  Protected *variable;
  CKPT_TRY(find(name, variable));
  variables.eraseIf([&](const Protected &other) { return &other == variable; });
  notify(Event::Protect);
  return {};
}

Status Store::setShape(const char *name, size_t dimensions,
                       const size_t *extents) {
  Protected *variable;
  CKPT_TRY(find(name, variable));
  if (dimensions > CKPT_MAX_DIMENSIONS || (dimensions > 0 && !extents))
    return error(CKPT_ERROR_USAGE, "'%s' needs a list of at most %d extents",
                 name, CKPT_MAX_DIMENSIONS);
  Vector<uint64_t> shape;
  for (size_t index = 0; index < dimensions; ++index)
    shape.push(extents[index]);
  if (!isShapeOf(shape, variable->count))
    return error(CKPT_ERROR_USAGE,
                 "the extents of '%s' do not multiply to its count, %" PRIu64,
                 name, variable->count);
  variable->shape = std::move(shape);
  notify(Event::Protect);
  return {};
}

Status Store::checkSameVersion(int64_t version) const {
  Group::Range versions;
  CKPT_TRY(group.rangeOf(version, versions));
  if (versions.least != versions.most)
    return error(CKPT_ERROR_USAGE,
                 "the ranks give different versions, from %" PRId64
                 " to %" PRId64,
                 versions.least, versions.most);
  return {};
}

Status Store::startDraft(int64_t version, bool &stops) {
  assert(!background.isPending && "the last save still owns the draft");
  // Ranks may share an output, so all flush it before any measures it.
  outputs.flushStreams();
  CKPT_TRY(checkSameVersion(version));
  // What any rank asks for here, all must do.
  int64_t negated[] = {-nanosecondsOn(CLOCK_REALTIME), -options.partner,
                       -int64_t(saves + 1 == options.stopAfter)};
  CKPT_TRY(group.minimum(negated, 3));
  draft = {};
  draft.options = options;
  draft.options.partner = negated[1] && group.size() > 1;
  stops = negated[2];
  if (negated[1] && group.size() == 1 && saves == 0)
    warn("a single process has no partner to hold its copies");

  int64_t generation = 0;
  CKPT_TRY(history.takeGeneration(draft.options.partner, generation));
  Manifest &manifest = draft.manifest;
  manifest.files.push({generation, version});
  manifest.rank = group.rank();
  manifest.ranks = group.size();
  manifest.time = -negated[0];
  return {};
}

Status Store::selectElements() {
  if (__ckpt_restart_observe)
    draft.options.skipUnchanged = false;
  if (draft.options.skipUnchanged && !hasTriedRestore && saves == 0)
    warn("saving unchanged elements too: the initial values are taken by "
         "ckpt_restore, which has not been called");
  CKPT_TRY(synchronize(variables));
  for (Protected &variable : variables) {
    variable.isInitial = false;
    draft.memories.push(variable.memory);
  }
  CKPT_TRY(outputs.record(draft.manifest));
  return selector.select(variables, draft.options, draft.manifest);
}

Status Store::copyElements() {
  CKPT_TRY(background.copy.reserve(draft.manifest.storedBytes()));
  char *out = background.copy.data();
  for (size_t index = 0; index < draft.memories.size(); ++index) {
    const StoredVariable &variable = draft.manifest.variables[index];
    Memory from = std::exchange(draft.memories[index], {out});
    CKPT_TRY(Cursor(from, variable.stored, variable.type)
                 .read(out, variable.storedBytes()));
    out += variable.storedBytes();
  }
  draft.isPacked = true;
  return {};
}

void Store::writeInBackground() {
  double start = steadySeconds();
  background.status = history.write(draft);
  // Only the program's own thread may talk to other ranks, so in a group the
  // commit is left to finishSave().
  if (group.isLone())
    background.status = history.commit(draft, background.status);
  background.seconds = steadySeconds() - start;
}

Status Store::save(int64_t version, bool inBackground) {
  double start = steadySeconds();
  bool stops = false;
  CKPT_TRY(finishSave());
  CKPT_TRY(startDraft(version, stops));
  queried = {};
  options.restoreVersion.reset();
  if (inBackground && !group.allowsThreads()) {
    inBackground = false;
    if (!std::exchange(hasWarnedOfThreads, true) && group.rank() == 0)
      warn("saves are not asynchronous, as the store may start no thread; ask "
           "MPI_Init_thread for MPI_THREAD_FUNNELED");
  }
  Status status = selectElements();
  if (inBackground) {
    CKPT_TRY(group.agree(status.ok() ? copyElements() : status));
    background.isPending = true;
    background.version = version;
    background.thread.start<&Store::writeInBackground>(*this);
  } else {
    CKPT_TRY(
        history.commit(draft, status.ok() ? history.write(draft) : status));
  }
  if (stops)
    CKPT_TRY(wait());
  ++saves;
  notify(Event::Save, version);
  schedule.noteSave(steadySeconds() - start);
  if (stops) {
    std::fflush(nullptr);
    // mpirun kills the other ranks as soon as one exits.
    (void)group.agree({});
    _exit(EX_TEMPFAIL);
  }
  return {};
}

/// Waits until the last save is a version, though it may not yet be flushed.
Status Store::finishSave() {
  history.waitForSeparation();
  if (!std::exchange(background.isPending, false))
    return {};
  background.thread.join();
  double start = steadySeconds();
  Status status = background.status;
  // The file stays pending if the ranks cannot commit it, as the next open may.
  if (!group.isLone())
    status = group.isBroken() ? group.agree({}) : history.commit(draft, status);
  schedule.noteBackgroundSave(background.seconds + steadySeconds() - start);
  if (status.ok())
    return {};
  return error(status.code,
               "the asynchronous save of version %" PRId64 " failed: %s",
               background.version, status.message.c_str());
}

Status Store::wait() {
  Status saved = finishSave();
  Status flushed = history.flushes().advance(Flusher::Until::Finished);
  return saved.ok() ? flushed : saved;
}

Status Store::due(int &advice) {
  // This is the one call between saves, so it also moves on what the threads
  // have finished: a version gets its copies only once it is committed.
  if (background.isPending) {
    bool isBusy = background.thread.isBusy();
    CKPT_TRY(group.spread(isBusy));
    if (!isBusy)
      CKPT_TRY(finishSave());
  }
  if (!background.isPending) {
    CKPT_TRY(history.flushes().advance(Flusher::Until::Started));
    schedule.noteFlush(history.flushes().longestTime());
  }
  int64_t strongest = schedule.advise(options);
  CKPT_TRY(group.raiseToMaximum(strongest));
  advice = strongest;
  return {};
}

void Store::finishAtExit() {
  if (isInherited())
    return;
  Status status;
  if (group.isLone()) {
    status = wait();
  } else {
    // The next open commits the file, if every rank has finished its own.
    background.thread.join();
    history.waitForSeparation();
    history.flushes().join();
    if (background.isPending)
      status = background.status;
  }
  if (!status.ok())
    warn("%s", status.message.c_str());
}

Status Store::rememberInitialValues() {
  CKPT_TRY(synchronize(variables));
  for (Protected &variable : variables) {
    if (!variable.isInitial)
      continue;
    Buffer values;
    if (options.skipUnchanged) {
      CKPT_TRY(values.reserve(variable.bytes()));
      CKPT_TRY(variable.memory.read(0, values.data(), variable.bytes()));
    }
    variable.initial = std::move(values);
  }
  return selector.rememberPadding(variables, options);
}

/// Falls back on CKPT_RESTORE_VERSION, and checks that all ranks choose alike.
Status Store::agreeOnChoice(std::optional<int64_t> &chosen) const {
  if (!chosen)
    chosen = options.restoreVersion;
  Group::Range isChosen;
  CKPT_TRY(group.rangeOf(chosen.has_value(), isChosen));
  if (isChosen.least != isChosen.most)
    return error(CKPT_ERROR_USAGE,
                 "only some of the ranks have CKPT_RESTORE_VERSION");
  return chosen ? checkSameVersion(*chosen) : Status();
}

Status Store::restore(std::optional<int64_t> chosen, int64_t *version) {
  CKPT_TRY(wait());
  CKPT_TRY(agreeOnChoice(chosen));
  hasTriedRestore = true;
  queried = {};
  outputs.flushStreams();
  CKPT_TRY(group.agree(rememberInitialValues()));
  Restorer restorer(history, group, outputs);
  Status status = restorer.choose(chosen, true);
  skippedVersions = restorer.skipped;
  if (status.ok())
    status = group.agree(restorer.check(variables, options));
  if (status.ok())
    status = group.agree(outputs.cutBack(restorer.reader.manifest));
  if (status.code >= 0)
    for (Protected &variable : variables)
      variable.isInitial = false;
  if (status.code == CKPT_NONE)
    notify(Event::FreshStart, 0, version);
  CKPT_TRY(status);

  restorer.apply(variables, options);
  options.restoreVersion.reset();
  const VersionId id = restorer.reader.manifest.id();
  const int64_t number = id.number;
  if (restorer.skipped && group.rank() == 0)
    warn("fell back to version %" PRId64 ": %s", number,
         restorer.damage.c_str());
  history.noteIntact(
      {std::move(restorer.reader.manifest), std::move(restorer.reader.stamps)});
  // Until the next save, this version must itself outlast the loss of a node.
  bool hasPartner = options.partner && group.size() > 1;
  status = group.spread(hasPartner);
  if (status.ok() && hasPartner)
    status = history.copyToPartner(id);
  if (!status.ok() && group.rank() == 0)
    warn("version %" PRId64 " has no copy: %s", number, status.message.c_str());
  if (version)
    *version = number;
  notify(Event::Restore, number, version);
  schedule.noteRestore();
  return {};
}

Status Store::listVersions(int64_t *numbers, size_t capacity, int &count) {
  CKPT_TRY(group.agree(numbers || capacity == 0
                           ? Status()
                           : error(CKPT_ERROR_USAGE, "the array is null")));
  CKPT_TRY(wait());
  Vector<VersionId> versions;
  CKPT_TRY(history.list(versions));
  Vector<int64_t> distinct;
  for (VersionId id : versions)
    if (!distinct.contains(id.number))
      distinct.push(id.number);
  std::copy_n(distinct.begin(), std::min(capacity, distinct.size()), numbers);
  count = distinct.size();
  return {};
}

Status Store::reject(int64_t version) {
  CKPT_TRY(wait());
  CKPT_TRY(checkSameVersion(version));
  queried = {};
  if (options.restoreVersion == version)
    options.restoreVersion.reset();
  return history.reject(version);
}

Status Store::query(std::optional<int64_t> chosen, const char *name,
                    size_t *count, ckpt_type *type) {
  CKPT_TRY(wait());
  CKPT_TRY(agreeOnChoice(chosen));
  if (queried.files.empty() || queriedChoice != chosen) {
    Restorer restorer(history, group, outputs);
    CKPT_TRY(restorer.choose(chosen, false));
    queried = std::move(restorer.reader.manifest);
    queriedChoice = chosen;
  }
  const Variable *variable = findByName(queried.variables, name);
  CKPT_TRY(group.agree(
      variable ? Status()
               : error(CKPT_ERROR_MISMATCH,
                       "'%s' is missing from version %" PRId64 " of '%s'", name,
                       queried.id().number, history.directory().path())));
  if (count)
    *count = variable->count;
  if (type)
    *type = variable->type;
  return {};
}

} // namespace ckpt::restart
