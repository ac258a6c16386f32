// Copies a store's files to another directory, in this process or through the
// network. A file gets its name only once it is whole and durable, and the
// oldest goes first, so a version never arrives before its blocks.
#ifndef CKPT_RUNTIME_RESTART_COPIES_PARCEL_H
#define CKPT_RUNTIME_RESTART_COPIES_PARCEL_H

#include "restart/format/encoding.h"
#include "restart/format/listing.h"
#include "restart/store/group.h"

namespace ckpt::restart {

/// The name of a file while it is being copied.
constexpr const char *IncomingName = "incoming";

/// Files to be copied, oldest first. They are open, so they may be pruned
/// meanwhile.
struct Parcel {
  struct Item {
    Entry entry;
    uint64_t size;
    /// This tells the file from any other of its name, as it has its checksum.
    Header header;
  };

  /// Takes a version, and the older files that it needs.
  Status packVersion(const File &directory, VersionId id);
  /// Takes all of the store's files.
  Status packAll(const File &directory);

  Vector<Item> items;
  Vector<File> files;
};

/// Which files of a parcel are written.
enum class Wanted {
  Missing,
  All, ///< Those that the destination already has may be damaged.
};

Status copyFile(const File &file, const File &destination, Entry entry);
Status copyParcel(const Parcel &parcel, const File &destination, Wanted wanted);

/// Sends \p parcel to the rank \p to, while it receives another from the rank
/// \p from. Either may be NoRank. The status is only this rank's, but no error
/// leaves another rank waiting.
Status exchangeParcels(const Group &group, int to, const Parcel &parcel,
                       int from, const File &destination, Wanted wanted);

/// One round of transfers between owners and the ranks that hold their files.
/// In a round, each rank deals with at most one of either.
struct Round {
  int holder = NoRank; ///< The rank that holds this one's files.
  int owner = NoRank;  ///< The rank whose files this one holds.
};

/// Returns the rounds of \p rank, given each rank's holder or Group::Blank.
Vector<Round> planRounds(const Vector<int64_t> &holders, int rank);

} // namespace ckpt::restart

#endif
