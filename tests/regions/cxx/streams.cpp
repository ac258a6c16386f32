// String streams roll back exactly, whether or not they existed before.
//
// RUN: %cxx -std=c++17 -O2 %s -o %t && %t
// RUN: %cxx -std=c++20 -O0 -fsanitize=address %s -o %t && %t
// RUN: %cxx -std=c++17 -O0 -static-libstdc++ %s -o %t && %t

#include "Inputs/undo.h"

#include <complex>
#include <fstream>
#include <iomanip>
#include <iterator>
#include <locale>
#include <memory>
#include <sstream>
#include <tuple>

using namespace std;

namespace {

template <class Char> auto stateOf(basic_stringstream<Char> &stream) {
  auto state = tuple(stream.rdstate(), stream.flags(), stream.width(),
                     stream.precision(), stream.fill(), stream.gcount());
  stream.clear();
  auto places = pair(long(stream.tellg()), long(stream.tellp()));
  stream << 1234567 << 0.5;
  return tuple(state, places, stream.str(), stream.iword(3), stream.iword(20));
}

template <class Edit> void checkStream(Edit edit) {
  checkUndo([] { return stringstream("12 3.5 word\nthe rest, of it\n"); }, edit,
            stateOf<char>);
}

void output() {
  checkStream([](stringstream &s) {
    for (int i = 0; i < 200; ++i)
      s << i << ' ' << 1.0 / (i + 1) << "text" << string(20, 'x') << endl;
  });
  checkStream([](stringstream &s) {
    s << hex << showbase << setw(12) << setfill('*') << 255UL << boolalpha
      << true << fixed << setprecision(400) << 1e30L << quoted("a\"b")
      << complex(1.0, 2.0) << static_cast<void *>(nullptr) << setw(5);
  });
  checkStream([](stringstream &s) { s.str(string(100, 'n')); });
  checkStream([](stringstream &s) { s.seekp(3).write("abc", 3).put('d'); });
}

void input() {
  checkStream([](stringstream &s) { s.ignore(99, '\n').ignore(2).unget(); });
  checkStream([](stringstream &s) { s.setstate(ios::failbit); });
  checkResult([] {
    istringstream in("12 3.5 word abc\nline one\nline two\ntrue x rest");
    tuple<short, double, string, string, bool, int> got;
    char word[8], line[16];
    in >> get<0>(got) >> get<1>(got) >> get<2>(got) >> word >> ws;
    getline(in, get<3>(got)).getline(line, sizeof line);
    in >> boolalpha >> get<4>(got) >> get<5>(got);
    bool failed = in.fail();
    in.clear();
    ostringstream rest;
    rest << word << line << in.rdbuf();
    return tuple(got, failed, rest.str());
  });
  checkUndo([] { return pair(1.0F, string(40, 'o')); },
            [](auto &to) { istringstream("2.5 new") >> to.first >> to.second; },
            [](auto &to) { return to; });
}

void wide() {
  checkUndo([] { return wstringstream(L"7 word"); },
            [](wstringstream &s) {
              int number;
              wstring word;
              s >> number >> word;
              s.clear();
              s << word << number * 1.5 << "narrow" << L'!';
            },
            stateOf<wchar_t>);
}

void ownership() {
  checkUndo([] { return make_unique<stringbuf>(string(50, 'b')); },
            [](auto &buffer) { buffer.reset(); },
            [](auto &buffer) { return buffer ? buffer->str() : ""; });
  checkUndo([] { return unique_ptr<ios_base>(new stringstream); },
            [](auto &stream) { stream.reset(); },
            [](auto &stream) { return stream ? stream->precision() : 0; });
  checkStream([](stringstream &s) { s.iword(3) = s.iword(20) = 9; });
  checkStream([](stringstream &s) {
    stringstream other(string(50, 'o'));
    other.iword(20) = 1;
    other.register_callback(
        [](ios::event, ios_base &b, int i) { ++b.iword(i); }, 3);
    s.copyfmt(other);
    stringstream moved(std::move(other));
    s.swap(moved);
    s.imbue(locale::classic());
  });
}

int liveFacets;

struct Grouped : numpunct<char> {
  Grouped() { ++liveFacets; }
  ~Grouped() override { --liveFacets; }
  string do_grouping() const override { return "\3"; }
};

void locales() {
  {
    locale grouped(locale::classic(), new Grouped);
    start_ckpt();
    {
      // This fills the locale's cache, which has to outlive the rollback.
      ostringstream firstUse;
      firstUse.imbue(grouped);
      firstUse << 1000;
    }
    try_commit(false);
    checkStream([&](stringstream &s) { s.imbue(grouped); });

    locale::global(grouped);
    checkResult([] { return (ostringstream() << 1234567).str(); });
    checkStream([](stringstream &s) { s.imbue(locale("C")); });
    locale::global(locale::classic());
    CHECK(liveFacets == 1);
  }
  CHECK(liveFacets == 0);
}

void failures() {
  checkResult([] {
    istringstream in("x");
    in.exceptions(ios::failbit);
    try {
      return to_string(*istream_iterator<int>(in));
    } catch (const ios::failure &error) {
      return string(error.what());
    }
  });
}

/// The file is longer than a stream's buffer.
void fileInput() {
  ifstream file("/proc/self/exe", ios::binary);
  string line, before(20000, 0), after(20000, 0);
  file.seekg(100);
  start_ckpt();
  getline(file, line, 'x');
  file.seekg(100).read(before.data(), 20000).unget();
  CHECK(file.seekg(0, ios::end).get() == EOF && file.eof());
  try_commit(false);
  CHECK(file.tellg() == 100 && line.empty() && before == after);
  CHECK(file.read(after.data(), 20000) && before != after);
  file.seekg(100).read(before.data(), 20000);
  CHECK(before == after);
}

} // namespace

int main() {
  output();
  input();
  wide();
  ownership();
  locales();
  failures();
  fileInput();
}
