#include "restart/copies/homecoming.h"

#include "restart/copies/parcel.h"

#include <unistd.h>

namespace ckpt::restart {
namespace {

/// The home that another rank has left in this place.
struct LeftHome {
  int owner;
  int64_t lastGeneration;
};

/// Lists the directory at \p path, which is taken to be empty if it is missing.
Status listIfThere(const String &path, Listing &listing) {
  File folder;
  Status status = folder.open(path.c_str(), O_RDONLY | O_DIRECTORY);
  listing = {};
  if (status.ok())
    return listing.read(folder);
  return status.code == CKPT_NONE ? Status() : status;
}

/// Lists the homes that are this rank's to send on. \p surplus says whether a
/// rank that this job does not have has left a version.
Status findLeftHomes(const Group &group, const Places &places,
                     Vector<LeftHome> &homes, Status &surplus,
                     int64_t &lastGeneration) {
  Places::Charges charges;
  CKPT_TRY(places.listCharges(charges));
  Listing listing;
  auto examine = [&](const String &path, int owner) -> Status {
    CKPT_TRY(listIfThere(path, listing));
    lastGeneration = std::max(lastGeneration, listing.lastGeneration());
    if (owner >= group.size() && listing.newestBefore())
      surplus = error(CKPT_ERROR_MISMATCH,
                      "'%s' holds a version, but this job has only %d ranks",
                      path.c_str(), group.size());
    return {};
  };
  for (int owner : charges.copies)
    CKPT_TRY(examine(copyDirectory(places.path(), owner), owner));
  for (int owner : charges.homes) {
    CKPT_TRY(examine(rankDirectory(places.path(), owner), owner));
    if (owner < group.size() && listing.lastGeneration() > 0)
      homes.push({owner, listing.lastGeneration()});
  }
  return {};
}

/// Names, for each rank, the one that sees the newest of its homes. The entry
/// is blank if that is the rank itself.
Status chooseSenders(const Group &group, int64_t ownGeneration,
                     const Vector<LeftHome> &homes, Vector<int64_t> &holders) {
  Vector<int64_t> negated = group.blankTable();
  negated[group.rank()] = -ownGeneration;
  for (auto [owner, generation] : homes)
    negated[owner] = -generation;
  CKPT_TRY(group.minimum(negated));

  holders = group.blankTable();
  if (negated[group.rank()] == -ownGeneration)
    holders[group.rank()] = NoRank;
  for (auto [owner, generation] : homes)
    if (negated[owner] == -generation)
      holders[owner] = group.rank();
  CKPT_TRY(group.minimum(holders));
  std::replace(holders.begin(), holders.end(), int64_t(NoRank), Group::Blank);
  return {};
}

Status moveHomes(const Group &group, const Places &places,
                 const Vector<int64_t> &holders, const Directory &home) {
  const Vector<Round> rounds = planRounds(holders, group.rank());
  Status status;
  for (auto [holder, owner] : rounds) {
    // The lock shows that no other job is at work there.
    Directory left(group);
    Parcel parcel;
    if (owner != NoRank && status.ok())
      status = left.open(rankDirectory(places.path(), owner).c_str());
    if (owner != NoRank && status.ok())
      status = parcel.packAll(left.file());
    if (!status.ok())
      parcel = {};
    Status moved =
        exchangeParcels(group, owner, parcel, holder, home.file(), Wanted::All);
    if (status.ok())
      status = moved;
  }
  CKPT_TRY(group.agree(status));
  // If the old homes stayed, a job that returned to them would look no further.
  for (auto [holder, owner] : rounds)
    if (owner != NoRank)
      eraseStale(group, rankDirectory(places.path(), owner));
  return {};
}

} // namespace

void eraseStale(const Group &group, const String &path) {
  if (access(path.c_str(), F_OK) != 0)
    return;
  Directory stale(group);
  Status status = stale.open(path.c_str());
  if (status.ok())
    status = stale.erase();
  if (!status.ok())
    warn("old files remain: %s", status.message.c_str());
}

Status openHome(const Group &group, Places &places, Directory &home,
                Homecoming &result) {
  const String path = rankDirectory(places.path(), group.rank());
  Listing own;
  CKPT_TRY(group.agree(listIfThere(path, own)));
  Group::Range generations;
  CKPT_TRY(group.rangeOf(own.lastGeneration(), generations));
  // Usually every rank finds the same save, and there is nothing to look for.
  if (generations.least > 0 && generations.least == generations.most)
    return group.agree(home.open(path.c_str()));

  CKPT_TRY(places.survey());
  Vector<LeftHome> homes;
  Status surplus;
  CKPT_TRY(group.agree(
      findLeftHomes(group, places, homes, surplus, result.lastGeneration)));
  CKPT_TRY(group.agree(home.open(path.c_str())));
  bool anyIsLeft = !homes.empty();
  CKPT_TRY(group.spread(anyIsLeft));
  if (!anyIsLeft) {
    // Any version that a rank does have will show the wrong number of ranks.
    if (generations.most == 0)
      result.stranded = group.agree(surplus);
    return {};
  }

  Vector<int64_t> holders;
  CKPT_TRY(chooseSenders(group, own.lastGeneration(), homes, holders));
  if (group.canExchange())
    return moveHomes(group, places, holders, home);
  if (int64_t holder = holders[group.rank()]; holder != Group::Blank)
    result.stranded = error(CKPT_ERROR_MISMATCH,
                            "its files are on the node of rank %" PRId64
                            ", and only ckpt_open_network can move them",
                            holder);
  result.stranded = group.agree(result.stranded);
  return {};
}

} // namespace ckpt::restart
