#pragma once

#include <dlfcn.h>

#include <string>

namespace pk {

/// A library that is opened by name, so that a program starts without it. It is never closed, since
/// drivers keep threads in theirs. Any thread may use it.
class SharedLibrary {
 public:
  /// Whether its symbols are also found through the program, and by libraries opened later.
  enum class Scope {
    local,  ///< They are found through this object alone.
    global  ///< They are found in those ways too.
  };

  /// The program, with the libraries that it links and those of global scope.
  SharedLibrary() : handle_(dlopen(nullptr, RTLD_LAZY)) {}

  /// Does not throw if the file cannot be loaded: `failure` then has the cause.
  explicit SharedLibrary(const std::string& file, Scope scope = Scope::local)
      : handle_(dlopen(file.c_str(),
                       scope == Scope::global ? RTLD_LAZY | RTLD_GLOBAL : RTLD_NOW | RTLD_LOCAL)),
        failure_(handle_ == nullptr ? dlerror() : "") {}

  /// Empty if it was loaded.
  const std::string& failure() const { return failure_; }

  /// A function or variable of this type. Null if there is none, or no library.
  template <class T>
  T* find(const char* name) const {
    return reinterpret_cast<T*>(handle_ != nullptr ? dlsym(handle_, name) : nullptr);
  }

 private:
  void* handle_;
  std::string failure_;
};

}  // namespace pk
