// What sscanf writes depends on its input: how far it gets, and how long each
// string is. So a dry run scans one conversion at a time into scratch memory,
// and each target gets a backup of as many bytes as that stored.

#include "regions/libc/common.h"
#include "regions/libc/format_reader.h"

#include <cstdarg>
#include <cstdio>
#include <unistd.h>

extern "C" size_t __ckpt_keep_position(FILE *stream);

namespace ckpt::rt {
namespace {

template <class Char> using Scanner = int (*)(const Char *, const Char *, ...);

/// A conversion that stores something.
template <class Char> struct Conversion {
  const Char *percent;
  const Char *flags;               ///< What follows the '%' and the position.
  const Char *allocates = nullptr; ///< The 'm', if there is one.
  size_t position = 0, width = 0;
  Length length = {};
  Char letter = 0;

  bool isText() const { return isOneOf(letter, "cCsS["); }
  bool isWide() const { return length.isLong() || isOneOf(letter, "CS"); }
  bool isTerminated() const { return isOneOf(letter, "sS["); }

  size_t numberSize() const {
    if (!isOneOf(letter, "aAeEfFgG"))
      return letter == 'p' ? sizeof(void *) : length.integerSize;
    if (length.isLongLong)
      return sizeof(long double);
    return length.isLong() ? sizeof(double) : sizeof(float);
  }

  /// The input holds no null character, so zeroed \p text shows where it ends.
  size_t textSize(const void *text) const {
    size_t count = isWide() ? lengthOf(static_cast<const wchar_t *>(text))
                            : lengthOf(static_cast<const char *>(text));
    if (count == 0)
      return 0;
    if (isWide())
      return (count + isTerminated()) * sizeof(wchar_t);
    // glibc's wide scanner ends a narrow string with two null bytes.
    return count + isTerminated() * (sizeof(Char) == 1 ? 1 : 2);
  }
};

/// Walks a format and the pointers that go with it.
template <class Char> class Conversions {
public:
  Conversions(const Char *format, va_list arguments) : reader{format} {
    va_copy(all, arguments);
    va_copy(rest, arguments);
  }
  ~Conversions() {
    va_end(all);
    va_end(rest);
  }

  /// Returns false when there are no more.
  bool next(Conversion<Char> &found) {
    while (reader.findConversion()) {
      found = {reader.at - 1, nullptr};
      found.position = reader.position();
      found.flags = reader.at;
      bool isSuppressed = false;
      while (reader.accept("*'I"))
        isSuppressed |= reader.at[-1] == '*';
      found.width = reader.number();
      if (reader.accept("m"))
        found.allocates = reader.at - 1;
      found.length = reader.length();
      found.letter = *reader.at;
      if (!readLetter()) {
        __ckpt_unknown("a scanf conversion that ckpt does not know");
        return false;
      }
      if (!isSuppressed && found.letter != '%')
        return true;
    }
    return false;
  }

  /// Where the latest conversion ends.
  const Char *end() const { return reader.at; }

  void *takeTarget(const Conversion<Char> &conversion) {
    if (conversion.position == 0)
      return va_arg(rest, void *);
    va_list copy;
    va_copy(copy, all);
    void *target = nullptr;
    for (size_t i = 0; i < conversion.position; ++i)
      target = va_arg(copy, void *);
    va_end(copy);
    return target;
  }

private:
  bool readLetter() {
    // "%as" allocates in one dialect, and reads a float in the others.
    if (reader.accept("a"))
      return !isOneOf(*reader.at, "sS[");
    if (!reader.accept("["))
      return reader.accept("%nbdiouxXAeEfFgGpcCsS");
    reader.accept("^");
    reader.accept("]");
    while (*reader.at && *reader.at != ']')
      ++reader.at;
    return reader.accept("]");
  }

  FormatReader<Char> reader;
  va_list all, rest;
};

/// Makes a format of what lies from \p begin to \p end, which ends in
/// \p conversion: without its position and its 'm', and followed by "%ln".
template <class Char>
void makeStep(Char *step, const Char *begin, const Char *end,
              const Conversion<Char> &conversion) {
  step = std::copy(begin, conversion.percent + 1, step);
  for (const Char *at = conversion.flags; at != end; ++at)
    if (at != conversion.allocates)
      *step++ = *at;
  std::copy_n("%ln", sizeof "%ln", step);
}

/// Returns enough wide characters to hold a number, or text of either width.
template <class Char>
size_t outputRoom(const Conversion<Char> &conversion, const Char *input) {
  size_t count = !conversion.isText()    ? 1
                 : conversion.width != 0 ? conversion.width
                                         : SIZE_MAX;
  if (count > 64)
    count = std::min(count, lengthOf(input));
  return (count + 1) * MB_LEN_MAX / sizeof(wchar_t);
}

/// Returns the end of the input of the conversions that succeed.
template <class Char>
const Char *backUpTargets(Scanner<Char> scan, const Char *input,
                          const Char *format, va_list arguments) {
  KeepErrno keep;
  Scratch<Char> step(lengthOf(format) + sizeof "%ln");
  Conversions<Char> conversions(format, arguments);
  for (Conversion<Char> conversion; conversions.next(conversion);) {
    Scratch<wchar_t> output(outputRoom(conversion, input));
    if (!step.data() || !output.data())
      break;
    makeStep(step.data(), format, conversions.end(), conversion);
    long consumed = -1;
    scan(input, step.data(), output.data(), &consumed);

    // A conversion that fails may have stored some text, or a null pointer.
    size_t size = conversion.allocates  ? sizeof(void *)
                  : conversion.isText() ? conversion.textSize(output.data())
                  : consumed >= 0       ? conversion.numberSize()
                                        : 0;
    if (void *target = conversions.takeTarget(conversion))
      __ckpt_backup(target, size);
    if (consumed < 0)
      break;
    input += consumed;
    format = conversions.end();
  }
  return input;
}

/// Makes the dry run on a copy of what comes next in \p stream. The copy grows
/// until the run stops well short of its end. Returns whether it could.
bool backUpTargets(Scanner<char> scan, FILE *stream, const char *format,
                   va_list arguments) {
  constexpr size_t FirstSize = 1024, Margin = 512;
  KeepErrno keep;
  if (!__ckpt_keep_position(stream) || stream->_IO_save_base ||
      stream->_IO_write_ptr != stream->_IO_write_base)
    return false;
  const off_t position = ftello(stream);
  for (size_t size = FirstSize;; size *= 4) {
    Scratch<char> copy(size + 1);
    ssize_t length =
        copy.data() ? pread(fileno(stream), copy.data(), size, position) : -1;
    if (length < 0)
      return false;
    const char *rest = backUpTargets(scan, copy.data(), format, arguments);
    // Suppressed conversions may have gone further, before one that failed.
    size_t ahead = std::strchr(format, '*') && size < 64 * FirstSize
                       ? 0
                       : lengthOf(rest + std::strspn(rest, " \t\n\v\f\r"));
    if (ahead >= Margin)
      return true;
    // A null character would end the dry run early.
    if (lengthOf(copy.data()) != size_t(length))
      return false;
    if (size_t(length) < size)
      return true;
  }
}

template <class Char>
void adoptStrings(ptrdiff_t stored, const Char *format, va_list arguments) {
  Conversions<Char> conversions(format, arguments);
  for (Conversion<Char> conversion; stored > 0 && conversions.next(conversion);
       stored -= conversion.letter != 'n') {
    auto *target = static_cast<void **>(conversions.takeTarget(conversion));
    if (conversion.allocates && conversion.isText())
      adopt(*target,
            conversion.isTerminated() ? conversion.textSize(*target) : 1);
  }
}

} // namespace
} // namespace ckpt::rt

using namespace ckpt::rt;

extern "C" {

void __ckpt_before_vscanf(Scanner<char> scan, const char *input,
                          const char *format, va_list arguments) {
  backUpTargets(scan, input, format, arguments);
}

void __ckpt_before_scanf(Scanner<char> scan, const char *input,
                         const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  backUpTargets(scan, input, format, arguments);
  va_end(arguments);
}

void __ckpt_before_vfscanf(Scanner<char> scan, FILE *stream, const char *format,
                           va_list arguments) {
  if (!backUpTargets(scan, stream, format, arguments))
    __ckpt_unknown("'fscanf' on something other than a regular file of text");
}

void __ckpt_before_fscanf(Scanner<char> scan, FILE *stream, const char *format,
                          ...) {
  va_list arguments;
  va_start(arguments, format);
  __ckpt_before_vfscanf(scan, stream, format, arguments);
  va_end(arguments);
}

void __ckpt_after_vscanf(ptrdiff_t stored, const char *format,
                         va_list arguments) {
  adoptStrings(stored, format, arguments);
}

void __ckpt_after_scanf(ptrdiff_t stored, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  adoptStrings(stored, format, arguments);
  va_end(arguments);
}

void __ckpt_before_vwscanf(Scanner<wchar_t> scan, const wchar_t *input,
                           const wchar_t *format, va_list arguments) {
  backUpTargets(scan, input, format, arguments);
}

void __ckpt_before_wscanf(Scanner<wchar_t> scan, const wchar_t *input,
                          const wchar_t *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  backUpTargets(scan, input, format, arguments);
  va_end(arguments);
}

void __ckpt_after_vwscanf(ptrdiff_t stored, const wchar_t *format,
                          va_list arguments) {
  adoptStrings(stored, format, arguments);
}

void __ckpt_after_wscanf(ptrdiff_t stored, const wchar_t *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  adoptStrings(stored, format, arguments);
  va_end(arguments);
}
}
