#include "recognition/shell/value.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>

namespace skelcast::recognition::shell {

Origin& Origin::operator|=(const Origin& other) {
  submission |= other.submission;
  job |= other.job;
  allocation |= other.allocation;
  runtime |= other.runtime;
  clock |= other.clock;
  return *this;
}

Value Value::unknown(std::string_view description, Origin origin) {
  std::string text = "${" + std::string(description) + "}";
  // An unknown piece must stay in one field and one path component.
  std::ranges::replace_if(
      text, [](char each) { return each == ' ' || each == '\t' || each == '\n' || each == '/'; }, '|');
  return {std::move(text), origin};
}

Value& Value::operator+=(const Value& other) {
  text += other.text;
  origin |= other.origin;
  return *this;
}

Value joined(std::span<const Value> values) {
  Value all;
  for (const Value& value : values) {
    if (&value != values.data()) all.text += ' ';
    all += value;
  }
  return all;
}

Value resolved_path(const Value& directory, const Value& path) {
  Value result = path;
  // A path that starts with a variable of the environment, such as $SCRATCH, is taken to be absolute.
  const bool absolute = path.text.starts_with('/') || (path.text.starts_with("${") && !path.origin.runtime);
  if (!absolute) {
    result.text = directory.text + '/' + path.text;
    result.origin |= directory.origin;
  }
  constexpr std::size_t kLongestPath = 4096;
  if (result.text.size() > kLongestPath) return result;
  result.text = std::filesystem::path(result.text).lexically_normal().string();
  if (result.text.size() > 1 && result.text.ends_with('/')) result.text.pop_back();
  return result;
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool has_wildcard(std::string_view text) { return text.find_first_of("*?") != std::string_view::npos; }

std::optional<std::int64_t> as_integer(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

bool holds_any(std::string_view text, std::initializer_list<std::string_view> pieces) {
  return std::ranges::any_of(pieces,
                             [&](std::string_view piece) { return text.find(piece) != std::string::npos; });
}

bool among(std::string_view word, std::string_view list) {
  if (word.empty() || word.find(' ') != std::string_view::npos) return false;
  for (std::size_t at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

}  // namespace skelcast::recognition::shell
