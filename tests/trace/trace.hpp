#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace pk::test {

using Json = nlohmann::json;

/// A trace file, read by an independent parser.
class Trace {
 public:
  explicit Trace(const std::filesystem::path& path);

  const Json& header() const { return document_.at("otherData"); }
  const Json& footer() const { return document_.at("metadata"); }
  /// The events that have all these members, among their own or their arguments, in order of time.
  /// The arguments become members of each event.
  std::vector<Json> with(const Json& members) const;
  std::size_t count(const Json& members) const { return with(members).size(); }
  /// Expects a complete trace whose devices and tracks are declared, with no overlap on a track.
  void expect_well_formed() const;

 private:
  Json document_;
};

inline double start_of(const Json& event) { return event.at("ts").get<double>(); }
inline double end_of(const Json& event) { return start_of(event) + event.at("dur").get<double>(); }

}  // namespace pk::test
