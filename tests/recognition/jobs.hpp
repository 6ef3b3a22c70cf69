// Short ways for the tests to submit a script to recognition.
#pragma once

#include <string>
#include <vector>

#include "recognition/recognition.hpp"

namespace skelcast::recognition {

using Texts = std::vector<std::string>;

inline JobContext parallel_job() {
  return {.user = core::UserId{1000},
          .work_dir = "/w",
          .home_dir = "/home/u",
          .user_name = "u",
          .parallel = true};
}

inline Recognition job(const std::string& body, const JobContext& context = parallel_job()) {
  return recognise("#!/bin/bash\n" + body + '\n', context);
}

}  // namespace skelcast::recognition
