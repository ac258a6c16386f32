// Which ranks see the same directory, and which could be lost together.
//
// A *place* is one instance of the store's top directory: there is one on a
// shared file system, and one on each node if the disks are local. The ranks of
// a place find each other by racing to create one file there.
#ifndef CKPT_RUNTIME_RESTART_COPIES_PLACES_H
#define CKPT_RUNTIME_RESTART_COPIES_PLACES_H

#include "restart/format/listing.h"
#include "restart/store/group.h"

namespace ckpt::restart {

/// Gives each rank another to hold its copy, outside its own \p domains entry
/// if there is more than one, and spreads the copies as evenly as that allows.
Vector<int64_t> pairAcross(const Vector<int64_t> &domains);

class Places {
public:
  explicit Places(const Group &group) : group(group) {}

  /// Makes the top directory if it is missing.
  Status open(const char *directory);
  const char *path() const { return top.path(); }

  /// Finds each rank's place. It is collective, but only its first call counts.
  Status survey();
  bool isSurveyed() const { return ownPlace != NoRank; }

  // The rest need the survey.

  bool isHere(int64_t rank) const {
    return rank < group.size() && (places.empty() || places[rank] == ownPlace);
  }

  /// The directories here that this rank looks after, by their owners. The
  /// ranks of a place share out those whose owners are elsewhere.
  struct Charges {
    Vector<int> homes;
    /// These include the rank's own copy, whether or not that exists.
    Vector<int> copies;
  };
  Status listCharges(Charges &charges) const;

  /// Collectively gives each rank a partner on another host if there are
  /// several, and otherwise in another place.
  Status choosePartners(Vector<int64_t> &holders) const;

private:
  Status elect(const String &ballot, int64_t &leader) const;

  const Group &group;
  File top;
  /// A place is named by the rank that won its race.
  int64_t ownPlace = NoRank;
  /// Each rank's place, or empty if there is only one.
  Vector<int64_t> places;
};

} // namespace ckpt::restart

#endif
