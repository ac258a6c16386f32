// The protected variables: where their traces start, and what comes of them.
#ifndef CKPT_RUNTIME_TRACE_VARIABLES_H
#define CKPT_RUNTIME_TRACE_VARIABLES_H

#include "restart/mask.h"
#include "restart/observer.h"
#include "trace/memory.h"

namespace ckpt::trace {

/// All that has been protected under one name.
struct TracedVariable : restart::Variable {
  uintptr_t address = 0;
  uint64_t saves = 0;
  /// The reason that all elements are kept, or null if they are not.
  const char *wholeBecause = nullptr;
  /// The code that the variable escaped to, or null.
  const char *culprit = nullptr;
  /// The first of the labels that its elements get once the tape is full.
  Label bareLabels = NoLabel;
  /// For each element, the node that its bare label replaced, if any.
  Vector<Label> lastNodes;

  /// Whether its last trace started at a save, and whether it has since moved.
  bool isAfterSave = false, hasMoved = false;
  /// In how many of the stretches that follow a save each element has been
  /// overwritten, and how many of those there have been. Both stop at 2.
  Vector<uint8_t> overwrites;
  uint8_t stretches = 0;
  /// Whether the one stretch so far ends at a close, until a better one comes.
  bool hasOnlyEnding = false;
  /// Its bytes when its last trace started, or empty if there was no room.
  Vector<char> values;
  /// Whether each element has had two different values at such starts.
  std::vector<bool, Allocator<bool>> hasVaried;

  /// The results, for each element. The derivative is the one of the greatest
  /// magnitude at any save, and is there only if all of them are known.
  std::vector<bool, Allocator<bool>> isCritical;
  Vector<double> derivatives;
  /// Whether some save's elements were kept since the last sweep.
  bool isUnsettled = false;

  bool needs(uint64_t element) const {
    return wholeBecause || isCritical[element];
  }
  /// Whether the element is overwritten again and again. One that is written
  /// only once may be the first of many that a longer run fills.
  bool isScratch(uint64_t element) const {
    return stretches > 0 && !needs(element) && overwrites[element] >= stretches;
  }
  void keepWhole(const char *reason) {
    wholeBecause = reason;
    isCritical.assign(count, true);
  }
  bool isFloating() const { return type == CKPT_FLOAT || type == CKPT_DOUBLE; }
};

class Variables {
public:
  Variables(Tape &tape, Memory &memory) : tape(tape), memory(memory) {}

  /// Finds or adds a variable, and counts a save if \p isSave.
  TracedVariable &note(const restart::ObservedVariable &observed, bool isSave);

  /// Gives each element a new label, since a restart may begin here. Its node
  /// is a copy of the element's last one, so an element that is needed later is
  /// also needed at earlier saves.
  void startTrace(TracedVariable &variable, bool isSave);
  /// A store is closing, so its variables may not last until the program ends.
  void noteEnd();

  /// Fills in the results, calling \p tick now and then. Returns whether there
  /// are derivatives.
  bool finishTraces(void (*tick)());
  void keepAll(const char *reason);

  const Vector<TracedVariable> &all() const { return variables; }

private:
  /// Consecutive elements that got consecutive labels.
  struct Start {
    uint64_t firstElement;
    uintptr_t address;
    uint32_t variable, count;
    Label firstLabel;
  };

  bool isUntouched(const TracedVariable &variable, uint64_t element) const;
  void noteValues(TracedVariable &variable);
  void countOverwrites(TracedVariable &variable);
  void labelElements(TracedVariable &variable);
  void labelBare(TracedVariable &variable, uint64_t firstElement);
  void noteBareLabels(TracedVariable &variable);
  bool makeRoomForDerivatives();
  /// Returns whether the derivatives were wanted, and fitted.
  bool sweepTape(bool wantsDerivatives, void (*tick)());
  /// A restore may read a critical element from any version, so every save must
  /// hold its true value. Returns whether that calls for another sweep.
  bool keepAtEverySave();

  Tape &tape;
  Memory &memory;
  Vector<TracedVariable> variables;
  Map<uint64_t, Vector<uint32_t>> byHashOfName;
  Vector<Start> starts;
};

} // namespace ckpt::trace

#endif
