// Short ways for the tests to submit a script to recognition.
#pragma once

#include <string>
#include <vector>

#include "recognition/recognition.hpp"
#include "recognition/verdict.hpp"

namespace skelcast::recognition {

using Texts = std::vector<std::string>;

inline JobContext parallel_job() {
  return {.request = {.user = core::UserId{1000}, .user_name = "u", .processors = 2},
          .work_dir = "/w",
          .home_dir = "/home/u"};
}

inline Recognition job(const std::string& body, const JobContext& context = parallel_job()) {
  return recognise("#!/bin/bash\n" + body + '\n', context);
}

inline Action action_of(const Recognition& seen) { return action_for(seen.request); }

}  // namespace skelcast::recognition
