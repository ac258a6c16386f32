#include "restart/store/group.h"

#include "restart/base/hash.h"

#include <cstdio>
#include <cstring>

namespace ckpt::restart {

Status Group::check(int result) const {
  if (result != 0)
    breakdown = error(CKPT_ERROR_SYSTEM,
                      "cannot reach the other ranks (error %d)", result);
  return breakdown;
}

Status Group::minimum(int64_t *values, int count) const {
  if (isLone() || isBroken())
    return breakdown;
  return check(network.group.minimum(network.group.context, values, count));
}

Status Group::exchange(int to, const void *out, size_t outSize, int from,
                       void *in, size_t inSize) const {
  if ((to == NoRank && from == NoRank) || isBroken())
    return breakdown;
  assert(canExchange() && "the caller must ask first");
  return check(network.exchange(network.group.context, to, out,
                                to == NoRank ? 0 : outSize, from, in,
                                from == NoRank ? 0 : inSize));
}

Status Group::settleAbilities() {
  int64_t abilities[] = {canExchange(), allowsThreads()};
  CKPT_TRY(minimum(abilities, 2));
  if (!abilities[0])
    network.exchange = nullptr;
  network.allows_threads = abilities[1];
  return {};
}

/// The least claim decides whose error every rank reports.
int64_t Group::claimOf(const Status &own) const {
  return own.ok()                         ? Blank
         : own.code == CKPT_ERROR_DAMAGED ? int64_t(size()) + rank()
                                          : rank();
}

Status Group::broadcast(const Status &own, int64_t winner) const {
  if (isLone() || winner == Blank)
    return own;
  // A minimum is a broadcast if the other ranks offer the greatest value.
  constexpr int Words = 128;
  int64_t words[Words];
  std::fill_n(words, Words, Blank);
  char *text = reinterpret_cast<char *>(words + 1);
  if (winner == claimOf(own)) {
    words[0] = own.code;
    std::snprintf(text, sizeof words - sizeof *words, "rank %d: %s", rank(),
                  own.message.c_str());
  }
  CKPT_TRY(minimum(words, Words));
  return {int(words[0]), text};
}

Status Group::agree(const Status &own) const {
  int64_t winner = claimOf(own);
  CKPT_TRY(minimum(&winner, 1));
  return broadcast(own, winner);
}

Status Group::enter(const char *function, const Status &allowed) const {
  auto call = int64_t(hashOf(function, std::strlen(function)).low);
  int64_t values[] = {claimOf(allowed), call, ~call};
  CKPT_TRY(minimum(values, 3));
  if (values[1] != ~values[2])
    return breakdown = error(CKPT_ERROR_USAGE,
                             "the ranks have made different calls, so the "
                             "store can only be closed");
  return broadcast(allowed, values[0]);
}

Status Group::rangeOf(int64_t own, Range &range) const {
  int64_t values[] = {own, ~own};
  CKPT_TRY(minimum(values, 2));
  range = {values[0], ~values[1]};
  return {};
}

Status Group::raiseToMaximum(int64_t &value) const {
  Range range;
  CKPT_TRY(rangeOf(value, range));
  value = range.most;
  return {};
}

Status Group::spread(bool &flag) const {
  int64_t value = flag;
  CKPT_TRY(raiseToMaximum(value));
  flag = value;
  return {};
}

Vector<int64_t> Group::blankTable() const {
  Vector<int64_t> table;
  table.resize(size());
  std::fill(table.begin(), table.end(), Blank);
  return table;
}

} // namespace ckpt::restart
