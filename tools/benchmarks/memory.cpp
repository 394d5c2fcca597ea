// The C++ half of memory.py, which reads this process's memory between the rounds that it asks for.
//
// Its argument is the kernel's source. Each line of input names a case and a count. The answer, once that is done, is
// the bytes that malloc has in use.
#include <malloc.h>

#include <iostream>
#include <kukri/kukri.hpp>

namespace {

/// The source has a # wherever the number goes.
kukri::Kernel kernel_for(std::string source, int number) {
  for (std::size_t at = 0; (at = source.find('#', at)) != std::string::npos;)
    source.replace(at, 1, std::to_string(number));
  return kukri::Module::from_source(source).kernel("add" + std::to_string(number));
}

void serve(const std::string& source) {
  const kukri::Device device;
  const kukri::Launch shape{.grid = 2, .block = 32};
  const kukri::Buffer values(device, std::vector<std::int64_t>(64));
  const kukri::Kernel kept = kernel_for(source, 0);
  std::int64_t expected = 0;
  int serial = 0;
  std::string name;
  for (int count = 0; std::cin >> name >> count;) {
    for (int i = 0; i < count; ++i) {
      const kukri::Kernel kernel = name == "launch" ? kept : kernel_for(source, name == "same" ? 0 : ++serial);
      kernel.launch(device, shape, {values, i % 3});
      expected += i % 3;
    }
    if (values.to_host().back() != expected) throw std::runtime_error("the result is wrong");
#if __GLIBC_PREREQ(2, 33)
    const auto heap = mallinfo2();
#else
    const auto heap = mallinfo();
#endif
    std::cout << heap.uordblks + heap.hblkhd << '\n' << std::flush;
  }
}

}  // namespace

int main(int count, char** words) {
  try {
    if (count != 2) throw std::runtime_error("memory.py runs this program");
    serve(words[1]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
