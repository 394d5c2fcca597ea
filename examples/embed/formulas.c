/* The C API: takes formulas from its user, and tabulates them in one launch over a tuple of functions.
 *
 *   formulas 'x * x' 'math.sin(x)'
 *
 * With no arguments it uses formulas of its own, and checks the table against plain C. */
#include <kukri/kukri.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { POINTS = 1000, MOST_FORMULAS = 16 };

static const char tabulate_source[] =
    "from kukri import cuda\n"
    "\n"
    "@cuda.jit\n"
    "def tabulate(table, xs, formulas):\n"
    "    column, row = cuda.grid(2)\n"
    "    if column < xs.size:\n"
    "        table[row, column] = formulas[row](xs[column])\n";

static double xs[POINTS];
static double table[MOST_FORMULAS][POINTS];

static void stop_if(kukri_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", error->message);
  kukri_error_free(error);
  exit(1);
}

/* Each formula gets a module of its own, which the value keeps alive. */
static kukri_value* function_of(const char* formula) {
  char source[1024];
  const int size = snprintf(source, sizeof source, "import math\ndef formula(x):\n    return %s\n", formula);
  if (size < 0 || size >= (int)sizeof source) {
    fputs("the formula is too long\n", stderr);
    exit(1);
  }
  kukri_module* module = NULL;
  kukri_value* function = NULL;
  stop_if(kukri_module_from_source(source, size, "<formula>", NULL, 0, &module));
  stop_if(kukri_module_evaluate(module, "formula", &function));
  kukri_module_free(module);
  return function;
}

static void tabulate(kukri_device* device, const char* const* formulas, int rows) {
  kukri_module* module = NULL;
  kukri_kernel* kernel = NULL;
  stop_if(kukri_module_from_source(tabulate_source, strlen(tabulate_source), "tabulate.py", NULL, 0, &module));
  stop_if(kukri_module_kernel(module, "tabulate", &kernel));

  kukri_value* functions[MOST_FORMULAS];
  kukri_argument members[MOST_FORMULAS];
  for (int row = 0; row < rows; ++row) {
    functions[row] = function_of(formulas[row]);
    members[row] = (kukri_argument){.kind = KUKRI_VALUE, .data = functions[row]};
  }
  const int64_t shape[] = {rows, POINTS};
  const kukri_argument arguments[] = {
      {.kind = KUKRI_HOST_ARRAY, .dtype = KUKRI_FLOAT64, .data = table, .count = 2, .shape = shape},
      {.kind = KUKRI_HOST_ARRAY, .dtype = KUKRI_FLOAT64, .data = xs, .count = 1, .shape = shape + 1},
      {.kind = KUKRI_TUPLE, .data = members, .count = rows}};
  const kukri_launch launch = {.grid = {(POINTS + 255) / 256, rows, 1}, .block = {256, 1, 1}};
  stop_if(kukri_kernel_launch(kernel, device, &launch, arguments, 3));

  for (int row = 0; row < rows; ++row) kukri_value_free(functions[row]);
  kukri_kernel_free(kernel);
  kukri_module_free(module);
}

static int show(kukri_device* device, const char* const* formulas, int rows) {
  tabulate(device, formulas, rows);
  for (int row = 0; row < rows; ++row) {
    printf("%s at x = 0, 1, 2, 3, 4:", formulas[row]);
    for (int column = 500; column < POINTS; column += 100) printf(" %g", table[row][column]);
    putchar('\n');
  }
  return 0;
}

static int check(kukri_device* device) {
  const char* const formulas[] = {"max(x, 0.0)", "1 / (1 + math.exp(-x))", "x * x - 1"};
  tabulate(device, formulas, 3);
  int right = 0;
  for (int i = 0; i < POINTS; ++i) {
    const double expected[] = {fmax(xs[i], 0), 1 / (1 + exp(-xs[i])), xs[i] * xs[i] - 1};
    for (int row = 0; row < 3; ++row) right += fabs(table[row][i] - expected[row]) < 1e-13;
  }
  printf("%d of %d results are right on %s\n", right, 3 * POINTS, kukri_device_name(device));
  return right == 3 * POINTS ? 0 : 1;
}

int main(int count, char** words) {
  if (count - 1 > MOST_FORMULAS) {
    fprintf(stderr, "give at most %d formulas\n", MOST_FORMULAS);
    return 1;
  }
  for (int i = 0; i < POINTS; ++i) xs[i] = (i - 500) / 100.0;
  kukri_device* device = NULL;
  stop_if(kukri_device_open(KUKRI_TARGET_AUTO, 0, &device));
  const int status = count > 1 ? show(device, (const char* const*)words + 1, count - 1) : check(device);
  kukri_device_free(device);
  return status;
}
