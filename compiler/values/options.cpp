#include "compiler/values/options.hpp"

namespace kukri {

Options Options::under(const Options& compilation) const {
  Options both = *this;
  both.fastmath = fastmath || compilation.fastmath;
  both.lineinfo = lineinfo || compilation.lineinfo;
  both.sanitize = sanitize || compilation.sanitize;
  both.weak_literals = weak_literals || compilation.weak_literals;
  both.optimize = optimize && compilation.optimize;
  both.fma = fma && compilation.fma;
  both.cache = cache || compilation.cache;
  if (cache_folder.empty()) both.cache_folder = compilation.cache_folder;
  if (!boundscheck) both.boundscheck = compilation.boundscheck;
  return both;
}

}  // namespace kukri
