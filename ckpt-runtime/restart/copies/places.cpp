#include "restart/copies/places.h"

#include "restart/base/clock.h"
#include "restart/base/hash.h"
#include "restart/store/directory.h"

#include <cerrno>
#include <climits>
#include <numeric>
#include <unistd.h>

namespace ckpt::restart {

Vector<int64_t> pairAcross(const Vector<int64_t> &domains) {
  const size_t size = domains.size();
  Vector<int64_t> order, holders;
  order.resize(size);
  holders.resize(size);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int64_t left, int64_t right) {
    return std::pair(domains[left], left) < std::pair(domains[right], right);
  });
  size_t largest = 0, start = 0;
  for (size_t first = 0, end = 0; first < size; first = end) {
    while (end < size && domains[order[end]] == domains[order[first]])
      ++end;
    if (end - first > largest) {
      largest = end - first;
      start = first;
    }
  }
  std::rotate(order.begin(), order.begin() + start, order.end());

  // With the domains in a ring, a step as long as the largest leaves any of
  // them. If that one has most of the ranks, the others must hold several each.
  const size_t others = size - largest;
  for (size_t index = 0; index < size; ++index) {
    size_t partner = others == 0         ? (index + 1) % size
                     : largest <= others ? (index + largest) % size
                     : index < largest   ? largest + index % others
                                         : index - largest;
    holders[order[index]] = order[partner];
  }
  return holders;
}

Status Places::open(const char *directory) {
  return openDirectory(absolutePath(directory).c_str(), top);
}

/// Leaves \p leader alone if another rank has won.
Status Places::elect(const String &ballot, int64_t &leader) const {
  int made =
      TEMP_FAILURE_RETRY(openat(top.descriptor(), ballot.c_str(),
                                O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (made < 0) {
    // Nothing can move in a read-only store, so it counts as one place.
    if (errno == EACCES || errno == EROFS)
      leader = 0;
    else if (errno != EEXIST)
      return systemError("cannot make '%s/%s'", path(), ballot.c_str());
    return {};
  }
  close(made);
  leader = group.rank();
  File file;
  CKPT_TRY(file.open(top, ballot.c_str(), O_WRONLY));
  CKPT_TRY(file.write(0, &leader, sizeof leader));
  return file.close();
}

Status Places::survey() {
  if (isSurveyed())
    return {};
  int64_t nonce = nanosecondsOn(CLOCK_REALTIME), leader = NoRank;
  CKPT_TRY(group.raiseToMaximum(nonce));
  const String ballot = format("ballot-%" PRIx64, nonce);
  Status status = group.agree(elect(ballot, leader));
  if (status.ok() && leader == NoRank) {
    File file;
    status = file.open(top, ballot.c_str(), O_RDONLY);
    if (status.ok())
      status = file.read(0, &leader, sizeof leader);
    if (!status.ok())
      status.code = CKPT_ERROR_SYSTEM;
  }
  Status agreed = group.agree(status);
  if (leader == group.rank())
    (void)top.remove(ballot.c_str());
  CKPT_TRY(agreed);

  Group::Range leaders;
  CKPT_TRY(group.rangeOf(leader, leaders));
  if (leaders.least != leaders.most) {
    places = group.blankTable();
    places[group.rank()] = leader;
    CKPT_TRY(group.minimum(places));
  }
  ownPlace = leader;
  return {};
}

Status Places::listCharges(Charges &charges) const {
  assert(isSurveyed() && "the survey must come first");
  charges.copies.push(group.rank());
  // A shared directory has an entry for every rank, so only one rank lists it.
  if (places.empty() && ownPlace != group.rank())
    return {};
  Listing listing;
  CKPT_TRY(listing.read(top));
  CKPT_TRY(checkLayout(top, listing, group));

  size_t members = 1, position = 0;
  if (!places.empty()) {
    members = std::count(places.begin(), places.end(), ownPlace);
    position =
        std::count(places.begin(), places.begin() + group.rank(), ownPlace);
  }
  auto takeShare = [&](const Vector<int> &owners, Vector<int> &share) {
    for (int owner : owners)
      if (!isHere(owner) && owner % members == position)
        share.push(owner);
  };
  takeShare(listing.ranks, charges.homes);
  takeShare(listing.copies, charges.copies);
  return {};
}

Status Places::choosePartners(Vector<int64_t> &holders) const {
  char name[HOST_NAME_MAX + 1] = "";
  gethostname(name, sizeof name - 1);
  const auto host = int64_t(hashOf(name, sizeof name).low >> 2);
  Group::Range hosts;
  CKPT_TRY(group.rangeOf(host, hosts));
  Vector<int64_t> domains = group.blankTable();
  if (hosts.least != hosts.most) {
    domains[group.rank()] = host;
    CKPT_TRY(group.minimum(domains));
  } else if (!places.empty()) {
    domains = places;
  } else if (group.rank() == 0) {
    warn("all ranks are on one node, so the partners' copies in '%s' will not "
         "outlast it",
         path());
  }
  holders = pairAcross(domains);
  return {};
}

} // namespace ckpt::restart
