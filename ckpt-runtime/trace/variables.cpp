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
  variable.address = reinterpret_cast<uintptr_t>(observed.data);
  variable.saves += isSave;
  return variable;
}

void Variables::startTrace(TracedVariable &variable) {
  if (variable.wholeBecause || variable.count == 0)
    return;
  if (!memory.isPrivate({variable.address, variable.bytes()})) {
    variable.wholeBecause = "analysed code does not own its memory";
    variable.culprit = memory.culpritOf(variable.address);
    return;
  }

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
        {first, uint32_t(&variable - variables.data()), count, label});
  }
}

/// With no tape, an element is kept if anything is computed from it, or if a
/// save finds it in another's place.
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

bool Variables::finishTraces(void (*tick)()) {
  memory.discard();
  for (TracedVariable &variable : variables) {
    variable.isCritical.resize(variable.count, variable.wholeBecause);
    if (!variable.wholeBecause)
      variable.culprit = memory.culpritOf(variable.address);
    for (uint64_t i = 0; variable.bareLabels && i < variable.lastNodes.size();
         ++i) {
      if (!tape.isKept(variable.bareLabels + i))
        continue;
      tape.keep(variable.lastNodes[i]);
      if (!variable.wholeBecause)
        variable.isCritical[i] = true;
    }
  }

  Sweep sweep(tape, makeRoomForDerivatives());
  for (; !starts.empty(); starts.pop_back()) {
    Start start = starts.back();
    TracedVariable &variable = variables[start.variable];
    while (sweep.position() > start.firstLabel) {
      double derivative = sweep.step();
      if (sweep.position() % (1 << 24) == 0)
        tick();
      uint64_t offset = sweep.position() - start.firstLabel;
      if (offset >= start.count || variable.wholeBecause)
        continue;
      uint64_t element = start.firstElement + offset;
      if (tape.isKept(sweep.position()))
        variable.isCritical[element] = true;
      if (!variable.derivatives.empty() &&
          (std::isnan(derivative) ||
           std::abs(derivative) > std::abs(variable.derivatives[element])))
        variable.derivatives[element] = derivative;
    }
  }

  if (!sweep.hasDerivatives())
    for (TracedVariable &variable : variables)
      variable.derivatives.clear();
  return sweep.hasDerivatives();
}

void Variables::keepAll(const char *reason) {
  for (TracedVariable &variable : variables) {
    variable.wholeBecause = reason;
    variable.isCritical.assign(variable.count, true);
  }
}

} // namespace ckpt::trace
