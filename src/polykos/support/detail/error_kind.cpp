#include <new>

#include <polykos/support/detail/error_kind.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {

ErrorKind kind_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const UsageError&) {
    return ErrorKind::usage;
  } catch (const InputError&) {
    return ErrorKind::input;
  } catch (const DeviceError&) {
    return ErrorKind::device;
  } catch (const MemoryError&) {
    return ErrorKind::memory;
  } catch (const std::bad_alloc&) {
    return ErrorKind::memory;
  } catch (const WriteError&) {
    return ErrorKind::write;
  } catch (...) {
    return ErrorKind::other;
  }
}

std::string message_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::bad_alloc&) {
    return "the host is out of memory; use a smaller size";
  } catch (const std::exception& known) {
    return known.what();
  } catch (...) {
    return "it threw something that is no std::exception";
  }
}

std::exception_ptr error_of(ErrorKind kind, const std::string& message) {
  if (kind == ErrorKind::usage) return std::make_exception_ptr(UsageError(message));
  if (kind == ErrorKind::input) return std::make_exception_ptr(InputError(message));
  if (kind == ErrorKind::device) return std::make_exception_ptr(DeviceError(message));
  if (kind == ErrorKind::memory) return std::make_exception_ptr(MemoryError(message));
  if (kind == ErrorKind::write) return std::make_exception_ptr(WriteError(message));
  return std::make_exception_ptr(Error(message));
}

}  // namespace pk::detail
