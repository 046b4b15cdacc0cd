#include <dlfcn.h>
#include <unistd.h>

#include <memory>
#include <span>

#include <polykos/trace/detail/environment.hpp>
#include <polykos/trace/location.hpp>

namespace pk {
namespace {

namespace fs = std::filesystem;

/// Where the loader looks for this program's libraries. The installed package adds its own folder
/// to the RUNPATH of whatever links it.
std::vector<fs::path> library_folders() {
  const std::unique_ptr<void, int (*)(void*)> program(dlopen(nullptr, RTLD_LAZY), dlclose);
  Dl_serinfo size{};
  if (!program || dlinfo(program.get(), RTLD_DI_SERINFOSIZE, &size) != 0) return {};
  std::vector<Dl_serinfo> buffer(size.dls_size / sizeof(Dl_serinfo) + 1, size);
  if (dlinfo(program.get(), RTLD_DI_SERINFO, buffer.data()) != 0) return {};
  const Dl_serpath* const paths = buffer.front().dls_serpath;
  std::vector<fs::path> folders;
  for (const Dl_serpath& path : std::span(paths, size.dls_cnt)) folders.emplace_back(path.dls_name);
  return folders;
}

}  // namespace

fs::path trace_path(const std::string& option) {
  std::string name = option.empty() ? detail::environment_value("POLYKOS_TRACE") : option;
  for (std::size_t at = 0; (at = name.find("%p", at)) != std::string::npos;) {
    name.replace(at, 2, std::to_string(getpid()));
  }
  return name;
}

std::optional<fs::path> find_tracer() {
  std::error_code ignored;
  if (const std::string named = detail::environment_value("POLYKOS_TRACER"); !named.empty()) {
    return fs::absolute(named, ignored);
  }
  const fs::path here = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  std::vector<fs::path> folders = library_folders();
  folders.insert(folders.begin(), {here, here.parent_path() / "lib", here.parent_path() / "lib64"});
  folders.emplace_back(POLYKOS_TRACER_FOLDER);
  for (const fs::path& folder : folders) {
    const fs::path tracer = folder / detail::tracer_name;
    if (fs::exists(tracer, ignored)) return fs::absolute(tracer, ignored);
  }
  return std::nullopt;
}

std::vector<std::pair<std::string, std::string>> trace_environment(const fs::path& folder) {
  std::vector<std::pair<std::string, std::string>> variables;
  variables.emplace_back(detail::trace_folder_variable, fs::absolute(folder));
  if (const auto tracer = find_tracer())
    variables.emplace_back(detail::injection_variable, *tracer);
  return variables;
}

}  // namespace pk
