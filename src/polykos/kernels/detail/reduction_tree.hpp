#pragma once

#include <polykos/backend/detail/math.hpp>
#include <polykos/backend/fixed_team.hpp>
#include <polykos/kernels/detail/mailboxes.hpp>
#include <polykos/kernels/detail/steady_reducer.hpp>

// Tiles combine in one binary tree over their global numbers. A device's tiles are a few whole
// subtrees of it. The device reduces those, and only their roots travel.
namespace pk::detail {

/// No tiling has as many as 2^tree_height tiles.
inline constexpr int tree_height = 18;

/// The 2^height tiles from `first`, as far as they exist.
struct Subtree {
  int first = 0;
  int height = 0;

  POLYKOS_FUNCTION int end() const { return first + (1 << height); }
  /// Its place in a mailbox. A run of tiles has at most one left and one right child of a height.
  POLYKOS_FUNCTION int slot() const { return 2 * height + ((first >> height) & 1); }
  static constexpr int slot_count = 2 * (tree_height + 1);

  /// The largest subtree around `tile` within [begin, end), out of `count` tiles in all.
  POLYKOS_FUNCTION static Subtree around(int tile, int begin, int end, int count) {
    // The last subtree may reach past the last tile, but need not be taller than the whole tree.
    int height = end == count ? bit_width(count - 1) : bit_width(tile ^ end) - 1;
    if (begin > 0) height = lesser(height, bit_width(tile ^ (begin - 1)) - 1);
    return {tile >> height << height, height};
  }
};

/// One device's part of the tree.
template <class T>
struct LocalTree {
  int begin = 0;
  int end = 0;
  int count = 0;
  /// Room for `nodes_for(end - begin)` values, and as many counters.
  T* nodes = nullptr;
  unsigned* arrivals = nullptr;

  static constexpr int level_bits = 8;
  static_assert(Team::fan_in == 1 << level_bits);
  POLYKOS_FUNCTION static int level_size(int tiles, int bits) { return (tiles >> bits) + 2; }
  static Index nodes_for(Index tiles) { return tiles + tiles / 128 + 8; }

  /// Takes a tile's value up the tree, as long as this team is the last to finish among siblings.
  /// True if it reached `root`, whose value is then in `value`.
  template <class Reducer>
  POLYKOS_FUNCTION bool climb(const Team& team, const Reducer& reducer, int tile, Subtree root,
                              T& value) const {
    const int last = lesser(root.end(), count) - 1;
    int level_start = 0;
    for (int bits = 0; bits < root.height; bits += level_bits) {
      const int parent_bits = lesser(bits + level_bits, root.height);
      const int eldest = tile >> parent_bits << (parent_bits - bits);
      const int siblings = lesser(1 << (parent_bits - bits), (last >> bits) - eldest + 1);
      const int family = level_start + eldest - (begin >> bits);
      if (team.lane() == 0) nodes[family + (tile >> bits) - eldest] = value;
      if (!team.arrives_last(arrivals + family, siblings)) return false;
      value = team.combine(SteadyReducer<Reducer>{reducer}, nodes + family, siblings);
      level_start += level_size(end - begin, bits);
    }
    return true;
  }
};

/// Calls `visit(position, subtree)` for one device's subtrees, from its first tile to its last.
/// There are `count` tiles in all.
template <class Visit>
POLYKOS_FUNCTION void for_each_subtree(const MailboxTable& table, int count, int device,
                                       const Visit& visit) {
  const int begin = table.first_tile[device];
  const int end = table.first_tile[device + 1];
  for (int tile = begin, position = 0; tile < end; ++position) {
    const Subtree subtree = Subtree::around(tile, begin, end, count);
    visit(position, subtree);
    tile = subtree.end();
  }
}

/// Lists each mailbox's subtrees in `roots`, which has room for every slot of every mailbox.
template <class T>
POLYKOS_FUNCTION void fetch_subtrees(const Team& team, const MailboxTable& table, int count,
                                     T* roots, Index first_slot) {
  // Each lane fetches one root, so that the trips to other devices overlap.
  for (int job = team.lane(); job < table.devices * Subtree::slot_count; job += Team::size) {
    const int device = job % table.devices;
    const int wanted = job / table.devices;
    int slot = -1;
    for_each_subtree(table, count, device, [&](int position, Subtree subtree) {
      if (position == wanted) slot = subtree.slot();
    });
    if (slot < 0) continue;
    roots[device * Subtree::slot_count + wanted] =
        reinterpret_cast<const T*>(table.boxes[device])[first_slot + slot];
  }
  Team::barrier();
}

/// Joins the fetched `roots` into the largest subtrees within the table's tiles, for one mailbox.
template <class Reducer, class T>
POLYKOS_FUNCTION void grow_subtrees(const Reducer& reducer, const MailboxTable& table, int count,
                                    T* roots, T* mailbox) {
  const int begin = table.first_tile[0];
  const int end = table.first_tile[table.devices];
  int depth = 0;
  for (int device = 0; device < table.devices; ++device) {
    for_each_subtree(table, count, device, [&](int position, Subtree subtree) {
      const Subtree large = Subtree::around(subtree.first, begin, end, count);
      const bool is_last = subtree.end() >= lesser(large.end(), end);
      roots[depth++] = roots[device * Subtree::slot_count + position];
      for (int place = subtree.first >> subtree.height; depth > 1 && (is_last || place % 2 == 1);
           place /= 2) {
        --depth;
        reducer.join(roots[depth - 1], roots[depth]);
      }
      if (is_last) mailbox[large.slot()] = roots[--depth];
    });
  }
}

/// The root of the whole tree, in lane 0. `roots` has room for every slot of every mailbox.
template <class Reducer, class T>
POLYKOS_FUNCTION T join_subtrees(const Team& team, const Reducer& reducer,
                                 const MailboxTable& table, T* roots, Index first_slot = 0) {
  const int count = table.first_tile[table.devices];
  fetch_subtrees(team, table, count, roots, first_slot);
  if (team.lane() != 0) return reducer.identity();

  // The front of `roots` becomes a stack of subtrees that wait for their right siblings.
  const SteadyReducer<Reducer> steady{reducer};
  int depth = 0;
  for (int device = 0; device < table.devices; ++device) {
    for_each_subtree(table, count, device, [&](int position, Subtree subtree) {
      roots[depth++] = roots[device * Subtree::slot_count + position];
      for (int place = subtree.first >> subtree.height; place % 2 == 1; place /= 2) {
        --depth;
        steady.join(roots[depth - 1], roots[depth]);
      }
    });
  }
  for (; depth > 1; --depth) steady.join(roots[depth - 2], roots[depth - 1]);
  return depth == 0 ? reducer.identity() : roots[0];
}

}  // namespace pk::detail
