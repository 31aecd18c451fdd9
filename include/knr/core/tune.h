#pragma once
#include <cstdlib>
inline double Tune(const char* name, double fallback) {
  const char* v = std::getenv(name);
  return v ? std::atof(v) : fallback;
}
