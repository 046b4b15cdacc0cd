#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <random>

#include <polykos/lattice/detail/convolution.hpp>
#include <polykos/lattice/result.hpp>
#include <polykos/support/error.hpp>

// The fast construction of Nuyens and Cools. With the points taken in the order k, k g, k g^2, ...
// the errors of all candidates h g^a come from one convolution for each such orbit. For a prime or
// a power of two, one h reaches every candidate. Since z and n - z are equally good, and points k
// and n - k count alike, only the lower half of each is kept.
namespace pk::lattice {
namespace {

using Residue = std::uint64_t;

constexpr Residue most_searched_points = Residue{1} << 22;
constexpr Residue least_extended_points = Residue{1} << 16;
constexpr int most_dimensions = 1 << 16;

class ComponentSearch {
 public:
  ComponentSearch(Residue points, double weight)
      : points_(points), weight_(weight), is_used_(points / 2 + 1) {
    for (Residue z = 1; 2 * z < points; ++z) candidates_ += std::gcd(z, points) == 1 ? 1 : 0;
    choose_generator();
    std::vector<bool> is_seen(points / 2 + 1);
    for (Residue k = 1; 2 * k < points; ++k) {
      if (is_seen[k]) continue;
      Orbit& orbit = orbits_.emplace_back();
      orbit.points = orbit_of(k, generator_);
      orbit.excess.resize(orbit.points.size());
      for (const Residue point : orbit.points) is_seen[point] = true;
    }
  }

  Residue next() {
    // Equal components would put all points on a diagonal, so none repeats until it must.
    if (chosen_ % candidates_ == 0) is_used_.assign(is_used_.size(), false);
    const Residue z = chosen_++ == 0 ? 1 : best_candidate();
    is_used_[z] = true;
    for (Orbit& orbit : orbits_) {
      for (std::size_t i = 0; i < orbit.points.size(); ++i) {
        orbit.excess[i] += weight_ * bernoulli(orbit.points[i] * z) * (1 + orbit.excess[i]);
      }
    }
    return z;
  }

 private:
  struct Orbit {
    std::vector<Residue> points;
    /// For each point: the product of 1 + weight B2(coordinate) so far, less 1.
    std::vector<double> excess;
  };
  struct Choice {
    Residue z = 0;
    double error = std::numeric_limits<double>::infinity();
  };

  double bernoulli(Residue numerator) const {
    const double x = static_cast<double>(numerator % points_) / static_cast<double>(points_);
    return x * (x - 1) + 1.0 / 6;
  }

  std::vector<Residue> orbit_of(Residue first, Residue factor) const {
    std::vector<Residue> orbit;
    for (Residue k = first; orbit.empty() || k != first;) {
      orbit.push_back(k);
      k = k * factor % points_;
      k = std::min(k, points_ - k);
    }
    return orbit;
  }

  void choose_generator() {
    constexpr Residue most_tried = 128;
    Residue longest = 1;
    for (Residue g = 2; g < most_tried && longest < candidates_; ++g) {
      if (std::gcd(g, points_) != 1) continue;
      const Residue length = orbit_of(1, g).size();
      if (length <= longest) continue;
      longest = length;
      generator_ = g;
    }
  }

  Residue best_candidate() {
    constexpr Residue enough_candidates = 1024;
    std::vector<bool> is_tried(is_used_.size());
    Choice best;
    for (Residue tried = 0; tried < std::min(candidates_, enough_candidates) || best.z == 0;) {
      const Residue first = 1 + random_() % ((points_ - 1) / 2);
      if (is_tried[first] || std::gcd(first, points_) != 1) continue;
      const std::vector<Residue> candidates = orbit_of(first, generator_);
      improve(best, candidates);
      for (const Residue z : candidates) is_tried[z] = true;
      tried += candidates.size();
    }
    return best.z;
  }

  void improve(Choice& best, const std::vector<Residue>& candidates) {
    std::map<std::size_t, std::vector<double>> sums_by_period;
    std::vector<double> reversed;
    std::vector<double> kernel;
    for (const Orbit& orbit : orbits_) {
      const std::size_t period = orbit.points.size();
      reversed = orbit.excess;
      std::reverse(reversed.begin() + 1, reversed.end());
      kernel.resize(period);
      std::ranges::transform(orbit.points, kernel.begin(),
                             [&](Residue k) { return bernoulli(k * candidates.front()); });
      convolution_.add(reversed, kernel, sums_by_period.try_emplace(period, period).first->second);
    }
    std::vector<double> errors(candidates.size());
    for (const auto& [period, sums] : sums_by_period) {
      for (std::size_t first = 0; first < errors.size(); first += period) {
        for (std::size_t a = 0; a < period; ++a) errors[first + a] += sums[a];
      }
    }
    // Ties are common, and the smaller component wins them, whatever the rounding.
    const double rounding = 1e-16 * static_cast<double>(points_);
    for (std::size_t a = 0; a < errors.size(); ++a) {
      const Residue z = candidates[a];
      if (!is_used_[z] && errors[a] < best.error + (z < best.z ? rounding : -rounding)) {
        best = {z, errors[a]};
      }
    }
  }

  Residue points_;
  double weight_;
  Residue candidates_ = 0;
  Residue generator_ = 1;
  Residue chosen_ = 0;
  std::vector<bool> is_used_;
  std::vector<Orbit> orbits_;
  detail::Convolution convolution_;
  std::mt19937_64 random_;
};

Residue searched_divisor_of(Residue points) {
  if (points <= most_searched_points) return points;
  for (Residue divisor = most_searched_points; divisor >= least_extended_points; --divisor) {
    if (points % divisor == 0) return divisor;
  }
  throw UsageError(
      fmt::format("no rule can be constructed for {} points, which have no divisor from 2^16 to "
                  "2^22; use a power of two, or give a rule",
                  points));
}

}  // namespace

Rule construct_rule(int dimension, Index points) {
  if (dimension < 1 || dimension > most_dimensions || points < 1 || points > detail::most_points) {
    throw UsageError(
        fmt::format("a rule can be constructed for 1 to 2^16 dimensions and 1 to 2^40 points, not "
                    "{} and {}; give a rule",
                    dimension, points));
  }
  Rule rule{"the constructed rule", std::vector<std::uint64_t>(dimension, 1), points};
  if (points < 3) return rule;
  const auto all = static_cast<Residue>(points);
  const Residue searched = searched_divisor_of(all);
  ComponentSearch search(searched, std::min(1.0, 16.0 / dimension));
  std::ranges::generate(rule.generator, [&] { return search.next(); });
  // The searched rule stays as a sublattice, so the extended one is at least as good.
  std::mt19937_64 random;
  for (Residue& z : std::span(rule.generator).subspan(1)) {
    do {
      z = z % searched + searched * (random() % (all / searched));
    } while (std::gcd(z, all) != 1);
  }
  return rule;
}

}  // namespace pk::lattice
