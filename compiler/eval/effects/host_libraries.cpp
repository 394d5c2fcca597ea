#include "compiler/eval/effects/host_libraries.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "compiler/eval/python/library.hpp"

namespace kukri::eval {
namespace {

using Paths = std::set<std::string, std::less<>>;

/// Each of the names that spaces separate, after the prefix.
Paths paths(std::string_view prefix, std::string_view names) {
  Paths all;
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(' '));
    all.insert(std::string(prefix) + std::string(name));
    names.remove_prefix(std::min(names.size(), name.size() + 1));
  }
  return all;
}

struct Listing {
  std::string_view prefix, names;
  Conduct conduct;
};

constexpr Listing kFunctions[] = {
    {"",
     "len int float complex bool str repr ascii format hex oct bin ord chr hash id range isinstance issubclass "
     "callable hasattr input",
     {Manner::Counts}},
    {"", "math.* cmath.* statistics.* time.* json.dumps pickle.dumps pprint.pformat os.path.*", {Manner::Counts}},
    {"", "json.dump pickle.dump", {Manner::Computes, 1}},
    {"cuda.", "grid gridsize", {Manner::Counts}},
    {"",
     "print abs round pow divmod any all bytes dir pprint.pprint pprint.pp open().write "
     "open().writelines sys.stdout.write sys.stderr.write os.listdir",
     {Manner::Computes}},
    {"numpy.",
     "save savez savez_compressed savetxt testing.* allclose isclose array_equal array2string shape size ndim "
     "linalg.* polyfit polyval interp convolve correlate histogram histogram2d bincount searchsorted digitize where "
     "nonzero flatnonzero argwhere count_nonzero argsort cov corrcoef cross kron inner vdot gradient average zeros "
     "ones empty eye arange linspace logspace zeros_like ones_like empty_like iinfo finfo",
     {Manner::Computes}},
    {"numpy.",
     "sqrt cbrt square exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh tanh abs "
     "absolute fabs sign negative floor ceil trunc rint isnan isinf isfinite logical_not deg2rad rad2deg radians "
     "degrees",
     {Manner::Computes, 1}},
    {"numpy.",
     "add subtract multiply divide true_divide floor_divide mod power minimum maximum arctan2 hypot logical_and "
     "logical_or dot matmul outer sum prod mean std var min max amin amax argmin argmax any all cumsum cumprod round "
     "around median ptp trace nansum nanmean nanmin nanmax fft.*",
     {Manner::Computes, 2}},
    {"numpy.", "clip percentile quantile", {Manner::Computes, 3}},
    {"", "matplotlib.* pylab.plot pylab.imshow seaborn.* plotly.* logging.* warnings.*", {Manner::Observes}},
    {"",
     "cuda.to_device cuda.device_array_like cuda.pinned_array_like numba.typeof cupy.array cupy.asarray torch.tensor "
     "jax.numpy.array",
     {Manner::Observes}},
    {"", "numpy.array numpy.copy numpy.sort numpy.unique numpy.roll numpy.repeat", {Manner::Copies}},
    {"", "list tuple set frozenset sorted min max sum next random.choice random.sample", {Manner::Picks}},
    {"",
     "dict zip enumerate reversed iter slice vars copy.copy copy.deepcopy os.getenv os.environ.get tqdm.tqdm "
     "tqdm.auto.tqdm itertools.chain itertools.product itertools.combinations itertools.permutations itertools.islice",
     {Manner::Views}},
    {"numpy.",
     "generic asarray ascontiguousarray asfortranarray reshape ravel transpose squeeze flip diag diff real imag tile "
     "append pad meshgrid broadcast_to expand_dims full full_like vstack hstack column_stack dtype",
     {Manner::Views}},
    {"numpy.", "concatenate stack", {Manner::Views, 2}},
    {"", "type", {Manner::Views, 1}},
    {"",
     "staticmethod classmethod property cuda.jit cuda.jit() cuda.reduce nvtx.annotate nvtx.annotate() functools.wraps "
     "functools.wraps() functools.cache functools.lru_cache functools.lru_cache() functools.cached_property "
     "abc.abstractmethod dataclasses.dataclass dataclasses.dataclass() pytest.mark.* pytest.fixture pytest.fixture()",
     {Manner::Decorates}},
    {"numba.",
     "jit jit() njit njit() vectorize vectorize() guvectorize guvectorize() register_jitable",
     {Manner::Decorates}},
};

constexpr Listing kMethods[] = {
    {"",
     "append extend insert pop remove clear sort reverse update setdefault popitem add discard difference_update "
     "intersection_update symmetric_difference_update fill put resize itemset partition byteswap setfield setflags "
     "send throw close",
     {Manner::Unknown}},
    {"", "index count format join startswith endswith tobytes", {Manner::Counts}},
    {"", "tofile argsort nonzero searchsorted", {Manner::Computes}},
    {"", "sum prod mean std var min max argmin argmax any all cumsum cumprod dot trace ptp", {Manner::Computes, 1}},
    {"", "clip", {Manner::Computes, 2}},
    {"", "copy astype flatten tolist item", {Manner::Copies, 1}},
    {"", "round take choose compress", {Manner::Views, 1}},
    {"", "get keys values items", {Manner::Picks}},
    {"", "conj conjugate", {Manner::Views, 0}},
};

constexpr std::string_view kStandardModules =
    "__future__ abc argparse array ast atexit bisect builtins cmath collections contextlib copy csv ctypes "
    "dataclasses datetime decimal enum fractions functools gc glob hashlib heapq importlib inspect io itertools json "
    "logging math multiprocessing numbers operator os pathlib pickle pkgutil platform pprint queue random re runpy "
    "shutil statistics string struct subprocess sys tempfile textwrap threading time timeit traceback types typing "
    "unittest warnings weakref";

struct Lists {
  Lists() {
    for (const Listing& listing : kFunctions) {
      for (const std::string& path : paths(listing.prefix, listing.names)) functions[path] = listing.conduct;
    }
    for (const Listing& listing : kMethods) {
      for (const std::string& name : paths(listing.prefix, listing.names)) methods[name] = listing.conduct;
    }
    installed.merge(paths("", "numpy numba cuda"));
    existing.merge(paths("typing.", "Any Callable ClassVar Dict Iterable List Optional Sequence Tuple Union"));
    for (const auto& entry : functions) list(entry.first);
    for (const Paths* each : {&existing, &infallible, &managers, &bases, &annotators, &reflective, &named}) {
      for (const std::string& path : *each) list(path);
    }
  }

  /// With each of the paths that lead to it.
  void list(const std::string& path) {
    for (std::size_t end = 0; (end = path.find_first_of(".(", end + 1)) != std::string::npos;)
      listed.insert(path.substr(0, end));
    listed.insert(path);
  }

  std::map<std::string, Conduct, std::less<>> functions, methods;
  Paths installed = paths("", kStandardModules);
  Paths well_known = paths("",
                           "asyncio base64 codecs colorsys concurrent configparser getopt gzip locale mmap optparse "
                           "secrets signal socket sqlite3 tarfile tomllib urllib uuid xml zipfile zlib "
                           "IPython PIL astropy click cupy cv2 h5py jax matplotlib mpi4py nvtx pandas plotly pyarrow "
                           "pylab pytest scipy seaborn sklearn sympy tensorflow torch tqdm yaml");
  Paths existing = paths("",
                         "__future__.* contextlib.suppress importlib.import_module abc.ABC abc.ABCMeta "
                         "dataclasses.InitVar os.environ os.path pathlib.Path "
                         "sys.argv sys.exit sys.path sys.stderr sys.stdout sys.version_info time.perf_counter "
                         "time.time logging.getLogger warnings.catch_warnings warnings.filterwarnings "
                         "warnings.simplefilter numpy.ndarray numpy.linalg numpy.random numba.config numba.prange "
                         "numba.block numba.tile numba.warp numba.literal_unroll numba.overload cuda.jit_module "
                         "cuda.libdevice cuda.random "
                         "cuda.random.create_xoroshiro128p_states cuda.random.xoroshiro128p_uniform_float32 "
                         "cuda.random.xoroshiro128p_uniform_float64 cuda.random.xoroshiro128p_normal_float32 "
                         "cuda.random.xoroshiro128p_normal_float64");
  Paths infallible = paths("warnings.", "catch_warnings catch_warnings() filterwarnings simplefilter");
  Paths managers = paths("",
                         "open() numpy.* cuda.* cupy.* h5py.* matplotlib.* nvtx.* pathlib.* tempfile.* threading.* "
                         "torch.* tqdm.* warnings.* contextlib.nullcontext() contextlib.redirect_stdout()");
  Paths bases = paths("", "torch.* typing.Generic unittest.TestCase");
  Paths annotators = paths("nvtx.", "annotate annotate()");
  Paths reflective = paths("",
                           "__import__ __main__ __main__.* gc.get_objects gc.get_referrers get_ipython().* "
                           "importlib.import_module importlib.reload importlib.machinery.* "
                           "importlib.util.module_from_spec inspect.currentframe inspect.getmodule inspect.stack "
                           "pkgutil.resolve_name runpy.* sys._getframe sys.modules sys.modules.* unittest.mock.patch");
  /// Those that the evaluator looks for by name.
  Paths named = paths("",
                      "builtins dataclasses.KW_ONLY typing_extensions.ClassVar site.addsitedir sys.path.* os._exit "
                      "numpy.errstate numpy.geterr().* numpy.seterr().* warnings.filters.*");
  Paths listed;
};

const Lists& lists() {
  static const auto* const all = new Lists;
  return *all;
}

/// The path's own entry, or else the nearest that ends in "*" and covers it.
template <class Table>
auto entry_for(const Table& table, std::string_view path) {
  auto found = table.find(path);
  while (found == table.end() && path.find('.') != std::string_view::npos) {
    path = path.substr(0, path.rfind('.'));
    found = table.find(std::string(path) + ".*");
  }
  return found;
}

bool covers(const Paths& table, std::string_view path) { return entry_for(table, path) != table.end(); }
std::string_view root_of(std::string_view path) { return path.substr(0, path.find_first_of(".(")); }

}  // namespace

Conduct conduct_of(std::string_view path) {
  const auto found = entry_for(lists().functions, path);
  return found != lists().functions.end() ? found->second : Conduct();
}

Conduct conduct_of_method(std::string_view name) {
  if (name.starts_with("__")) return {};
  const auto found = lists().methods.find(name);
  return found != lists().methods.end() ? found->second : Conduct{Manner::Views};
}

std::string listed_path(std::string_view path) {
  if (root_of(path) == path) return std::string(path);
  const auto found = entry_for(lists().listed, path);
  return found != lists().listed.end() ? *found : std::string(root_of(path)) + ".?";
}

bool is_gone_with_numpy_2(std::string_view path) {
  return path == "numpy.Inf" || path == "numpy.NaN" || path == "numpy.float_" || path == "numba.float_" ||
         path == "cuda.float_";
}

bool certainly_exists(std::string_view path) {
  if (lists().installed.contains(path) || covers(lists().existing, path)) return true;
  return is_always_installed(path) && !is_gone_with_numpy_2(path) && is_implemented(path);
}

bool never_raises(std::string_view path) { return lists().infallible.contains(path); }

bool is_always_installed(std::string_view path) {
  return lists().installed.contains(root_of(path)) || python_builtin(Name(root_of(path)));
}

bool is_well_known(std::string_view path) {
  return is_always_installed(path) || lists().well_known.contains(root_of(path));
}

bool lets_exceptions_through(std::string_view path) { return covers(lists().managers, path); }
bool leaves_subclasses_alone(std::string_view path) { return covers(lists().bases, path); }
bool only_annotates(std::string_view path) { return covers(lists().annotators, path); }
bool reaches_modules(std::string_view path) { return covers(lists().reflective, path); }

}  // namespace kukri::eval
