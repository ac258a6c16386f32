// A second copy of each rank's versions, which a rank on another node holds.
//
// A copy lies in the holder's place, under the name of its owner. So a later
// job finds it whichever of its ranks runs there.
#ifndef CKPT_RUNTIME_RESTART_COPIES_PARTNERS_H
#define CKPT_RUNTIME_RESTART_COPIES_PARTNERS_H

#include "restart/base/owned.h"
#include "restart/copies/parcel.h"
#include "restart/copies/places.h"
#include "restart/store/directory.h"

namespace ckpt::restart {

/// One save of one job.
struct SaveId {
  int64_t generation;
  /// The time in its manifests, or 0 if no rank has one to read.
  int64_t time;
};

/// Packs that save from \p directory if it is there and intact, and otherwise
/// leaves \p parcel empty.
void packIntact(const File &directory, SaveId save, Parcel &parcel);

class Partners {
public:
  Partners(const Group &group, Places &places) : group(group), places(places) {}

  // These are collective.

  /// Chooses the partners, once, and raises \p generation past their files.
  Status prepare(int64_t &generation);
  /// Returns once every rank's version is durable on its partner.
  Status send(const File &home, VersionId id);
  /// Sends each rank that \p isLacking its files of \p save, if they are intact
  /// in any copy, and then clears that flag.
  Status fetch(SaveId save, const File &home, bool &isLacking);
  /// Makes the copies of a version mere blocks. Its files are set aside at
  /// home.
  Status retire(int64_t number);

  // These involve no other rank.

  void withdraw(VersionId id);
  void prune(int64_t keep);
  /// Adds the copies that this rank looks after, if the places are surveyed.
  Status addTo(Listing &listing) const;
  /// Removes what earlier jobs left here. This job must have saved a version,
  /// which supersedes it. Copies stay unless that version \p hasCopies.
  void eraseLeftovers(bool hasCopies);

private:
  /// Calls `Status visit(int owner, const File &)` on each copy that this rank
  /// looks after.
  template <class Visit> Status forEachCopy(Visit visit) const;

  const Group &group;
  Places &places;
  /// Each rank's partner, or empty until they are chosen.
  Vector<int64_t> holders;
  Vector<Round> rounds;
  /// The copy of each round's owner. Rounds that have none come last.
  Vector<Owned<Directory>> held;
};

} // namespace ckpt::restart

#endif
