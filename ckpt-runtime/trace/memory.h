// The program's memory, as the tracer sees it.
//
// A *private* object is a global, local or heap block of analysed code that no
// other code can reach. Only those hold labels. All else is *foreign*: what is
// stored there is output, and an object whose address is stored there, or is
// given to other code, *escapes* and is foreign from then on.
#ifndef CKPT_RUNTIME_TRACE_MEMORY_H
#define CKPT_RUNTIME_TRACE_MEMORY_H

#include "trace/origin.h"
#include "trace/shadow.h"

namespace ckpt::trace {

class Memory {
public:
  Memory(Tape &tape, const Code &code) : tape(tape), code(code) {}

  Label load(uintptr_t address, size_t size) {
    const Label *cells = shadow.cells(address);
    if (size > Shadow::restOfPage(address) || !isUniform(cells, size))
      return loadMixed(address, size);
    return *cells == Foreign ? NoLabel : *cells;
  }

  /// Returns the label of one byte.
  Label labelAt(uintptr_t address) const {
    Label label = *shadow.cells(address);
    return label == Foreign ? NoLabel : label;
  }
  /// Gives a private byte another label for the same value.
  void relabel(uintptr_t address, Label label) {
    // If there is no room, the byte has no label to lose.
    (void)shadow.fill(address, 1, label);
  }

  /// These are called after the write itself.
  void store(uintptr_t address, size_t size, Label label) {
    Label *cells = shadow.ownCells(address);
    if (cells && *cells != Foreign && size <= Shadow::restOfPage(address) &&
        own->openRegions == 0)
      std::fill_n(cells, size, label);
    else
      storeSlowly(address, size, label);
  }
  void copy(uintptr_t to, uintptr_t from, size_t size);

  /// Counts these bytes as output.
  void read(uintptr_t address, size_t size);
  /// Other code may overwrite these bytes unseen, so their watches end.
  void unwatch(Range range);
  /// Other code may read or overwrite these bytes. The mask must allow for a
  /// read, but that is no proof that a restart needs them.
  void mayRead(Range range);
  /// Counts as output the bytes from \p address to the end of its object.
  void borrow(uintptr_t address);
  /// Counts as output the whole object that holds \p address.
  void borrowWhole(uintptr_t address);

  void addGlobal(Range object, Reach reach);
  void addBlock(Range block);
  void removeBlock(uintptr_t address);
  void moveBlock(uintptr_t from, Range to);

  /// Says what the user calls the global, or newest local, at \p address.
  void name(uintptr_t address, const char *text);
  /// Returns the private object that holds \p address, or null.
  const Object *objectAt(uintptr_t address) const;
  /// Visits the private globals and blocks, and this thread's private locals.
  template <class Visit> void forEachObject(Visit visit) const {
    for (const auto &[address, object] : objects)
      visit(object);
    for (const Object &local : own->locals)
      if (local.size != 0 && !isForeign(local.begin))
        visit(local);
  }

  /// Locals and regions are those of the calling thread.
  void addThread(Range stack);
  void removeThread();

  size_t localCount() const { return own->locals.size(); }
  void addLocal(Range local);
  void dropLocals(size_t count);
  void dropLocalsBelow(uintptr_t stackPointer);
  bool isOnStack(uintptr_t address) const {
    return own->stack.contains(address);
  }

  /// Other code gets \p bits, which may be an address. \p culprit names it.
  void escape(uintptr_t bits, const char *culprit);
  void escapeLocals(const char *culprit);
  /// Lets escape the globals that code in the same image can name.
  void escapeNamedGlobals(const char *culprit);
  /// Lets escape the globals that code in another image can name.
  void escapeExportedGlobals(const char *culprit);
  /// Lets escape the globals that other code can always reach. This is called
  /// once all globals are known, before labels are given out.
  void escapeExposedGlobals();

  bool isPrivate(Range range);
  bool isForeign(uintptr_t address) const { return shadow.isForeign(address); }
  /// Says who got hold of the object at \p address, or returns null.
  const char *culpritOf(uintptr_t address) const;

  /// The tracer does not see a rollback restore old values, so it keeps all
  /// that a region overwrote if the region is rolled back.
  void openRegion() { ++own->openRegions; }
  void closeRegion(bool isRolledBack);

  void discard() { shadow.discard(); }

private:
  struct Thread {
    Range stack;
    Vector<Object> locals;
    unsigned openRegions = 0;
    /// This label depends on all that the open regions have overwritten.
    Label overwritten = NoLabel;
  };

  struct Escape {
    size_t size;
    const char *culprit;
  };

  static bool isUniform(const Label *cells, size_t size) {
    Label differences = 0;
    for (size_t i = 0; i < size; ++i)
      differences |= cells[i] ^ cells[0];
    return differences == 0;
  }
  template <class Visit> void forEachLabel(Range range, Visit visit);
  Label loadMixed(uintptr_t address, size_t size);
  void storeSlowly(uintptr_t address, size_t size, Label label);
  void noteOverwrite(Range range);
  void copyLabels(uintptr_t to, uintptr_t from, size_t size);

  void reach(uintptr_t bits, const char *culprit);
  void reachNamedGlobals(const char *culprit);
  void take(uintptr_t address, const char *culprit);
  void scan(Range range, const char *culprit);
  void scanTaken(const char *culprit);
  void publish(Range written);

  Tape &tape;
  const Code &code;
  Shadow shadow;

  /// The private globals and blocks.
  Map<uintptr_t, Object> objects;
  uint64_t lastSerial = 0;
  Vector<Thread *> threads;
  static inline __thread Thread *own;
  /// The globals whose Reach is ByName, and those whose Reach is Always.
  Vector<uintptr_t> named, exposed;
  /// How many of `named` are known not to be exported.
  size_t unexported = 0;
  /// Objects that have escaped, and are yet to be searched for addresses.
  Vector<Range> taken;
  Map<uintptr_t, Escape> escapes;
};

} // namespace ckpt::trace

#endif
