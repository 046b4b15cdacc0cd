#include <array>
#include <limits>
#include <numeric>

#include <polykos/polykos.hpp>
#include <polykos/solve/spread.hpp>
#include <polykos/solve/tiles.hpp>

namespace pk::solve::detail {

/// Where a product finds its operand, on a device that has some of the rows.
struct GhostRows {
  GhostView<double> values;

  KOKKOS_INLINE_FUNCTION const GhostRows& of(const System& /*system*/, Vector /*vector*/) const {
    return *this;
  }
  KOKKOS_INLINE_FUNCTION double operator[](Index row) const { return values(row); }
};

struct CopyRows {
  double* to;
  const double* from;
  Rows rows;

  KOKKOS_INLINE_FUNCTION void operator()(const FixedTeam& team) const {
    const Index begin = rows.begin + team.rank() * tile_rows;
    const Index end = begin + tile_rows < rows.end ? begin + tile_rows : rows.end;
    for (Index i = begin + team.lane(); i < end; i += FixedTeam::size) to[i] = from[i];
  }
};

namespace {

/// A pointer to a device's shard that takes global indices.
template <class T, int Rank, class Layout>
T* origin_on(const Device& device, const View<T, Rank, Layout>& view) {
  const auto shard = device.strided_shard(view);
  return shard.data() - device.rows(view).begin * static_cast<Index>(shard.stride(0));
}

/// What a phase on the rows uses.
struct SystemViews {
  System outline;
  View<const Index> indptr;
  View<const std::int32_t> indices;
  View<const double> data;
  View<const double, 2> inverse_blocks;
  View<double, 2, LayoutLeft> vectors;
  View<double> projected;
  View<State> state;

  System on(const Device& device) const {
    System system = outline;
    system.indptr = origin_on(device, indptr);
    system.indices = origin_on(device, indices);
    system.data = origin_on(device, data);
    system.inverse_blocks = origin_on(device, inverse_blocks);
    system.vectors = origin_on(device, vectors);
    system.stride = static_cast<Index>(device.strided_shard(vectors).stride(1));
    system.projected = origin_on(device, projected);
    system.state = origin_on(device, state);
    return system;
  }
};

/// Room for each tile's sums, on the device that has its rows.
Array<Sums> sums_of_tiles(const Split& rows, int per_tile) {
  std::vector<Index> offsets(rows.size() + 1);
  for (Index row = 0; row <= rows.size(); ++row) {
    offsets[row] = divide_up(row, tile_rows) * per_tile;
  }
  return {RowMap(rows, "tiles", offsets).entries(), "sums of tiles"};
}

/// Every device adds all the tiles' sums, and so keeps the same scalars.
class SpreadSolver {
 public:
  SpreadSolver(const Group& group, const Problem& problem)
      : group_(group),
        problem_(problem),
        outline_(problem.plan.outline),
        row_map_(group, "indptr", problem.input.matrix->indptr,
                 std::lcm(tile_rows, Index{std::max(outline_.block_rows, 1)})),
        indices_(row_map_.entries(), "indices"),
        data_(row_map_.entries(), "data"),
        inverse_blocks_(row_map_.rows(), "inverse blocks", {outline_.rows, outline_.block_rows}),
        vectors_(row_map_.rows(), "vectors", {outline_.rows, outline_.vector_count()}),
        exchanged_(row_map_.rows(), "exchanged"),
        sums_(sums_of_tiles(row_map_.rows(), 1)),
        sums_of_passes_(sums_of_tiles(row_map_.rows(), outline_.most_passes())),
        projected_(group, "projected", std::max<Index>(outline_.projected_size(), 1)),
        state_(group, "state", 1) {
    deep_copy(indices_, problem.input.matrix->indices);
    deep_copy(data_, problem.input.matrix->data);
    deep_copy(inverse_blocks_, problem.plan.inverse_blocks);
    ghosts_ = Ghosts(row_map_.rows(), indices_);
  }

  bool solve(SpreadProgress& progress, const std::function<bool()>& should_stop) {
    while (std::ssize(progress.states) < problem_.columns()) {
      const Index column = std::ssize(progress.states);
      outline_.scale = problem_.scale(column);
      progress.vectors.empty() ? begin(column) : restore(progress);
      if (!iterate(should_stop)) {
        progress.state = state();
        progress.projected = to_vector(projected_);
        progress.vectors = to_vector(vectors_);
        return false;
      }
      queue_phases(*this, End{});
      copy_out(Vector::x);
      const std::vector<double> x = to_vector(exchanged_);
      progress.x.insert(progress.x.end(), x.begin(), x.end());
      progress.states.push_back(state());
    }
    return true;
  }

  template <class Phase>
  void queue(Phase /*phase*/, Stage during) {
    const Array<Sums>& sums = has_passes<Phase> ? sums_of_passes_ : sums_;
    if constexpr (has_operand<Phase>) {
      copy_out(Phase::operand);
      exchange_ghosts(exchanged_, ghosts_);
      queue_rows<Phase>(during, sums, GhostRows{ghosts_.read(exchanged_)});
    } else {
      queue_rows<Phase>(during, sums, OwnRows{});
    }
    if constexpr (has_sums<Phase>) queue_scalars<Phase>(during, sums);
  }

 private:
  State state() const { return to_vector(state_).front(); }

  SystemViews views() const {
    return {outline_,
            row_map_.read(),
            indices_.read(),
            data_.read(),
            inverse_blocks_.read(),
            vectors_.read_write(),
            projected_.read_write(),
            state_.read_write()};
  }

  // SetUp reads b and the guess from where it will write them.
  void begin(Index column) {
    deep_copy(state_, std::array{problem_.plan.first_state});
    const bool has_b = copy_in(Vector::b, problem_.b(column));
    const bool has_guess = copy_in(Vector::x, problem_.guess(column));
    for_each_device(
        "solve rows", group_,
        [views = views(), sums = sums_.write(), has_b, has_guess](const Device& device) {
          System system = views.on(device);
          if (has_b) system.given_b = system[Vector::b];
          if (has_guess) system.guess = system[Vector::x];
          const Rows rows = device.rows(views.vectors);
          pk::launch_teams(device.space(), "solve rows", divide_up(rows.size(), tile_rows),
                           SweepTiles<SetUp>{system, Stage::checking, origin_on(device, sums), 1,
                                             rows.begin / tile_rows});
        });
    queue_scalars<SetUp>(Stage::checking, sums_);
    queue_phases(*this, Check{});
  }

  void restore(SpreadProgress& progress) {
    deep_copy(state_, std::array{progress.state});
    deep_copy(projected_, progress.projected);
    deep_copy(vectors_, progress.vectors);
    progress.vectors = {};
  }

  /// Until the column is finished. Returns false if it was told to stop first.
  bool iterate(const std::function<bool()>& should_stop) {
    Stage stage = state().stage;
    if (stage == Stage::finished) return true;
    const auto look = [&](Progress& loop) {
      if (state().stage == Stage::checking) queue_check(*this, outline_);
      stage = state().stage;
      if (stage == Stage::finished || should_stop()) loop.stop();
    };
    repeat(group_, std::numeric_limits<int>::max(), [&] { queue_iterations(*this, outline_); },
           {.hook_every = 1, .hook = look});
    return stage == Stage::finished;
  }

  template <class Phase, class Operands>
  void queue_rows(Stage during, const Array<Sums>& tile_sums, const Operands& operands) {
    for_each_device(
        "solve rows", group_,
        [views = views(), sums = tile_sums.write(), during, operands](const Device& device) {
          const Rows rows = device.rows(views.vectors);
          pk::launch_teams(
              device.space(), "solve rows", divide_up(rows.size(), tile_rows),
              SweepTiles<Phase, Operands>{views.on(device), during, origin_on(device, sums),
                                          sums_per_tile<Phase>(views.outline),
                                          rows.begin / tile_rows, operands});
        });
  }

  template <class Phase>
  void queue_scalars(Stage during, const Array<Sums>& tile_sums) {
    all_gather(tile_sums);
    for_each_device("solve scalars", group_,
                    [views = views(), sums = tile_sums.read_all(), during](const Device& device) {
                      pk::launch_teams(
                          device.space(), "solve scalars", 1,
                          Conclude<Phase>{views.on(device), during, origin_on(device, sums),
                                          sums_per_tile<Phase>(views.outline)});
                    });
  }

  void copy_out(Vector from) {
    for_each_device("solve copy", group_,
                    [views = views(), to = exchanged_.write(), from](const Device& device) {
                      const Rows rows = device.rows(to);
                      pk::launch_teams(
                          device.space(), "solve copy", divide_up(rows.size(), tile_rows),
                          CopyRows{origin_on(device, to), views.on(device)[from], rows});
                    });
  }

  bool copy_in(Vector to, std::span<const double> values) {
    if (values.empty()) return false;
    deep_copy(exchanged_, values);
    for_each_device("solve copy", group_,
                    [views = views(), from = exchanged_.read(), to](const Device& device) {
                      const Rows rows = device.rows(from);
                      pk::launch_teams(
                          device.space(), "solve copy", divide_up(rows.size(), tile_rows),
                          CopyRows{views.on(device)[to], origin_on(device, from), rows});
                    });
    return true;
  }

  Group group_;
  const Problem& problem_;
  System outline_;
  RowMap row_map_;
  Array<std::int32_t> indices_;
  Array<double> data_;
  Array<double, 2> inverse_blocks_;
  Array<double, 2, LayoutLeft> vectors_;
  /// One of the vectors at a time, on its way to other devices or to and from the host.
  Array<double> exchanged_;
  Ghosts ghosts_;
  Array<Sums> sums_;
  Array<Sums> sums_of_passes_;
  Replicated<double> projected_;
  Replicated<State> state_;
};

}  // namespace

bool solve_spread(const Group& group, const Problem& problem, SpreadProgress& progress,
                  const std::function<bool()>& should_stop) {
  return SpreadSolver(group, problem).solve(progress, should_stop);
}

}  // namespace pk::solve::detail
