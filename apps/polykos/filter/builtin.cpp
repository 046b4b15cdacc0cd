#include <algorithm>

#include <polykos/filter/builtin.hpp>
#include <polykos/filter/particle_filter.hpp>

namespace pk::filter::detail {

Result run_builtin(const Group& group, const BuiltinModel& model, std::span<const double> series,
                   const Options& options) {
  return std::visit(
      [&]<class Model>(const Model& chosen) {
        std::vector<ObservationOf<Model>> observations(series.size() /
                                                       component_count<ObservationOf<Model>>);
        const std::span<std::byte> bytes = std::as_writable_bytes(std::span(observations));
        std::copy_n(std::as_bytes(series).begin(), bytes.size(), bytes.begin());
        return ParticleFilter<Model>(group, chosen, observations, options).run();
      },
      model);
}

}  // namespace pk::filter::detail
