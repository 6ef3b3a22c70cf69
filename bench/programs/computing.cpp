// The shapes whose time goes into computing.
#include <mpi.h>

#include <chrono>
#include <cmath>
#include <random>
#include <vector>

#include "bench/programs/shapes.hpp"

namespace skelcast::shapes {

double churn(long rounds) {
  double value = 0.5;
  for (long round = 0; round < rounds; ++round) value = std::sqrt(value * 1.7 + 0.3);
  return value;
}

double independent(const Run& run) {
  std::mt19937_64 random(static_cast<unsigned>(run.rank));
  std::normal_distribution<double> normal;
  double sum = 0;
  for (int batch = 0; batch < run.steps(450); ++batch) {
    for (int draw = 0; draw < 100'000; ++draw) sum += std::abs(normal(random));
  }
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

double clocked(const Run& run) {
  constexpr int kCount = 16'384;
  const std::vector<double> outgoing(kCount, 1.0);
  std::vector<double> incoming(kCount);
  double sum = 0;
  for (int step = 0; step < run.steps(500); ++step) {
    const auto until = std::chrono::steady_clock::now() + std::chrono::milliseconds(5);
    while (std::chrono::steady_clock::now() < until) sum += churn(100);
    MPI_Sendrecv(outgoing.data(), kCount, MPI_DOUBLE, run.next(), 0, incoming.data(), kCount, MPI_DOUBLE,
                 run.previous(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  return sum;
}

double solver(const Run& run) {
  constexpr std::size_t kSide = 160;
  constexpr std::size_t kPlane = kSide * kSide;
  constexpr int kPlaneCount = kPlane;
  std::vector<double> field(kPlane * (kSide + 2), 1.0 + run.rank);
  std::vector<double> updated(field.size());
  double residual = 0;
  for (int step = 0; step < run.steps(110); ++step) {
    MPI_Sendrecv(&field[kPlane * kSide], kPlaneCount, MPI_DOUBLE, run.next(), 0, field.data(), kPlaneCount,
                 MPI_DOUBLE, run.previous(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&field[kPlane], kPlaneCount, MPI_DOUBLE, run.previous(), 1, &field[kPlane * (kSide + 1)],
                 kPlaneCount, MPI_DOUBLE, run.next(), 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (std::size_t cell = kPlane; cell < kPlane * (kSide + 1); ++cell) {
      const double along = field[cell - 1] + field[cell + 1];
      const double across = field[cell - kSide] + field[cell + kSide];
      updated[cell] = (along + across + field[cell - kPlane] + field[cell + kPlane]) / 6;
    }
    residual = std::abs(updated[kPlane * kSide / 2] - field[kPlane * kSide / 2]);
    field.swap(updated);
    MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  }
  return residual;
}

}  // namespace skelcast::shapes
