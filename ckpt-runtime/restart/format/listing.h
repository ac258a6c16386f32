// The names of the files in a store's directory.
#ifndef CKPT_RUNTIME_RESTART_FORMAT_LISTING_H
#define CKPT_RUNTIME_RESTART_FORMAT_LISTING_H

#include "restart/base/file.h"

namespace ckpt::restart {

struct VersionId {
  /// Counts a directory's saves from 1, and so says which version is newest.
  int64_t generation = 0;
  /// The number that the program gave to ckpt_save.
  int64_t number = 0;

  bool operator==(VersionId other) const {
    return generation == other.generation && number == other.number;
  }
};

constexpr int64_t MaxGeneration = INT64_MAX / 2;

/// A file moves down this list by being renamed.
enum class State {
  Pending,   ///< Being written, or waiting for the other ranks.
  Committed, ///< A version.
  Retired,   ///< No longer a version, but newer ones use its blocks.
  Rejected,  ///< Set aside by ckpt_reject, until the user removes it.
};

String fileName(VersionId id, State state);
/// A rank's own directory, which is called its home.
String rankDirectory(const char *directory, int rank);
/// The directory in which a partner keeps copies of the versions of \p rank.
String copyDirectory(const char *directory, int rank);

struct Entry {
  VersionId id;
  State state;
};

/// The store's files in one directory. Files with other names are not the
/// store's, and are left alone.
struct Listing {
  Vector<Entry> entries; ///< Newest first.
  /// The ranks that have their home here, and those that have a copy, in order.
  Vector<int> ranks, copies;

  Status read(const File &directory);
  /// Adds the entries of another directory.
  Status add(const File &directory);

  bool has(VersionId id, State state) const {
    return entries.findIf([&](const Entry &entry) {
      return entry.id == id && entry.state == state;
    });
  }
  bool has(State state) const {
    return entries.findIf(
        [&](const Entry &entry) { return entry.state == state; });
  }
  /// Returns the greatest generation of a file in any state, or 0.
  int64_t lastGeneration() const {
    return entries.empty() ? 0 : entries[0].id.generation;
  }

  /// Returns the newest committed version before \p generation, or null.
  const Entry *newestBefore(int64_t generation = INT64_MAX) const {
    return entries.findIf([&](const Entry &entry) {
      return entry.state == State::Committed &&
             entry.id.generation < generation;
    });
  }
};

/// Opens a file that holds blocks, whether it is committed or retired.
Status openBlocks(const File &directory, VersionId id, File &file);

} // namespace ckpt::restart

#endif
