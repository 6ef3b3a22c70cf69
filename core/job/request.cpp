#include "core/job/request.hpp"

#include <charconv>

#include "core/hostlist.hpp"

namespace skelcast::core {

void add_gres(Gres& gres, std::string_view list, std::uint64_t times) {
  for (const std::string& entry : comma_separated(list)) {
    std::string_view name = std::string_view{entry}.substr(0, entry.find('('));
    if (name.starts_with("gres:") || name.starts_with("gres/")) name.remove_prefix(std::size("gres"));
    // Later Slurms list plain CPUs beside GRES, and a node's list of sockets has commas of its own.
    if (name.empty() || name.starts_with("cpu") || name.ends_with(')')) continue;

    std::uint64_t count = 1;
    if (const std::size_t last = name.find_last_of(":="); last != std::string_view::npos) {
      std::uint64_t number = 0;
      const auto [end, error] = std::from_chars(name.data() + last + 1, name.data() + name.size(), number);
      const std::string_view suffix{end, name.data() + name.size()};
      const std::size_t power =
          suffix.size() == 1 ? std::string_view{" KMGT"}.find(suffix) : suffix.size() * 9;
      if (error == std::errc{} && power <= 4) {
        count = number << (10 * power);
        name = name.substr(0, last);
      }
    }
    if (count > 0 && name != "none") gres[std::string{name}] += count * times;
  }
}

std::uint64_t count_of(const Gres& gres, std::string_view name_and_type) {
  const auto untyped = [](std::string_view name) { return name.substr(0, name.find(':')); };
  std::uint64_t total = 0;
  for (const auto& [name, count] : gres) total += untyped(name) == untyped(name_and_type) ? count : 0;
  return total;
}

}  // namespace skelcast::core
