// Device printf. Its arguments come packed in a buffer, each at its alignment.

#include "abi.h"

#include <cstdio>
#include <cstring>
#include <string>

namespace {

class Formatter {
public:
  explicit Formatter(const char *arguments) : arguments(arguments) {}

  /// Appends the conversion that starts at \p percent, and returns its end.
  const char *convert(const char *percent) {
    std::string spec = "%";
    const char *at = percent + 1;
    bool isWide = false;
    for (; *at && std::strchr("#0- +123456789.*hlzjt", *at); ++at) {
      isWide |= std::strchr("lzjt", *at) != nullptr;
      spec += *at == '*' ? std::to_string(next<int>()) : std::string(1, *at);
    }
    if (!*at)
      return at;

    spec += *at;
    if (std::strchr("diouxXc", *at))
      isWide ? append(spec, next<long long>()) : append(spec, next<int>());
    else if (std::strchr("aAeEfFgG", *at))
      append(spec, next<double>());
    else if (*at == 's' || *at == 'p')
      append(spec, next<const void *>());
    else
      text += *at == '%' ? "%" : spec;
    return at + 1;
  }

  std::string text;
  int count = 0;

private:
  template <class T> T next() {
    T value;
    offset = (offset + sizeof value - 1) / sizeof value * sizeof value;
    std::memcpy(&value, arguments + offset, sizeof value);
    offset += sizeof value;
    ++count;
    return value;
  }

  template <class T> void append(const std::string &spec, T value) {
    size_t start = text.size();
    int size = std::snprintf(nullptr, 0, spec.c_str(), value);
    if (size <= 0)
      return;
    text.resize(start + size);
    std::snprintf(&text[start], size + 1, spec.c_str(), value);
  }

  const char *arguments;
  size_t offset = 0;
};

} // namespace

/// Returns the number of arguments, as CUDA's does.
int __ckpt_host_printf(const char *format, const char *arguments) {
  if (!format)
    return -1;
  Formatter formatter(arguments);
  while (*format)
    if (*format == '%')
      format = formatter.convert(format);
    else
      formatter.text += *format++;
  std::fwrite(formatter.text.data(), 1, formatter.text.size(), stdout);
  return formatter.count;
}
