// How labels move through memory, and how objects come and go.

#include "trace/memory.h"

#include <cassert>

namespace ckpt::trace {

/// Visits each value's label once, taking no value to be over eight bytes.
template <class Visit> void Memory::forEachLabel(Range range, Visit visit) {
  Label last = NoLabel;
  uintptr_t lastAt = 0;
  Shadow::forEachPiece(range.begin, range.size, [&](uintptr_t at, size_t size) {
    const Label *cells = shadow.ownCells(at);
    for (size_t i = 0; cells && i < size; ++i) {
      if (cells[i] == last && at + i - lastAt < sizeof(double))
        continue;
      last = cells[i];
      lastAt = at + i;
      if (last >= FirstLabel)
        visit(last);
    }
  });
}

Label Memory::loadMixed(uintptr_t address, size_t size) {
  bool isSame = true;
  Label first = *shadow.cells(address);
  for (size_t i = 1; i < size; ++i)
    isSame &= *shadow.cells(address + i) == first;
  if (isSame)
    return first == Foreign ? NoLabel : first;
  Label mixed = NoLabel;
  forEachLabel({address, size},
               [&](Label label) { mixed = tape.mix(mixed, label); });
  return mixed;
}

void Memory::storeSlowly(uintptr_t address, size_t size, Label label) {
  if (size == 0)
    return;
  if (shadow.isForeign(address)) {
    tape.output(label);
    return publish({address, size});
  }
  noteOverwrite({address, size});
  if (!shadow.fill(address, size, label))
    tape.keep(label);
}

void Memory::copy(uintptr_t to, uintptr_t from, size_t size) {
  if (size == 0)
    return;
  if (shadow.isForeign(to)) {
    read(from, size);
    return publish({to, size});
  }
  noteOverwrite({to, size});
  if (shadow.isForeign(from))
    shadow.clear(to, size);
  else
    copyLabels(to, from, size);
}

void Memory::copyLabels(uintptr_t to, uintptr_t from, size_t size) {
  constexpr size_t Batch = 512;
  Label labels[Batch];
  for (size_t done = 0, count; done < size; done += count) {
    count = std::min(Batch, size - done);
    // The ranges may overlap.
    size_t offset = to < from ? done : size - done - count;
    Label *end = labels;
    Shadow::forEachPiece(from + offset, count, [&](uintptr_t at, size_t piece) {
      end = std::copy_n(shadow.cells(at), piece, end);
    });
    if (!shadow.write(to + offset, count, labels))
      std::for_each(labels, end, [&](Label label) { tape.keep(label); });
  }
}

void Memory::read(uintptr_t address, size_t size) {
  forEachLabel({address, size}, [&](Label label) { tape.output(label); });
}

void Memory::unwatch(Range range) {
  Shadow::forEachPiece(range.begin, range.size, [&](uintptr_t at, size_t size) {
    Label *cells = shadow.ownCells(at);
    for (size_t i = 0; cells && i < size; ++i)
      if (tape.isWatch(cells[i]))
        cells[i] = Tape::unwatched(cells[i]);
  });
}

void Memory::mayRead(Range range) {
  unwatch(range);
  read(range.begin, range.size);
}

void Memory::borrow(uintptr_t address) {
  if (const Object *object = objectAt(address))
    mayRead({address, object->end() - address});
}

void Memory::borrowWhole(uintptr_t address) {
  if (const Object *object = objectAt(address))
    mayRead(*object);
}

void Memory::noteOverwrite(Range range) {
  if (own->openRegions != 0)
    forEachLabel(range, [&](Label label) {
      own->overwritten = tape.mix(own->overwritten, label);
    });
}

void Memory::closeRegion(bool isRolledBack) {
  // The restored values have lost their labels, so they count as output.
  if (isRolledBack)
    tape.output(own->overwritten);
  if (own->openRegions != 0)
    --own->openRegions;
  if (own->openRegions == 0)
    own->overwritten = NoLabel;
}

void Memory::addGlobal(Range object, Reach reach) {
  // Each object that defines an inline variable announces it.
  if (object.size == 0 || !shadow.isForeign(object.begin) ||
      escapes.count(object.begin))
    return;
  objects[object.begin] = {object, {Origin::Global}, ++lastSerial};
  shadow.clear(object.begin, object.size);
  if (reach == ByName)
    named.push_back(object.begin);
  else if (reach == Always)
    exposed.push_back(object.begin);
}

/// A block that a region allocates stays foreign, since the tracer does not see
/// a rollback free it. A block of an analysed allocator is already in an
/// object.
void Memory::addBlock(Range block) {
  if (!block.begin || block.size == 0 || own->openRegions != 0 ||
      !shadow.isForeign(block.begin))
    return;
  escapes.erase(block.begin);
  objects[block.begin] = {block, callSites.originOfBlock(), ++lastSerial};
  shadow.clear(block.begin, block.size);
}

void Memory::removeBlock(uintptr_t address) {
  auto block = objects.find(address);
  if (block == objects.end())
    return;
  if (own->openRegions != 0)
    return escape(address, "a region that freed it");
  shadow.makeForeign(address, block->second.size);
  objects.erase(block);
}

void Memory::moveBlock(uintptr_t from, Range to) {
  if (!from)
    return addBlock(to);
  auto block = objects.find(from);
  if (block == objects.end() || (!to.begin && to.size != 0))
    return;
  size_t oldSize = block->second.size, common = std::min(oldSize, to.size);
  if (to.begin == from) {
    shadow.clear(from + common, to.size - common);
    shadow.makeForeign(from + common, oldSize - common);
    block->second.size = to.size;
    return;
  }
  addBlock(to);
  copy(to.begin, from, common);
  removeBlock(from);
}

void Memory::addThread(Range stack) {
  threads.push_back(own = new (allocate(sizeof(Thread))) Thread);
  own->stack = stack;
}

void Memory::removeThread() {
  // pthread_exit unwinds C functions without ending their locals.
  dropLocals(0);
  auto found = std::find(threads.begin(), threads.end(), own);
  assert(found != threads.end() && "the thread was never added");
  threads.erase(found);
  own->~Thread();
  release(own, sizeof(Thread));
}

void Memory::addLocal(Range local) {
  own->locals.push_back({local, {Origin::Local}, ++lastSerial});
  shadow.clear(local.begin, local.size);
}

void Memory::dropLocals(size_t count) {
  for (; own->locals.size() > count; own->locals.pop_back())
    shadow.makeForeign(own->locals.back().begin, own->locals.back().size);
}

/// A sanitizer may put locals elsewhere than on the stack.
void Memory::dropLocalsBelow(uintptr_t stackPointer) {
  Range unused{own->stack.begin, stackPointer - own->stack.begin};
  size_t count = own->locals.size();
  while (count != 0 && unused.contains(own->locals[count - 1].begin))
    --count;
  dropLocals(count);
}

void Memory::name(uintptr_t address, const char *text) {
  if (!own->locals.empty() && own->locals.back().begin == address)
    own->locals.back().origin.text = text;
  else if (auto global = objects.find(address); global != objects.end())
    global->second.origin.text = text;
}

const Object *Memory::objectAt(uintptr_t address) const {
  if (shadow.isForeign(address))
    return nullptr;
  if (auto after = objects.upper_bound(address);
      after != objects.begin() && std::prev(after)->second.contains(address))
    return &std::prev(after)->second;
  for (const Thread *thread : threads)
    for (auto local = thread->locals.rbegin(); local != thread->locals.rend();
         ++local)
      if (local->contains(address))
        return &*local;
  return nullptr;
}

bool Memory::isPrivate(Range range) {
  const Object *object = objectAt(range.begin);
  return object && range.end() <= object->end();
}

} // namespace ckpt::trace
