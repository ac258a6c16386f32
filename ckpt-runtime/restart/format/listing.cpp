#include "restart/format/listing.h"

#include <cstring>

namespace ckpt::restart {

String fileName(VersionId id, State state) {
  constexpr const char *Suffixes[] = {"tmp", "ckpt", "blocks", "rejected"};
  return format("%06" PRId64 "_v%" PRId64 ".%s", id.generation, id.number,
                Suffixes[int(state)]);
}

String rankDirectory(const char *directory, int rank) {
  return format("%s/rank-%d", directory, rank);
}

String copyDirectory(const char *directory, int rank) {
  return format("%s/copy-%d", directory, rank);
}

/// Adds the rank in \p name to \p ranks, if the name is \p kind and a rank.
static void parseRank(const String &name, const char *kind,
                      Vector<int> &ranks) {
  size_t length = std::strlen(kind);
  if (std::strncmp(name.c_str(), kind, length) != 0)
    return;
  int rank = int(std::strtol(name.c_str() + length, nullptr, 10));
  if (rank >= 0 && format("%s%d", kind, rank).view() == name.view())
    ranks.push(rank);
}

Status Listing::read(const File &directory) {
  *this = {};
  return add(directory);
}

Status Listing::add(const File &directory) {
  Vector<String> names;
  CKPT_TRY(directory.list(names));
  // A name counts only if printing what was parsed gives it back.
  for (const String &name : names) {
    parseRank(name, "rank-", ranks);
    parseRank(name, "copy-", copies);
    char *rest;
    VersionId id;
    id.generation = std::strtoll(name.c_str(), &rest, 10);
    if (id.generation < 1 || id.generation > MaxGeneration ||
        std::strncmp(rest, "_v", 2) != 0)
      continue;
    id.number = std::strtoll(rest + 2, nullptr, 10);
    for (State state :
         {State::Pending, State::Committed, State::Retired, State::Rejected})
      if (fileName(id, state).view() == name.view())
        entries.push({id, state});
  }
  std::sort(entries.begin(), entries.end(), [](Entry left, Entry right) {
    return left.id.generation > right.id.generation;
  });
  std::sort(ranks.begin(), ranks.end());
  std::sort(copies.begin(), copies.end());
  return {};
}

Status openBlocks(const File &directory, VersionId id, File &file) {
  // A writer renames from committed to retired, so trying them in that order
  // finds the file even if it is renamed between the two attempts.
  Status status;
  for (State state : {State::Committed, State::Retired}) {
    status = file.open(directory, fileName(id, state).c_str(), O_RDONLY);
    if (status.code != CKPT_NONE)
      return status;
  }
  return error(CKPT_ERROR_DAMAGED, "'%s' is missing", file.path());
}

} // namespace ckpt::restart
