// Jacobi-preconditioned conjugate gradients on one matrix that is spread over the devices.
#pragma once

#include <cmath>
#include <tuple>

#include <polykos/io/sparse.hpp>
#include <polykos/polykos.hpp>

class ConjugateGradients {
 public:
  ConjugateGradients(const pk::Group& gpus, const pk::io::CsrMatrix& matrix)
      : row_map_(gpus, "row map", matrix.indptr),
        columns_(row_map_.entries(), "columns"),
        values_(row_map_.entries(), "values") {
    pk::deep_copy(columns_, matrix.indices);
    pk::deep_copy(values_, matrix.data);
    ghosts_ = pk::Ghosts(row_map_.rows(), columns_);
  }

  struct Outcome {
    pk::Index iterations;
    /// |b - A x| / |b|, by the recurrence.
    double residual;
  };

  /// Solves A x = A * ones from x = 0.
  Outcome solve(double rtol, pk::Index limit) const {
    const pk::Group& gpus = row_map_.group();
    const auto sums = start();
    const double bb = std::get<1>(sums).value();
    const pk::Scalar<double> rr(gpus, bb);
    const pk::Scalar<bool> is_done(gpus);
    const pk::Index iterations = pk::repeat_until(gpus, limit, [&] {
      iterate(std::get<0>(sums), rr, is_done, rtol * rtol * bb);
      pk::stop_if(is_done);
    });
    return {iterations, std::sqrt(rr.value() / bb)};
  }

  const pk::Array<double>& solution() const { return x_; }

  // The rest is public because nvcc allows no kernel in a private function.
  std::tuple<pk::Scalar<double>, pk::Scalar<double>> start() const {
    const auto row_map = row_map_.read();
    const auto column = columns_.read();
    const auto value = values_.read();
    const auto x = x_.write(), r = r_.write(), p = p_.write(), scale = scale_.write();
    return pk::parallel_reduce(
        "start", row_map_.range(),
        KOKKOS_LAMBDA(pk::Index i, double& rz, double& bb) {
          double b = 0;
          for (pk::Index k = row_map(i); k < row_map(i + 1); ++k) {
            b += value(k);
            if (column(k) == i) scale(i) = 1 / value(k);
          }
          x(i) = 0;
          r(i) = b;
          p(i) = scale(i) * b;
          rz += b * p(i);
          bb += b * b;
        },
        pk::Sum<double>{}, pk::Sum<double>{});
  }

  void iterate(const pk::Scalar<double>& rz, const pk::Scalar<double>& rr,
               const pk::Scalar<bool>& is_done, double goal) const {
    pk::exchange_ghosts(p_, ghosts_);
    const auto pq = pk::parallel_reduce(
        "product", row_map_.range(),
        Product{row_map_.read(), columns_.read(), values_.read(), ghosts_.read(p_), q_.write()},
        pk::Sum<double>{});

    const auto old_rz = rz.read(), curvature = pq.read();
    const auto q = q_.read(), scale = scale_.read();
    const auto new_r = r_.read_write();
    const auto sums = pk::parallel_reduce(
        "update", row_map_.range(),
        KOKKOS_LAMBDA(pk::Index i, double& rz_sum, double& rr_sum) {
          const double residual = new_r(i) - old_rz() / curvature() * q(i);
          new_r(i) = residual;
          rz_sum += residual * residual * scale(i);
          rr_sum += residual * residual;
        },
        pk::Sum<double>{}, pk::Sum<double>{});

    const auto new_rz = std::get<0>(sums).read(), new_rr = std::get<1>(sums).read();
    const auto r = r_.read();
    const auto x = x_.read_write(), p = p_.read_write();
    pk::parallel_for(
        "direction", row_map_.range(), KOKKOS_LAMBDA(pk::Index i) {
          const double direction = p(i);
          x(i) += old_rz() / curvature() * direction;
          p(i) = scale(i) * r(i) + new_rz() / old_rz() * direction;
        });

    const auto kept_rz = rz.write(), kept_rr = rr.write();
    const auto done = is_done.write();
    pk::single(
        "keep", row_map_.group(), KOKKOS_LAMBDA() {
          kept_rz() = new_rz();
          kept_rr() = new_rr();
          done() = new_rr() <= goal;
        });
  }

  struct Product {
    // Its own loop keeps loads in flight, so the library need not unroll it.
    static constexpr bool is_compute_bound = true;
    pk::View<const pk::Index> row_map;
    pk::View<const int> column;
    pk::View<const double> value;
    pk::GhostView<double> p;
    pk::View<double> q;

    KOKKOS_FUNCTION void operator()(pk::Index i, double& pq) const {
      double sum = 0;
      for (pk::Index k = row_map(i); k < row_map(i + 1); ++k) sum += value(k) * p(column(k));
      q(i) = sum;
      pq += p(i) * sum;
    }
  };

 private:
  pk::RowMap row_map_;
  pk::Array<int> columns_;
  pk::Array<double> values_;
  pk::Ghosts ghosts_;
  pk::Array<double> x_{row_map_.rows(), "x"};
  pk::Array<double> r_{row_map_.rows(), "r"};
  pk::Array<double> p_{row_map_.rows(), "p"};
  pk::Array<double> q_{row_map_.rows(), "q"};
  pk::Array<double> scale_{row_map_.rows(), "inverse diagonal"};
};
