#include "bench/accuracy/serial_workloads.hpp"

#include <fmt/format.h>

#include <cmath>

namespace skelcast::accuracy {
namespace {

/// Lines of eight made-up words, some far commoner than others.
std::string write_text(double lines) {
  return fmt::format(
      R"(mawk 'BEGIN {{ srand(1); for (w = 0; w < 30000; w++) for (n = 2 + rand() * 8; n > 0; n--) )"
      R"(word[w] = word[w] substr("etaoinshrdlucmfwyp", 1 + rand() * 18, 1); for (i = 1; i <= 8 * {:.0f}; i++) )"
      R"(printf "%s%s", word[int(30000 ^ rand()) - 1], i % 8 ? " " : "\n" }}' >text)",
      lines);
}

/// A random genome, and long reads of it with errors.
std::string write_reads(double reads) {
  return fmt::format(
      R"(mawk 'function base() {{ return substr("ACGT", 1 + rand() * 4, 1) }} BEGIN {{ srand(1); )"
      R"(print ">genome" >"genome.fa"; for (i = 0; i < 1000000; i++) printf "%s", g[i] = base() >"genome.fa"; )"
      R"(for (r = 0; r < {:.0f}; r++) {{ printf "\n>%d\n", r; at = int(rand() * 990000); for (i = 0; i < 4000; i++) )"
      R"(printf "%s", (x = rand()) < 0.04 ? base() : x < 0.05 ? "" : x < 0.06 ? "AC" : g[at + i] }} }}' >reads.fa)",
      reads);
}

std::string write_templates(double count) {
  return fmt::format(
      R"({{ echo '#include <map>'; echo '#include <algorithm>'; echo '#include <vector>'; for i in $(seq {:.0f}); do )"
      R"(echo "struct T$i {{ int a[$i]; }}; void f$i(std::vector<T$i>& v, std::map<int, T$i>& m) {{ m[1] = v[0]; )"
      R"(std::sort(v.begin(), v.end(), [](auto& a, auto& b) {{ return a.a[0] < b.a[0]; }}); }}"; done; }} | )"
      R"(g++ -E -x c++ - >source.ii)",
      count);
}

std::string python(const std::string& program) { return "/usr/bin/python3 -c '" + program + "'"; }

}  // namespace

std::vector<Workload> serial_workloads(double length) {
  std::vector<Workload> workloads;
  const auto add = [&](const char* name, bool shaped_the_method, std::string preparation,
                       std::string command) {
    workloads.push_back({.name = name,
                         .kind = Kind::serial,
                         .preparation = std::move(preparation),
                         .command = std::move(command),
                         .check = "test -s output",
                         .shaped_the_method = shaped_the_method});
  };
  add("xz", true, write_text(90'000 * length), "/usr/bin/xz -6 -T1 -c text");
  add("gzip", true, write_text(500'000 * length), "/usr/bin/gzip -9 -c text");
  add("python", true, write_text(900'000 * length),
      python("d = {}\nfor l in open(\"text\"):\n  for w in l.split(): d[w] = d.get(w, 0) + "
             "len(w)\nprint(len(d))"));
  add("compiler", true, write_templates(30 * length),
      "$(g++ -print-prog-name=cc1plus) -quiet -O2 -fpreprocessed source.ii -o -");
  add("numpy-stencil", true, "true",
      python(fmt::format(
          "import numpy\na = numpy.random.default_rng(1).random((2000, 2000))\nfor _ in range({:.0f}): "
          "a[1:-1, 1:-1] = (a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] + a[1:-1, :-2]) / 4\nprint(a.sum())",
          100 * length)));
  add("shuffle", true, write_text(200'000 * length), "/usr/bin/sort --parallel=1 -R text");
  add("bzip2", false, write_text(500'000 * length), "/usr/bin/bzip2 -c text");
  add("zstd", false, write_text(400'000 * length), "/usr/bin/zstd -12 --single-thread -c text");
  add("sqlite", false, "true",
      fmt::format("/usr/bin/sqlite3 :memory: \"create table t as with recursive c(x) as (select 1 union all "
                  "select x + 1 from "
                  "c where x < {:.0f}) select x * 7919 % 1000003 a, printf('%x', x % 99991) b from c; create "
                  "index i on "
                  "t(a); select count(distinct u.b) from t, t u where u.a = t.a + 1\"",
                  1e6 * length));
  add("perl", false, write_text(700'000 * length),
      R"(/usr/bin/perl -ne '$n{$_}++ for /(\w+)/g; END { print scalar %n }' text)");
  add("awk", false, "true",
      fmt::format("/usr/bin/mawk 'BEGIN {{ for (i = 1; i < {:.0f}; i++) s += sqrt(i) * sin(i); print s }}'",
                  4e7 * length));
  add("minimap2", false, write_reads(2000 * length), "/usr/bin/minimap2 -t1 -a genome.fa reads.fa");
  add("numpy-fft", false, "true",
      python(fmt::format(
          "import numpy\na = numpy.random.default_rng(1).random((512, 512))\nfor _ in range({:.0f}): "
          "b = numpy.fft.fft2(a)\nprint(b[0, 0])",
          400 * length)));
  return workloads;
}

}  // namespace skelcast::accuracy
