#include "restart/copies/partners.h"

#include "restart/copies/homecoming.h"
#include "restart/format/reader.h"

namespace ckpt::restart {

void packIntact(const File &directory, SaveId save, Parcel &parcel) {
  Listing listing;
  if (!listing.read(directory).ok())
    return;
  const Entry *entry = listing.newestBefore(save.generation + 1);
  Reader reader;
  if (entry && entry->id.generation == save.generation &&
      reader.open(directory, entry->id).ok() &&
      (save.time == 0 || reader.manifest.time == save.time) &&
      reader.verify().ok() && !parcel.packVersion(directory, entry->id).ok())
    parcel = {};
}

template <class Visit> Status Partners::forEachCopy(Visit visit) const {
  Places::Charges charges;
  CKPT_TRY(places.listCharges(charges));
  for (int owner : charges.copies) {
    File copy;
    Status status = copy.open(copyDirectory(places.path(), owner).c_str(),
                              O_RDONLY | O_DIRECTORY);
    if (status.code != CKPT_NONE && owner < group.size())
      CKPT_TRY(status.ok() ? visit(owner, copy) : status);
  }
  return {};
}

Status Partners::prepare(int64_t &generation) {
  if (!holders.empty())
    return {};
  if (!group.canExchange())
    return error(CKPT_ERROR_USAGE,
                 "partners need ckpt_open_mpi or ckpt_open_network");
  Vector<int64_t> chosen;
  CKPT_TRY(places.survey());
  CKPT_TRY(places.choosePartners(chosen));
  rounds = planRounds(chosen, group.rank());
  held.clear();
  CKPT_TRY(group.agree([&]() -> Status {
    for (const Round &round : rounds) {
      if (round.owner == NoRank)
        break;
      Directory &copy = *held.push(makeOwned<Directory>(group));
      CKPT_TRY(copy.open(copyDirectory(places.path(), round.owner).c_str()));
      CKPT_TRY(copy.passGenerations(generation));
    }
    return {};
  }()));
  holders = std::move(chosen);
  return {};
}

Status Partners::send(const File &home, VersionId id) {
  assert(!holders.empty() && "prepare() must come first");
  Parcel own;
  Status status = own.packVersion(home, id);
  if (!status.ok())
    own = {};
  const Parcel nothing;
  for (size_t index = 0; index < rounds.size(); ++index) {
    auto [holder, owner] = rounds[index];
    Status copied = exchangeParcels(
        group, holder, holder == NoRank ? nothing : own, owner,
        owner == NoRank ? home : held[index]->file(), Wanted::Missing);
    if (status.ok())
      status = copied;
  }
  return group.agree(status);
}

Status Partners::fetch(SaveId save, const File &home, bool &isLacking) {
  if (!group.canExchange())
    return {};
  CKPT_TRY(places.survey());
  bool hasCopies = false;
  CKPT_TRY(group.agree(forEachCopy([&](int, const File &) {
    hasCopies = true;
    return Status();
  })));
  CKPT_TRY(group.spread(hasCopies));
  if (!hasCopies)
    return {};

  Vector<int64_t> lacking = group.blankTable(), senders = group.blankTable();
  if (isLacking)
    lacking[group.rank()] = true;
  CKPT_TRY(group.minimum(lacking));
  Vector<std::pair<int, Parcel>> parcels;
  CKPT_TRY(group.agree(forEachCopy([&](int owner, const File &copy) {
    Parcel parcel;
    if (lacking[owner] != Group::Blank)
      packIntact(copy, save, parcel);
    if (!parcel.items.empty()) {
      senders[owner] = group.rank();
      parcels.push({owner, std::move(parcel)});
    }
    return Status();
  })));
  CKPT_TRY(group.minimum(senders));

  Status status;
  const Parcel nothing;
  for (const Round &round : planRounds(senders, group.rank())) {
    auto *found = parcels.findIf(
        [&](const auto &parcel) { return parcel.first == round.owner; });
    Status copied =
        exchangeParcels(group, round.owner, found ? found->second : nothing,
                        round.holder, home, Wanted::All);
    if (status.ok())
      status = copied;
  }
  isLacking = isLacking && senders[group.rank()] == Group::Blank;
  return group.agree(status);
}

Status Partners::retire(int64_t number) {
  CKPT_TRY(places.survey());
  return group.agree(forEachCopy([&](int, const File &copy) -> Status {
    Listing listing;
    CKPT_TRY(listing.read(copy));
    for (const auto &[id, state] : listing.entries)
      if (state == State::Committed && id.number == number)
        CKPT_TRY(copy.rename(fileName(id, state).c_str(),
                             fileName(id, State::Retired).c_str()));
    return copy.syncEntries();
  }));
}

void Partners::withdraw(VersionId id) {
  for (const Owned<Directory> &copy : held)
    copy->withdraw(id);
}

void Partners::prune(int64_t keep) {
  for (const Owned<Directory> &copy : held)
    copy->pruneOrWarn(keep);
}

Status Partners::addTo(Listing &listing) const {
  if (!places.isSurveyed())
    return {};
  return forEachCopy([&](int, const File &copy) { return listing.add(copy); });
}

void Partners::eraseLeftovers(bool hasCopies) {
  Places::Charges charges;
  if (!places.isSurveyed() || !group.canExchange() ||
      !places.listCharges(charges).ok())
    return;
  for (int owner : charges.homes)
    if (owner < group.size())
      eraseStale(group, rankDirectory(places.path(), owner));
  for (int owner : charges.copies)
    if (hasCopies && owner < group.size() && !places.isHere(holders[owner]))
      eraseStale(group, copyDirectory(places.path(), owner));
}

} // namespace ckpt::restart
