#include "trace/variables.h"

#include <cmath>

namespace ckpt::trace {

TracedVariable &Variables::note(const restart::ObservedVariable &observed,
                                bool isSave) {
  std::string_view name = observed.name;
  Vector<uint32_t> &indexes = byHashOfName[std::hash<std::string_view>()(name)];
  auto index = std::find_if(indexes.begin(), indexes.end(), [&](uint32_t i) {
    return variables[i].name.view() == name;
  });
  bool isNew = index == indexes.end();
  if (isNew)
    indexes.push_back(variables.size());
  TracedVariable &variable =
      isNew ? variables.emplace_back() : variables[*index];

  if (!isNew &&
      (variable.type != observed.type || variable.count != observed.count))
    variable.wholeBecause = "its type or size changed";
  if (observed.isOnDevice)
    variable.wholeBecause = "it is in device memory";
  variable.name = name;
  variable.type = observed.type;
  variable.count = observed.count;
  variable.shape.clear();
  variable.shape.append(observed.extents, observed.dimensions);
  auto address = reinterpret_cast<uintptr_t>(observed.data);
  variable.hasMoved = std::exchange(variable.address, address) != address;
  variable.saves += isSave;
  return variable;
}

/// Whether the element still has the label that a save gave to its address. In
/// doubt it is, which only makes a save check it.
bool Variables::isUntouched(const TracedVariable &variable,
                            uint64_t element) const {
  uintptr_t address =
      variable.address + element * restart::sizeOf(variable.type);
  Label label = memory.labelAt(address);
  if (!tape.hasNode(label))
    return variable.hasMoved ||
           (label != NoLabel && label == variable.bareLabels + element);
  auto after = std::partition_point(
      starts.begin(), starts.end(),
      [&](const Start &start) { return start.firstLabel <= label; });
  if (after == starts.begin() ||
      label - after[-1].firstLabel >= after[-1].count)
    return false;
  const Start &start = after[-1];
  size_t size = restart::sizeOf(variables[start.variable].type);
  return Range{start.address + (label - start.firstLabel) * size, size}
      .contains(address);
}

void Variables::countOverwrites(TracedVariable &variable) {
  constexpr uint8_t Enough = 2;
  if (!variable.isAfterSave || variable.wholeBecause ||
      !memory.isPrivate({variable.address, variable.bytes()}))
    return;
  if (variable.hasOnlyEnding) {
    variable.overwrites.clear();
    variable.stretches = 0;
  }
  variable.overwrites.resize(variable.count);
  variable.stretches += variable.stretches < Enough;
  for (uint64_t i = 0; i < variable.count; ++i)
    if (variable.overwrites[i] < Enough && !isUntouched(variable, i))
      ++variable.overwrites[i];
}

void Variables::noteValues(TracedVariable &variable) {
  Vector<char> &values = variable.values;
  if (values.empty() && budget.used + variable.bytes() > budget.limit / 4)
    return;
  const auto *now = reinterpret_cast<const char *>(variable.address);
  const size_t size = restart::sizeOf(variable.type);
  variable.hasVaried.resize(variable.count);
  for (size_t at = 0; at < values.size(); ++at)
    if (values[at] != now[at])
      variable.hasVaried[at / size] = true;
  values.assign(now, now + variable.bytes());
}

void Variables::noteEnd() {
  // What follows the last save may be part of a step, or none of one. So it
  // counts only if there is nothing else to go by.
  for (TracedVariable &variable : variables)
    if (variable.stretches == 0 || variable.hasOnlyEnding) {
      variable.hasMoved = false;
      variable.hasOnlyEnding = true;
      countOverwrites(variable);
    }
}

void Variables::startTrace(TracedVariable &variable, bool isSave) {
  if (isSave) {
    countOverwrites(variable);
    variable.hasOnlyEnding = false;
  }
  variable.isAfterSave = isSave;
  if (!variable.wholeBecause && variable.count != 0 &&
      !memory.isPrivate({variable.address, variable.bytes()})) {
    variable.wholeBecause = "analysed code does not own its memory";
    variable.culprit = memory.culpritOf(variable.address);
  }
  if (!variable.wholeBecause)
    labelElements(variable);
  if (variable.wholeBecause)
    memory.read(variable.address, variable.bytes());
  else
    noteValues(variable);
}

void Variables::labelElements(TracedVariable &variable) {
  size_t size = restart::sizeOf(variable.type);
  Label labels[Tape::MaxCopies];
  for (uint64_t first = 0; first < variable.count; first += Tape::MaxCopies) {
    uint32_t count = std::min(Tape::MaxCopies, variable.count - first);
    uintptr_t address = variable.address + first * size;
    for (size_t i = 0; i < count; ++i)
      labels[i] = memory.load(address + i * size, size);
    Label label = tape.addCopies(labels, count);
    if (!label)
      return labelBare(variable, first);
    for (size_t i = 0; i < count; ++i)
      memory.store(address + i * size, size, label + i);
    starts.push_back(
        {first, address, uint32_t(&variable - variables.data()), count, label});
  }
}

/// Labels elements once the tape is full. An element is then kept if anything
/// is computed from it, or if a save finds it copied to another element.
void Variables::labelBare(TracedVariable &variable, uint64_t firstElement) {
  if (!variable.bareLabels && budget.allows(variable.count * sizeof(Label))) {
    variable.bareLabels = tape.addBareLabels(variable.count);
    variable.lastNodes.resize(variable.count);
  }
  if (!variable.bareLabels) {
    variable.wholeBecause = "it is too large for CKPT_TRACE_MEMORY";
    return;
  }
  size_t size = restart::sizeOf(variable.type);
  for (uint64_t i = firstElement; i < variable.count; ++i) {
    uintptr_t address = variable.address + i * size;
    Label own = variable.bareLabels + i;
    Label old = memory.load(address, size);
    if (old == own)
      continue;
    if (tape.hasNode(old) && variable.lastNodes[i] == NoLabel)
      variable.lastNodes[i] = old;
    else
      tape.keep(old);
    memory.store(address, size, own);
  }
}

bool Variables::makeRoomForDerivatives() {
  for (TracedVariable &variable : variables) {
    if (variable.wholeBecause || !variable.isFloating())
      continue;
    if (budget.ranOut || !budget.allows(variable.count * sizeof(double)))
      return false;
    variable.derivatives.resize(variable.count);
  }
  return !budget.ranOut;
}

void Variables::noteBareLabels(TracedVariable &variable) {
  for (uint64_t i = 0; i < variable.lastNodes.size(); ++i)
    if (!variable.needs(i) && tape.isKept(variable.bareLabels + i))
      variable.isCritical[i] = true;
}

bool Variables::keepAtEverySave() {
  for (TracedVariable &variable : variables)
    variable.isUnsettled = false;
  auto keep = [&](TracedVariable &variable, uint64_t element, Label label) {
    if (!variable.needs(element) || tape.isKept(label))
      return;
    tape.keep(label);
    variable.isUnsettled = true;
  };
  for (Start start : starts)
    for (uint32_t i = 0; i < start.count; ++i)
      keep(variables[start.variable], start.firstElement + i,
           start.firstLabel + i);
  for (TracedVariable &variable : variables)
    for (uint64_t i = 0; i < variable.lastNodes.size(); ++i)
      keep(variable, i, variable.lastNodes[i]);
  return std::any_of(variables.begin(), variables.end(),
                     [](auto &variable) { return variable.isUnsettled; });
}

bool Variables::sweepTape(bool wantsDerivatives, void (*tick)()) {
  Sweep sweep(tape, wantsDerivatives);
  for (auto start = starts.rbegin(); start != starts.rend(); ++start) {
    TracedVariable &variable = variables[start->variable];
    while (sweep.position() > start->firstLabel) {
      Label label = sweep.position() - 1;
      if (label % (1 << 24) == 0)
        tick();
      uint64_t element = start->firstElement + (label - start->firstLabel);
      bool isElement = label - start->firstLabel < start->count;
      if (isElement && variable.needs(element))
        tape.keep(label);
      double derivative = sweep.step();
      if (!isElement || variable.wholeBecause)
        continue;
      if (tape.isKept(label))
        variable.isCritical[element] = true;
      if (!variable.derivatives.empty() &&
          (std::isnan(derivative) ||
           std::abs(derivative) > std::abs(variable.derivatives[element])))
        variable.derivatives[element] = derivative;
    }
  }
  // There may be watches before the first element that was traced.
  while (sweep.position() > FirstLabel)
    sweep.step();
  return sweep.hasDerivatives();
}

bool Variables::finishTraces(void (*tick)()) {
  noteEnd();
  memory.discard();
  for (TracedVariable &variable : variables) {
    variable.isCritical.resize(variable.count, variable.wholeBecause);
    if (!variable.wholeBecause)
      variable.culprit = memory.culpritOf(variable.address);
    noteBareLabels(variable);
  }
  keepAtEverySave();

  bool hasDerivatives = sweepTape(makeRoomForDerivatives(), tick);
  if (!hasDerivatives)
    for (TracedVariable &variable : variables)
      variable.derivatives.clear();

  constexpr int MaxSweeps = 16;
  for (int sweeps = 1; keepAtEverySave(); ++sweeps) {
    for (TracedVariable &variable : variables)
      if (sweeps >= MaxSweeps && variable.isUnsettled && !variable.wholeBecause)
        variable.keepWhole("each element that is kept needs yet another");
    sweepTape(/*wantsDerivatives=*/false, tick);
  }
  return hasDerivatives;
}

void Variables::keepAll(const char *reason) {
  for (TracedVariable &variable : variables)
    variable.keepWhole(reason);
}

} // namespace ckpt::trace
