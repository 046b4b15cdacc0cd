#include <fmt/format.h>

#include <cstring>
#include <utility>

#include <polykos/io/detail/source.hpp>
#include <polykos/io/detail/text.hpp>
#include <polykos/support/error.hpp>

namespace pk::io::detail {
namespace {

class ComplexSource final : public Source {
 public:
  ComplexSource(Description about, std::unique_ptr<Source> real, std::unique_ptr<Source> imaginary)
      : Source(std::move(about)), real_(std::move(real)), imaginary_(std::move(imaginary)) {}

  void read(Interval /*elements*/, std::byte* /*out*/) const override {
    throw InputError(
        fmt::format("{} is a compound dataset of complex numbers, where real ones are needed; name "
                    "{} or {}",
                    about().name, real_->about().name, imaginary_->about().name));
  }

  const Source& real_part() const override { return *real_; }
  const Source* imaginary_part() const override { return imaginary_.get(); }

 private:
  std::unique_ptr<Source> real_;
  std::unique_ptr<Source> imaginary_;
};

}  // namespace

std::unique_ptr<Source> complex_source(const Location& location, std::unique_ptr<Source> real,
                                       std::unique_ptr<Source> imaginary) {
  Source::Description about = real->about();
  about.location = location;
  about.name = printable(location);
  return std::make_unique<ComplexSource>(std::move(about), std::move(real), std::move(imaginary));
}

void read_complex(const Source& source, ElementType type, Index count, void* out,
                  const std::function<void(const Source&, std::byte*)>& read_part) {
  const auto interleave = [&]<class Part>(Part /*zero*/) {
    std::vector<Part> parts(2 * count);
    read_part(source.real_part(), reinterpret_cast<std::byte*>(parts.data()));
    if (const Source* imaginary = source.imaginary_part()) {
      read_part(*imaginary, reinterpret_cast<std::byte*>(&parts[count]));
    }
    for (Index k = 0; k < count; ++k) {
      const std::array pair{parts[k], parts[count + k]};
      std::memcpy(static_cast<std::byte*>(out) + k * sizeof(pair), pair.data(), sizeof(pair));
    }
  };
  return type == ElementType::float32 ? interleave(float{}) : interleave(double{});
}

}  // namespace pk::io::detail
