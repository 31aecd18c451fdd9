#pragma once

#include <stdexcept>

namespace knr {

// Misuse or bad input. The message names the argument and its value. Numerical trouble is a status
// in a summary instead, and a failure of the operating system is a std::system_error.
class Error : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

// The Error for a task, option, key or other name that does not exist.
class UnknownName : public Error {
 public:
  using Error::Error;
};

}  // namespace knr
