// One restore. Everything that can fail is done before a variable is touched.
#ifndef CKPT_RUNTIME_RESTART_STORE_RESTORER_H
#define CKPT_RUNTIME_RESTART_STORE_RESTORER_H

#include "restart/format/reader.h"
#include "restart/store/history.h"
#include "restart/store/outputs.h"
#include "restart/store/protected.h"

namespace ckpt::restart {

class Restorer {
public:
  Restorer(History &history, const Group &group, const Outputs &outputs)
      : history(history), group(group), outputs(outputs) {}

  /// Finds the newest version that is intact on every rank, among those that
  /// have \p number if that is given. If \p willApply, a small one is kept in
  /// memory.
  Status choose(std::optional<int64_t> number, bool willApply);
  /// Whether the chosen version fits the variables.
  Status check(const ProtectedSet &variables, const Options &options) const;
  /// Overwrites the variables. A failure ends the program, as they are then
  /// half restored.
  void apply(ProtectedSet &variables, const Options &options);

  Reader reader;
  /// The versions passed over, and what is wrong with them.
  int skipped = 0;
  String damage;

private:
  Status load(int64_t generation, bool willApply);
  Status agreeOnOneSave(Status &own, int64_t &time) const;
  Status loadOrRepair(VersionId id, bool willApply);
  Status overwrite(ProtectedSet &variables, const Options &options);

  History &history;
  const Group &group;
  const Outputs &outputs;
  Buffer staged;
  bool isStaged = false;
};

} // namespace ckpt::restart

#endif
