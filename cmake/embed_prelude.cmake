# Writes OUTPUT, a C++ file that holds the text of FILES.
set(rows "")
foreach(path IN LISTS FILES)
  cmake_path(GET path STEM name)
  file(READ ${path} text)
  string(APPEND rows "      {\"${name}\", R\"prelude(${text})prelude\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"compiler/builtins/prelude/prelude.hpp\"

std::span<const kukri::builtins::PreludeSource> kukri::builtins::prelude_sources() {
  static constexpr PreludeSource kSources[] = {
${rows}  };
  return kSources;
}
")
