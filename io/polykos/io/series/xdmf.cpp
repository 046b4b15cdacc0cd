#include <polykos/io/series/xdmf.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iterator>
#include <numeric>
#include <utility>

#include <polykos/io/checkpoint/checksum.hpp>
#include <polykos/io/detail/text.hpp>
#include <polykos/io/hdf5/vtk_image.hpp>
#include <polykos/io/output_file.hpp>
#include <polykos/support/error.hpp>

namespace pk::io::detail {
namespace {

constexpr std::string_view xdmf_title =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- Polykos frames, format ";

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    const bool is_markup = std::string_view("<>&\"").find(letter) != std::string_view::npos;
    escaped += is_markup ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return escaped;
}

// A reader takes what comes before a colon for a kind of storage, unless one is given.
std::string file_reference(const std::filesystem::path& series) {
  const std::string name = series.filename();
  return name.find(':') == std::string::npos ? name : "FILE:" + name;
}

std::string number_type(ElementType type) {
  const std::string_view name = name_of(type);
  const char* kind = name.starts_with("float") ? "Float" : size_of(type) == 1 ? "Char" : "Int";
  return fmt::format(R"(NumberType="{}{}" Precision="{}")", name.starts_with('u') ? "U" : "", kind,
                     size_of(type));
}

std::string listed(const std::vector<double>& values) {
  return fmt::format(
      R"(<DataItem Format="XML" NumberType="Float" Precision="8" Dimensions="{}">{}</DataItem>)",
      values.size(), fmt::join(values, " "));
}

// Readers put a mesh of two dimensions in the plane of y and z, so every mesh has three.
std::vector<Index> three_extents(std::vector<Index> shape) {
  shape.insert(shape.begin(), 3 - shape.size(), 1);
  return shape;
}

std::string mesh_of(const std::vector<Index>& shape, std::vector<std::vector<double>> axes) {
  axes.resize(shape.size());
  axes.insert(axes.begin(), 3 - shape.size(), {});
  const std::vector<Index> extents = three_extents(shape);
  std::vector<double> origin;
  std::vector<double> spacing;
  std::string lists;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (const std::optional<EvenAxis> even = as_even(axes[axis]); even && even->spacing > 0) {
      origin.push_back(even->origin);
      spacing.push_back(even->spacing);
    }
  }
  const bool is_even = origin.size() == 3;
  for (int axis = 2; axis >= 0 && !is_even; --axis) {
    if (axes[axis].empty()) {
      axes[axis].resize(extents[axis]);
      std::iota(axes[axis].begin(), axes[axis].end(), 0);
    }
    lists += listed(axes[axis]);
  }
  return fmt::format(
      "<Topology TopologyType=\"{}\" Dimensions=\"{}\"/>\n<Geometry "
      "GeometryType=\"{}\">{}</Geometry>\n",
      is_even ? "3DCoRectMesh" : "3DRectMesh", fmt::join(extents, " "),
      is_even ? "ORIGIN_DXDYDZ" : "VXVYVZ", is_even ? listed(origin) + listed(spacing) : lists);
}

}  // namespace

Xdmf::Xdmf(std::filesystem::path path, const std::filesystem::path& series, CheckpointLayout frame,
           const std::vector<std::vector<double>>& axes)
    : path_(std::move(path)),
      frame_(std::move(frame)),
      dataset_(xml_text(file_reference(series) + ":/frames/" + frame_.name)),
      mesh_(mesh_of(frame_.shape, axes)) {
  const TextWriter trial(path_);
  std::error_code ignored;
  if (exists(path_, ignored) && !is_empty_or_starts_with(canonical(path_, ignored), xdmf_title)) {
    throw UsageError(fmt::format(
        "the frames' description would replace {}, which Polykos did not write; move that, or "
        "choose another name for {}",
        printable(path_.native()), printable(series.native())));
  }
}

void Xdmf::write(std::span<const Index> steps) const {
  // Long lists of coordinates are given once, and later grids include them.
  constexpr std::size_t most_repeated_bytes = 1024;
  constexpr std::string_view first_mesh =
      "<xi:include xpointer=\"xpointer(/Xdmf/Domain/Grid/Grid[1]/*[self::Topology or "
      "self::Geometry])\"/>\n";
  const std::string extents = fmt::format("{}", fmt::join(frame_.shape, " "));
  const std::string name = xml_text(frame_.name);
  const std::string type = number_type(frame_.type);
  const std::vector<int> zeros(frame_.shape.size(), 0);
  const std::vector<int> ones(frame_.shape.size(), 1);

  TextWriter file(path_);
  file.write(fmt::format(
      "{}1 -->\n<Xdmf Version=\"2.0\" xmlns:xi=\"http://www.w3.org/2001/XInclude\">\n<Domain>\n"
      "<Grid Name=\"frames\" GridType=\"Collection\" CollectionType=\"Temporal\">\n",
      xdmf_title));
  for (std::size_t frame = 0; frame < steps.size(); ++frame) {
    const std::string_view mesh =
        frame == 0 || mesh_.size() <= most_repeated_bytes ? mesh_ : first_mesh;
    file.write(fmt::format(
        R"(<Grid Name="{name}" GridType="Uniform">
<Time Value="{step}"/>
{mesh}<Attribute Name="{name}" AttributeType="Scalar" Center="Node">
<DataItem ItemType="HyperSlab" {type} Dimensions="{points}">
<DataItem Format="XML" NumberType="Int" Dimensions="3 {rank}">{frame} {zeros} 1 {ones} 1 {extents}</DataItem>
<DataItem Format="HDF" {type} Dimensions="{frames} {extents}">{dataset}</DataItem>
</DataItem>
</Attribute>
</Grid>
)",
        fmt::arg("name", name), fmt::arg("step", steps[frame]), fmt::arg("mesh", mesh),
        fmt::arg("type", type), fmt::arg("points", fmt::join(three_extents(frame_.shape), " ")),
        fmt::arg("rank", ones.size() + 1), fmt::arg("frame", frame),
        fmt::arg("zeros", fmt::join(zeros, " ")), fmt::arg("ones", fmt::join(ones, " ")),
        fmt::arg("extents", extents), fmt::arg("frames", steps.size()),
        fmt::arg("dataset", dataset_)));
  }
  file.write("</Grid>\n</Domain>\n</Xdmf>\n");
  file.commit();
}

}  // namespace pk::io::detail
