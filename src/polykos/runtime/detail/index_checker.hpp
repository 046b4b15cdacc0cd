#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include <polykos/runtime/detail/index_report.hpp>
#include <polykos/runtime/detail/operation.hpp>

namespace pk::detail {

/// What a report from some place means.
enum class Fault {
  foreign_row,
  out_of_range,
  not_a_ghost,
  added_too_far,
  listed,  ///< The index came from an array, which is named in place of the kernel.
  unlisted,
  wrote_listed_read,
  beyond_halo,  ///< This and the rest are faults of fields.
  wrote_halo,
  wrote_box_halo,
  wrote_table,
  lacked_rows,
  wrote_twice,
  wrote_alike,   ///< Only a doubt.
  beyond_radius  ///< Of a stencil's window.
};

/// The host's side of index checking: it numbers the places that may report, and words the error.
class IndexChecker {
 public:
  explicit IndexChecker(const std::shared_ptr<Executor>& executor);
  ~IndexChecker();
  IndexChecker(const IndexChecker&) = delete;
  IndexChecker& operator=(const IndexChecker&) = delete;

  IndexReport* report() const { return buffer_->data<IndexReport>(); }
  int site(const std::string& kernel, const std::string& array, Fault fault);
  /// Throws UsageError, once, if a kernel has reported.
  void throw_if_reported();
  /// The warnings that kernels have left since the last call.
  std::vector<std::string> take_doubts();

 private:
  const std::tuple<std::string, std::string, Fault>& place_of(int site) const;

  Executor& executor_;
  BufferPtr buffer_;
  std::map<std::tuple<std::string, std::string, Fault>, int> sites_;
};

}  // namespace pk::detail
