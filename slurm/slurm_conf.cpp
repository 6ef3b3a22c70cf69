// slurm.conf's syntax: KEY=VALUE items, quotes, comments, continued lines and Include.
#include "slurm/slurm_conf.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/tokenizer.hpp>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <set>
#include <system_error>

#include "core/account.hpp"

#include "slurm/conf_file.hpp"

namespace skelcast::slurm {
namespace {

constexpr int kMaxIncludeDepth = 8;

std::string lower_case(std::string_view text) { return boost::to_lower_copy(std::string(text)); }

std::string without_comment(std::string line) {
  for (auto mark = line.find('#'); mark != std::string::npos; mark = line.find('#', mark)) {
    if (mark == 0 || line[mark - 1] != '\\') {
      line.erase(mark);
      break;
    }
    line.erase(mark - 1, 1);
  }
  line.erase(line.find_last_not_of(" \t\r") + 1);
  return line;
}

/// Slurm allows blanks around the equals sign, so "a = b" comes back as one word.
std::vector<std::string> conf_words(const std::string& line) {
  const boost::escaped_list_separator<char> separator("", " \t", "\"");
  std::vector<std::string> words;
  for (const std::string& word : boost::tokenizer(line, separator)) {
    if (word.empty()) continue;
    if (!words.empty() && (word.starts_with('=') || words.back().ends_with('='))) {
      words.back() += word;
    } else {
      words.push_back(word);
    }
  }
  return words;
}

}  // namespace

SlurmConf SlurmConf::of_this_host() {
  if (const auto file = find_slurm_conf()) return SlurmConf(*file);
  throw std::runtime_error(
      "no Slurm was found: there is no slurm.conf in /etc/slurm, and SLURM_CONF is not set. Run this on a "
      "host of a cluster, or try one with scripts/cluster");
}

SlurmConf::SlurmConf(std::filesystem::path file) : file_(std::move(file)) { read(file_, 0); }

void SlurmConf::read(const std::filesystem::path& file, int depth) {
  if (depth > kMaxIncludeDepth) {
    throw std::runtime_error(fmt::format("{}: Include is nested over {} deep; does a file include itself?",
                                         file.string(), kMaxIncludeDepth));
  }
  std::ifstream input(file);
  if (!input) {
    throw std::runtime_error(fmt::format("cannot read {}: {}; set SLURM_CONF to the cluster's slurm.conf",
                                         file.string(), std::generic_category().message(errno)));
  }
  std::string whole;
  for (std::string line; std::getline(input, line);) {
    whole += without_comment(line);
    if (whole.ends_with('\\')) {
      whole.pop_back();
      continue;
    }
    read_line(whole, depth);
    whole.clear();
  }
  read_line(whole, depth);
}

void SlurmConf::read_line(const std::string& line, int depth) {
  const std::vector<std::string> words = conf_words(line);
  if (words.size() == 2 && lower_case(words[0]) == "include") {
    const std::string name = boost::replace_all_copy(words[1], "%c", lower_case(value("ClusterName")));
    read(file_.parent_path() / name, depth + 1);
    return;
  }
  // The items of these lines describe one thing, and some share a name with a cluster-wide key.
  static const std::set<std::string> kRecordKeys{"nodename", "partitionname", "nodeset", "downnodes",
                                                 "frontendname"};
  for (const std::string& word : words) {
    const auto equals = word.find('=');
    const std::string key = lower_case(word.substr(0, equals));
    if (kRecordKeys.contains(key)) return;
    if (equals != std::string::npos) values_[key].push_back(word.substr(equals + 1));
  }
}

std::string SlurmConf::value(std::string_view key) const {
  const auto found = values_.find(lower_case(key));
  return found == values_.end() ? "" : found->second.back();
}

std::vector<Controller> SlurmConf::controllers() const {
  std::vector<Controller> controllers;
  if (const auto hosts = values_.find("slurmctldhost"); hosts != values_.end()) {
    for (const std::string& host : hosts->second) {
      // "name" or "name(address)"
      const auto open = host.find('(');
      const std::string name = host.substr(0, open);
      const bool has_address = open != std::string::npos && host.ends_with(')');
      controllers.push_back({name, has_address ? host.substr(open + 1, host.size() - open - 2) : name});
    }
  } else if (const std::string name = value("ControlMachine"); !name.empty()) {
    const std::string address = value("ControlAddr");
    controllers.push_back({name, address.empty() ? name : address});
  }
  return controllers;
}

std::string SlurmConf::munge_socket() const {
  constexpr std::string_view kPrefix = "socket=";
  std::string options = value("AuthInfo");
  // Slurm also takes a bare path.
  if (options.find('=') == std::string::npos) return options;
  for (const std::string& option : boost::tokenizer(options, boost::char_separator<char>(","))) {
    if (option.starts_with(kPrefix)) return option.substr(kPrefix.size());
  }
  return "";
}

std::optional<std::string> SlurmConf::cluster_without_munge() const {
  return lower_case(value("AuthType")).ends_with("slurm") ? std::optional{lower_case(value("ClusterName"))}
                                                          : std::nullopt;
}

uid_t SlurmConf::slurm_user() const {
  return core::raw(core::find_user(value("SlurmUser")).value_or(core::UserId{0}));
}

}  // namespace skelcast::slurm
