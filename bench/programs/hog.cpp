// skelcast-hog cpu|memory: competes for a core, or for a core and the memory system, until it is killed.
#include <cstdint>
#include <iostream>
#include <string_view>
#include <vector>

int main(int argc, char** argv) {
  const std::string_view kind = argc == 2 ? argv[1] : "";
  if (kind != "cpu" && kind != "memory") {
    std::cerr << "usage: skelcast-hog cpu|memory\n";
    return 2;
  }
  constexpr std::size_t kWordsPerLine = 8;
  std::vector<std::uint64_t> words(kind == "cpu" ? 512 : std::size_t{16} << 20U);
  volatile std::uint64_t* const touched = words.data();
  while (true) {
    for (std::size_t word = 0; word < words.size(); word += kWordsPerLine) touched[word] = touched[word] + 1;
  }
}
