// The communication matrix. Collectives count by where their data comes from and goes to, whatever route
// an MPI takes.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "skeleton/description/charts.hpp"
#include "skeleton/description/wording.hpp"

namespace skelcast::skeleton::description {
namespace {

class TrafficMatrix {
 public:
  explicit TrafficMatrix(const Skeleton& skeleton)
      : block_((skeleton.ranks + kMostCells - 1) / kMostCells),
        side_((skeleton.ranks + block_ - 1) / block_),
        bytes_(static_cast<std::size_t>(side_ * side_)) {
    for (const Window& window : skeleton.windows) {
      for (Rank rank = 0; rank < skeleton.ranks; ++rank) {
        for (const Operation& operation : window.operations[static_cast<std::size_t>(rank)]) {
          if (const auto* send = std::get_if<Send>(&operation)) {
            add(rank, send->peer, window.weight * static_cast<double>(send->bytes));
          }
          if (const auto* collective = std::get_if<Collective>(&operation)) {
            add_collective(rank, *collective, skeleton.communicators[collective->communicator].members,
                           window.weight);
          }
        }
      }
    }
  }

  [[nodiscard]] Rank block() const { return block_; }
  [[nodiscard]] Rank side() const { return side_; }
  [[nodiscard]] double at(Rank row, Rank column) const { return bytes_[index_of(row, column)]; }
  [[nodiscard]] double most() const { return std::ranges::max(bytes_); }

 private:
  static constexpr Rank kMostCells = 64;

  [[nodiscard]] std::size_t index_of(Rank row, Rank column) const {
    return static_cast<std::size_t>(row) * static_cast<std::size_t>(side_) + static_cast<std::size_t>(column);
  }

  void add(Rank sender, Rank receiver, double bytes) {
    if (sender != receiver) {
      bytes_[index_of(sender / block_, receiver / block_)] += bytes;
    }
  }

  void add_collective(Rank rank, const Collective& collective, const std::vector<Rank>& members,
                      double weight) {
    using enum CollectiveKind;
    const CollectiveKind kind = collective.kind;
    const double own = weight * static_cast<double>(collective.bytes);
    const Rank root = members[collective.root];
    if (kind == broadcast || kind == scatter || kind == scatterv) return add(root, rank, own);
    if (kind == reduce || kind == gather || kind == gatherv) return add(rank, root, own);

    // Among thousands of members, every few stand for their neighbours.
    const std::size_t step = std::max<std::size_t>(1, members.size() / kMostCells);
    const double share = kind == allreduce || kind == scan ? 2.0 / static_cast<double>(members.size()) : 1;
    for (std::size_t position = 0; position < members.size(); position += step) {
      const bool by_receiver = kind == alltoallv || kind == reduce_scatter;
      const double bytes =
          by_receiver ? weight * static_cast<double>(collective.blocks[position]) : own * share;
      add(rank, members[position], bytes * static_cast<double>(step));
    }
  }

  Rank block_;  ///< Ranks in a row or a column.
  Rank side_;
  std::vector<double> bytes_;
};

constexpr double kMatrixSize = 384;
constexpr double kMatrixMargin = 70;

/// The colour scale spans this factor, logarithmically.
constexpr double kScaleRange = 1000;

std::string shaded_cell(double left, double top, double size, double share, std::string_view title) {
  constexpr double kFaintest = 0.08;
  const double depth = std::max(0.0, 1 + std::log(share) / std::log(kScaleRange));
  return fmt::format(
      R"(<rect class="compute" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" opacity="{:.2f}"><title>{}</title></rect>)",
      left, top, size, size, kFaintest + (1 - kFaintest) * depth, title);
}

std::string matrix_axes(const TrafficMatrix& matrix) {
  constexpr Rank kMostLabels = 8;
  const double cell = kMatrixSize / matrix.side();
  const double middle = kMatrixMargin + kMatrixSize / 2;
  std::string axes = fmt::format(
      R"(<text x="{0}" y="30" text-anchor="middle">receiver</text>)"
      R"svg(<text transform="translate(20 {0}) rotate(-90)" text-anchor="middle">sender</text>)svg",
      middle);
  for (Rank index = 0; index < matrix.side(); index += (matrix.side() + kMostLabels - 1) / kMostLabels) {
    axes += fmt::format(
        R"(<text x="{0:.0f}" y="{1}" text-anchor="middle">{2}</text><text x="{1}" y="{0:.0f}" dy="4" text-anchor="end">{2}</text>)",
        kMatrixMargin + (index + 0.5) * cell, kMatrixMargin - 8, index * matrix.block());
  }
  return axes;
}

std::string matrix_legend(double most) {
  constexpr double kLeft = kMatrixMargin + kMatrixSize + 30;
  constexpr double kSwatch = 18;
  std::string legend;
  for (int step = 0; most > 0 && step <= std::lround(std::log10(kScaleRange)); ++step) {
    const double share = std::pow(10, -step);
    const double top = kMatrixMargin + step * (kSwatch + 6);
    legend += shaded_cell(kLeft, top, kSwatch, share, "");
    legend += fmt::format(R"(<text x="{}" y="{}">{}</text>)", kLeft + kSwatch + 8, top + 13,
                          size_in_words(most * share));
  }
  return legend;
}

}  // namespace

std::string matrix_chart(const Skeleton& skeleton) {
  const TrafficMatrix matrix(skeleton);
  const double cell = kMatrixSize / matrix.side();
  const double most = matrix.most();
  const auto ranks_at = [&](Rank index) {
    const Rank first = index * matrix.block();
    const RankRun ranks{.first = first, .count = std::min(matrix.block(), skeleton.ranks - first)};
    return to_string({&ranks, 1});
  };

  std::string body = fmt::format(R"(<rect class="frame" x="{0}" y="{0}" width="{1}" height="{1}"/>)",
                                 kMatrixMargin, kMatrixSize);
  for (Rank row = 0; row < matrix.side(); ++row) {
    for (Rank column = 0; column < matrix.side(); ++column) {
      const double bytes = matrix.at(row, column);
      if (bytes <= 0) continue;
      body += shaded_cell(kMatrixMargin + column * cell, kMatrixMargin + row * cell, cell, bytes / most,
                          fmt::format("{} to {}: {}", ranks_at(row), ranks_at(column), size_in_words(bytes)));
    }
  }
  return fmt::format(
      R"(<svg viewBox="0 10 960 {}" role="img" aria-label="Communication matrix">{}{}{}</svg>)",
      kMatrixMargin + kMatrixSize, body, matrix_axes(matrix), matrix_legend(most));
}

}  // namespace skelcast::skeleton::description
