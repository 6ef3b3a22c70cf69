// Support vector regression (libsvm's epsilon-SVR with a radial kernel) on what a power law leaves over.
// It has no variance of its own, so its error on held-out points stands in for one.
#include <libsvm/svm.h>

#include <algorithm>
#include <cmath>

#include <mutex>

#include "scaling/power_law.hpp"
#include "scaling/regressor.hpp"

namespace skelcast::scaling {
namespace {

constexpr std::size_t kMostSupportPoints = 200;

struct SupportSettings {
  double gamma = 0;
  double penalty = 0;
  double held_out_error = 0;
};

/// libsvm ends a row with index -1.
using SupportRow = std::array<svm_node, kMaxParameters + 1>;

SupportRow support_row(const Coordinates& features) {
  SupportRow row{};
  for (std::size_t d = 0; d < kMaxParameters; ++d) row[d] = {static_cast<int>(d) + 1, features[d]};
  row.back().index = -1;
  return row;
}

struct SupportModelDeleter {
  void operator()(svm_model* model) const { svm_free_and_destroy_model(&model); }
};

class SupportVectors : public Regressor {
 public:
  SupportVectors(const Sample& sample, const SupportSettings& settings)
      : trend_(sample), scatter_(settings.held_out_error * small_sample_factor(sample.points.size() - 1)) {
    static std::once_flag silenced;
    std::call_once(silenced, [] { svm_set_print_string_function([](const char*) {}); });

    std::vector<double> targets;
    std::vector<svm_node*> rows;
    rows_.reserve(sample.points.size());
    for (const Point& point : sample.points) {
      targets.push_back(trend_.log_residual(point));
      rows.push_back(rows_.emplace_back(support_row(trend_.features(point.at))).data());
    }
    constexpr double kLeastTube = 0.005;
    svm_parameter parameters{};
    parameters.svm_type = EPSILON_SVR;
    parameters.kernel_type = RBF;
    parameters.gamma = settings.gamma;
    parameters.C = settings.penalty;
    parameters.p = std::max(kLeastTube, std::sqrt(sample.mean_variance));
    parameters.eps = kLeastTube / 2;
    parameters.cache_size = 1;
    const svm_problem problem{static_cast<int>(rows.size()), targets.data(), rows.data()};
    model_.reset(svm_train(&problem, &parameters));
  }

  [[nodiscard]] std::vector<Opinion> opinions(const Coordinates& at) const override {
    const SupportRow row = support_row(trend_.features(at));
    return {{1, std::exp(trend_.log_value(at) + svm_predict(model_.get(), row.data())), 0, scatter_}};
  }

  [[nodiscard]] std::string text(std::span<const std::string> names) const override {
    return "support vector regression around " + trend_.text(names);
  }

 private:
  PowerLaw trend_;
  double scatter_;
  std::vector<SupportRow> rows_;  ///< The model points into these.
  std::unique_ptr<svm_model, SupportModelDeleter> model_;
};

Learner support_learner(const SupportSettings& settings) {
  return [settings](const Sample& part) {
    return std::make_unique<SupportVectors>(part.thinned(kMostSupportPoints), settings);
  };
}

}  // namespace

Learner tune_support_vectors(const Sample& sample, bool quick) {
  if (!sample.all_positive()) return {};
  std::vector<SupportSettings> candidates = {{1, 2}};
  if (!quick) candidates.insert(candidates.end(), {{0.25, 2}, {0.25, 20}, {1, 20}, {4, 2}});
  for (SupportSettings& settings : candidates)
    settings.held_out_error = held_out_error(support_learner(settings), sample);
  return support_learner(std::ranges::min(candidates, {}, &SupportSettings::held_out_error));
}

}  // namespace skelcast::scaling
