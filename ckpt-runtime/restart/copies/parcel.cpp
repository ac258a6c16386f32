#include "restart/copies/parcel.h"

#include "restart/format/manifest.h"

#include <cstring>

namespace ckpt::restart {
namespace {

constexpr uint64_t PieceSize = 1 << 20;

Status addItem(Parcel &parcel, File file, Entry entry) {
  Stamp stamp;
  Parcel::Item item = {entry, 0, {}};
  CKPT_TRY(file.stamp(stamp));
  item.size = stamp.size;
  CKPT_TRY(file.read(0, &item.header, std::min(item.size, sizeof(Header))));
  parcel.items.push(item);
  parcel.files.push(std::move(file));
  return {};
}

/// Writes one file, a piece at a time, and removes it unless it is finished.
class Arrival {
public:
  explicit Arrival(const File &destination) : destination(destination) {}
  Arrival(const Arrival &) = delete;
  ~Arrival() {
    if (isUnfinished)
      (void)destination.remove(IncomingName);
  }

  Status write(uint64_t offset, const char *data, size_t size) {
    if (!std::exchange(isUnfinished, true))
      CKPT_TRY(
          file.open(destination, IncomingName, O_WRONLY | O_CREAT | O_TRUNC));
    CKPT_TRY(file.write(offset, data, size));
    // This hint lets the disk work while the next pieces come.
    sync_file_range(file.descriptor(), offset, size, SYNC_FILE_RANGE_WRITE);
    return {};
  }

  Status finish(Entry entry) {
    CKPT_TRY(file.sync());
    CKPT_TRY(file.close());
    CKPT_TRY(destination.rename(IncomingName,
                                fileName(entry.id, entry.state).c_str()));
    isUnfinished = false;
    return destination.syncEntries();
  }

private:
  const File &destination;
  File file;
  bool isUnfinished = false;
};

bool hasFile(const File &directory, const Parcel::Item &item) {
  File file;
  Stamp stamp;
  Header header;
  return file.open(directory, fileName(item.entry.id, item.entry.state).c_str(),
                   O_RDONLY)
             .ok() &&
         file.stamp(stamp).ok() && stamp.size == item.size &&
         file.read(0, &header, sizeof header).ok() &&
         header.headerHash == item.header.headerHash;
}

/// Sets a flag for each item that must be written, and gives each the name that
/// it is to have in \p destination.
Status chooseItems(Vector<Parcel::Item> &items, const File &destination,
                   Wanted wanted, Vector<char> &isChosen) {
  isChosen.resize(items.size());
  if (items.empty())
    return {};
  Listing listing;
  CKPT_TRY(listing.read(destination));
  for (const Parcel::Item &item : items)
    for (const auto &[id, state] : listing.entries)
      // Another job used this generation, before its directory was cut off.
      if (item.entry.state == State::Committed && state == State::Committed &&
          id.generation == item.entry.id.generation && !(id == item.entry.id))
        CKPT_TRY(destination.remove(fileName(id, state).c_str()));
  for (size_t index = 0; index < items.size(); ++index) {
    Entry &entry = items[index].entry;
    if (entry.state == State::Retired &&
        listing.has(entry.id, State::Committed))
      entry.state = State::Committed;
    isChosen[index] =
        wanted == Wanted::All || !hasFile(destination, items[index]);
  }
  return {};
}

/// Goes through the chosen items, a piece at a time. An empty file has one.
class Pieces {
public:
  Pieces(const Vector<Parcel::Item> &items, const Vector<char> &isChosen)
      : items(items), isChosen(isChosen) {
    skipUnchosen();
  }

  bool isDone() const { return index == items.size(); }
  size_t size() const {
    return isDone() ? 0 : std::min(PieceSize, items[index].size - offset);
  }
  bool endsFile() const { return offset + size() == items[index].size; }

  void advance() {
    if (isDone())
      return;
    if (!endsFile()) {
      offset += PieceSize;
      return;
    }
    offset = 0;
    ++index;
    skipUnchosen();
  }

  size_t index = 0;
  uint64_t offset = 0;

private:
  void skipUnchosen() {
    while (!isDone() && !isChosen[index])
      ++index;
  }

  const Vector<Parcel::Item> &items;
  const Vector<char> &isChosen;
};

} // namespace

Status Parcel::packVersion(const File &directory, VersionId id) {
  File own;
  Manifest manifest;
  CKPT_TRY(openBlocks(directory, id, own));
  CKPT_TRY(manifest.read(own, id));
  for (size_t index = 1; index < manifest.files.size(); ++index) {
    File source;
    CKPT_TRY(openBlocks(directory, manifest.files[index], source));
    CKPT_TRY(addItem(*this, std::move(source),
                     {manifest.files[index], State::Retired}));
  }
  return addItem(*this, std::move(own), {id, State::Committed});
}

Status Parcel::packAll(const File &directory) {
  Listing listing;
  CKPT_TRY(listing.read(directory));
  std::reverse(listing.entries.begin(), listing.entries.end());
  for (const Entry &entry : listing.entries) {
    File file;
    Status status =
        file.open(directory, fileName(entry.id, entry.state).c_str(), O_RDONLY);
    if (!status.ok())
      return {CKPT_ERROR_SYSTEM, status.message};
    CKPT_TRY(addItem(*this, std::move(file), entry));
  }
  return {};
}

Status copyFile(const File &file, const File &destination, Entry entry) {
  Stamp stamp;
  CKPT_TRY(file.stamp(stamp));
  Vector<char> piece;
  piece.resize(std::min(PieceSize, stamp.size));
  Arrival arrival(destination);
  uint64_t offset = 0;
  do {
    size_t size = std::min(PieceSize, stamp.size - offset);
    CKPT_TRY(file.read(offset, piece.data(), size));
    CKPT_TRY(arrival.write(offset, piece.data(), size));
    offset += size;
  } while (offset < stamp.size);
  return arrival.finish(entry);
}

Status copyParcel(const Parcel &parcel, const File &destination,
                  Wanted wanted) {
  Vector<Parcel::Item> items = parcel.items;
  Vector<char> isChosen;
  CKPT_TRY(chooseItems(items, destination, wanted, isChosen));
  for (size_t index = 0; index < items.size(); ++index)
    if (isChosen[index])
      CKPT_TRY(copyFile(parcel.files[index], destination, items[index].entry));
  return {};
}

Status exchangeParcels(const Group &group, int to, const Parcel &parcel,
                       int from, const File &destination, Wanted wanted) {
  assert((to != NoRank || parcel.items.empty()) && "a parcel needs a receiver");
  // The sender offers its items, and the receiver answers which it wants.
  const uint64_t offered = parcel.items.size();
  uint64_t coming = 0;
  CKPT_TRY(group.exchange(to, &offered, sizeof offered, from, &coming,
                          sizeof coming));
  Vector<Parcel::Item> items;
  items.resize(coming);
  CKPT_TRY(group.exchange(to, parcel.items.data(),
                          offered * sizeof(Parcel::Item), from, items.data(),
                          coming * sizeof(Parcel::Item)));
  Vector<char> isTaken, isGiven;
  Status received = chooseItems(items, destination, wanted, isTaken);
  isGiven.resize(offered);
  CKPT_TRY(group.exchange(from, isTaken.data(), coming, to, isGiven.data(),
                          offered));

  // Each piece ends in a byte that says whether the sender could read it.
  Status sent;
  bool isSenderWell = true;
  Vector<char> out, in;
  Arrival arrival(destination);
  for (Pieces giving(parcel.items, isGiven), taking(items, isTaken);
       !giving.isDone() || !taking.isDone();
       giving.advance(), taking.advance()) {
    out.resize(giving.size() + 1);
    in.resize(taking.size() + 1);
    if (!giving.isDone() && sent.ok())
      sent = parcel.files[giving.index].read(giving.offset, out.data(),
                                             giving.size());
    out.back() = sent.ok();
    CKPT_TRY(group.exchange(giving.isDone() ? NoRank : to, out.data(),
                            out.size(), taking.isDone() ? NoRank : from,
                            in.data(), in.size()));
    if (taking.isDone())
      continue;
    isSenderWell = isSenderWell && in.back();
    if (isSenderWell && received.ok())
      received = arrival.write(taking.offset, in.data(), taking.size());
    if (isSenderWell && received.ok() && taking.endsFile())
      received = arrival.finish(items[taking.index].entry);
  }
  return sent.ok() ? received : sent;
}

// Both ends of a transfer put it in the same round, and every rank goes through
// its rounds in order, so no ranks can wait for each other in a cycle.
Vector<Round> planRounds(const Vector<int64_t> &holders, int rank) {
  Vector<Round> rounds;
  for (size_t owner = 0; owner < holders.size(); ++owner)
    if (holders[owner] == rank)
      rounds.push({NoRank, int(owner)});
  if (holders[rank] == Group::Blank)
    return rounds;
  size_t turn =
      std::count(holders.begin(), holders.begin() + rank, holders[rank]);
  while (rounds.size() <= turn)
    rounds.push({});
  rounds[turn].holder = holders[rank];
  return rounds;
}

} // namespace ckpt::restart
