// What the ranks of a job agree on. A lone process is a group of one.
#ifndef CKPT_RUNTIME_RESTART_STORE_GROUP_H
#define CKPT_RUNTIME_RESTART_STORE_GROUP_H

#include "restart/base/status.h"

namespace ckpt::restart {

constexpr int NoRank = -1;

class Group {
public:
  Group() = default;
  explicit Group(const ckpt_network &network) : network(network) {}

  /// Whether the store was opened without a group. If it had one, even of one
  /// rank, it has a group's layout on disk.
  bool isLone() const { return !network.group.minimum; }
  int rank() const { return network.group.rank; }
  int size() const { return network.group.size; }
  bool canExchange() const { return network.exchange; }
  bool allowsThreads() const { return network.allows_threads; }
  /// Whether the ranks can no longer act together.
  bool isBroken() const { return !breakdown.ok(); }
  void release() const {
    if (network.group.release)
      network.group.release(network.group.context);
  }

  /// Sends to one rank while it receives from another. Either may be NoRank.
  Status exchange(int to, const void *out, size_t outSize, int from, void *in,
                  size_t inSize) const;

  // Every rank must make these calls together.

  /// Leaves each rank with only the abilities that all of them have.
  Status settleAbilities();

  /// Starts a call of the interface, and agrees on whether it is \p allowed. If
  /// the ranks are in different functions, the group is broken for good.
  Status enter(const char *function, const Status &allowed) const;

  /// Gives each rank the same status: OK if all are, and otherwise one rank's
  /// error. Any other error wins over damage, which would make a restore fall
  /// back.
  Status agree(const Status &own) const;

  struct Range {
    int64_t least, most;
  };
  Status rangeOf(int64_t own, Range &range) const;
  Status raiseToMaximum(int64_t &value) const;
  /// Sets \p flag if it is set on any rank.
  Status spread(bool &flag) const;
  Status minimum(int64_t *values, int count) const;

  /// Returns a table with an entry for each rank, all of them \p Blank, which
  /// gives way to any other value in minimum().
  Vector<int64_t> blankTable() const;
  Status minimum(Vector<int64_t> &table) const {
    return minimum(table.data(), table.size());
  }
  static constexpr int64_t Blank = INT64_MAX;

private:
  int64_t claimOf(const Status &own) const;
  Status broadcast(const Status &own, int64_t winner) const;
  Status check(int result) const;

  ckpt_network network = {{0, 1, nullptr, nullptr, nullptr}, nullptr, true};
  mutable Status breakdown;
};

} // namespace ckpt::restart

#endif
