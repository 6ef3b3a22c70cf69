// A Gaussian process on the logarithms: a linear kernel, which carries the power law's own uncertainty, plus
// a squared-exponential one for smooth departures from it. The marginal likelihood picks the hyperparameters.
#include <Eigen/Cholesky>
#include <cmath>
#include <limits>

#include "scaling/power_law.hpp"
#include "scaling/regressor.hpp"

namespace skelcast::scaling {
namespace {

constexpr std::size_t kMostProcessPoints = 200;

struct ProcessKernel {
  double amplitude = 0;
  double length = 1;
  double noise = 0;

  [[nodiscard]] double operator()(const Coordinates& left, const Coordinates& right) const {
    constexpr double kTrendVariance = 4;
    double product = 1;
    double squares = 0;
    for (std::size_t d = 0; d < kMaxParameters; ++d) {
      product += left[d] * right[d];
      squares += (left[d] - right[d]) * (left[d] - right[d]);
    }
    return kTrendVariance * product + amplitude * amplitude * std::exp(-squares / (2 * length * length));
  }
};

class GaussianProcess : public Regressor {
 public:
  GaussianProcess(const Sample& sample, const PowerLaw& trend, const ProcessKernel& kernel)
      : trend_(trend), kernel_(kernel), residuals_(std::ssize(sample.points)) {
    for (const Point& point : sample.points) {
      residuals_(std::ssize(features_)) = trend_.log_residual(point);
      features_.push_back(trend_.features(point.at));
    }
    Eigen::MatrixXd covariance = Eigen::MatrixXd::Zero(residuals_.size(), residuals_.size());
    for (Eigen::Index i = 0; i < covariance.rows(); ++i) {
      for (Eigen::Index j = 0; j <= i; ++j) covariance(i, j) = kernel_(features_[i], features_[j]);
      covariance(i, i) += kernel_.noise * kernel_.noise;
    }
    factors_.compute(covariance);
    weights_ = factors_.solve(residuals_);
    degrees_of_freedom_ = std::max(sample.points.size(), sample.axes.size() + 2) - sample.axes.size() - 1;
  }

  [[nodiscard]] double log_likelihood() const {
    return -residuals_.dot(weights_) / 2 - factors_.matrixLLT().diagonal().array().log().sum();
  }

  [[nodiscard]] std::vector<Opinion> opinions(const Coordinates& at) const override {
    const Coordinates here = trend_.features(at);
    Eigen::VectorXd similarity(residuals_.size());
    for (Eigen::Index i = 0; i < similarity.size(); ++i) similarity(i) = kernel_(here, features_[i]);
    const double mean = std::exp(trend_.log_value(at) + similarity.dot(weights_));
    const double variance = kernel_(here, here) - similarity.dot(factors_.solve(similarity));
    const double widening = small_sample_factor(degrees_of_freedom_);
    return {{1, mean, widening * mean * std::sqrt(std::max(variance, 0.0)), widening * kernel_.noise}};
  }

  [[nodiscard]] std::string text(std::span<const std::string> names) const override {
    return "Gaussian process around " + trend_.text(names);
  }

 private:
  PowerLaw trend_;
  ProcessKernel kernel_;
  std::vector<Coordinates> features_;
  Eigen::VectorXd residuals_;
  Eigen::LLT<Eigen::MatrixXd> factors_;
  Eigen::VectorXd weights_;
  std::size_t degrees_of_freedom_ = 1;
};

}  // namespace

Learner tune_gaussian_process(const Sample& sample) {
  if (!sample.all_positive()) return {};
  const Sample few = sample.thinned(kMostProcessPoints);
  const PowerLaw trend(few);
  ProcessKernel best{1, 1, 1};
  double best_likelihood = std::numeric_limits<double>::lowest();
  for (const double amplitude : {0.03, 0.15, 0.7}) {
    for (const double length : {0.3, 0.7, 1.6}) {
      for (const double noise : {0.003, 0.01, 0.03, 0.1, 0.3}) {
        const ProcessKernel kernel{amplitude, length, std::max(noise, std::sqrt(sample.mean_variance))};
        const double likelihood = GaussianProcess(few, trend, kernel).log_likelihood();
        if (likelihood > best_likelihood) std::tie(best, best_likelihood) = std::pair(kernel, likelihood);
      }
    }
  }
  return [best](const Sample& part) {
    const Sample fitted = part.thinned(kMostProcessPoints);
    return std::make_unique<GaussianProcess>(fitted, PowerLaw(fitted), best);
  };
}

}  // namespace skelcast::scaling
