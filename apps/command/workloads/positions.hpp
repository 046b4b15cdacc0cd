#pragma once

#include <string>
#include <vector>

#include <polykos/io/reader.hpp>

namespace pk::command {

/// Opens points of a plane: one input of N x 2, a table with two numeric columns, or `FILE:A,B`,
/// which names two columns, datasets or fields. Throws InputError for any other shape.
std::vector<io::Reader> open_positions(const std::string& location, const io::ReadOptions& options);

/// The values of one input, or those of several of one length in turn.
std::vector<double> read_interleaved(const std::vector<io::Reader>& inputs);

}  // namespace pk::command
