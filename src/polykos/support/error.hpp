#pragma once

#include <stdexcept>

namespace pk {

/// The base of every exception that Polykos throws. The message is one line that names the array,
/// kernel, file or device, and the way out.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A call, option or kernel breaks a rule of the library.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A file cannot be read, or does not hold what was asked for.
class InputError : public Error {
 public:
  using Error::Error;
};

/// There is no usable device, or one has failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// A device or the host has too little free memory.
class MemoryError : public Error {
 public:
  using Error::Error;
};

/// A file cannot be written.
class WriteError : public Error {
 public:
  using Error::Error;
};

}  // namespace pk
