/* Links the libraries of first.py and second.py, and checks their launchers against plain C. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "first.h"
#include "second.h"

static kukri_device* device;

static void expect(bool holds, int line) {
  if (holds) return;
  fprintf(stderr, "launch.c:%d: wrong\n", line);
  exit(1);
}

/* No text means that there should be no error. */
static void expect_error(kukri_error* error, const char* text, int line) {
  const bool holds = text == NULL ? error == NULL : error != NULL && strstr(error->message, text) != NULL;
  if (!holds && error != NULL) fprintf(stderr, "%s\n", error->message);
  kukri_error_free(error);
  expect(holds, line);
}

#define EXPECT(holds) expect(holds, __LINE__)
#define EXPECT_ERROR(call, text) expect_error(call, text, __LINE__)
#define EXPECT_OK(call) EXPECT_ERROR(call, NULL)
#define FETCH(array, address) kukri_memory_copy(device, array, address, sizeof(array), NULL)

static void* upload(const void* host, size_t bytes) {
  void* address = NULL;
  EXPECT_OK(kukri_memory_allocate(device, bytes, &address));
  EXPECT_OK(kukri_memory_copy(device, address, host, bytes, NULL));
  return address;
}

static kukri_launch threads(int x, int y) { return (kukri_launch){.grid = {1, 1, 1}, .block = {x, y, 1}}; }

static void check_names(void) {
  const kukri_launch one = threads(1, 1);
  float reals[2] = {0};
  int64_t whole[1] = {0};
  float* const on_device = upload(reals, sizeof reals);
  int64_t* const whole_on_device = upload(whole, sizeof whole);
  EXPECT_OK(first_fill(device, &one, on_device, 1, 2.5F));
  EXPECT_OK(second_fill(device, &one, on_device + 1, 1, 2.5F));
  EXPECT_OK(first_fill_2(device, &one, whole_on_device, 1, -7));
  EXPECT_OK(FETCH(reals, on_device));
  EXPECT_OK(FETCH(whole, whole_on_device));
  EXPECT(reals[0] == 2.5F && reals[1] == -2.5F && whole[0] == -7);

  const kukri_launch none = threads(0, 1);
  EXPECT_ERROR(first_fill(device, &none, on_device, 1, 0), "block.x is 0");
  EXPECT_ERROR(first_fill(device, &one, NULL, 1, 0), "'out' of fill() has a null address");
  EXPECT_ERROR(first_fill(device, &one, on_device, -1, 0), "negative extent -1");
  EXPECT_ERROR(first_fill(device, &one, (float*)((char*)on_device + 1), 1, 0), "not aligned to 4 bytes");
}

static void check_layouts(void) {
  const kukri_launch shape = threads(2, 2);
  const int16_t sparse[8] = {1, 0, 2, 0, 3, 0, 4, 0};
  double out[4] = {0};
  double* const on_device = upload(out, sizeof out);
  EXPECT_OK(
      first_double_(device, &shape, on_device, 2, 2, upload(sparse, sizeof sparse), 2, 2, 8, 4, true, 200, 9, 0.5F));
  EXPECT_OK(FETCH(out, on_device));
  EXPECT(out[0] == 198.5 && out[1] == 194.5 && out[2] == 196.5 && out[3] == 192.5);
}

static void check_maths(void) {
  const kukri_launch warp = threads(32, 1);
  double x[32];
  double out[32] = {0};
  for (int i = 0; i < 32; ++i) x[i] = i / 4.0;
  double* const on_device = upload(out, sizeof out);
  EXPECT_OK(first_maths(device, &warp, on_device, 32, upload(out, 64), 32, upload(x, sizeof x), 32));
  EXPECT_OK(FETCH(out, on_device));
  for (int i = 0; i < 32; ++i) {
    EXPECT(fabs(out[i] - (sin(x[i]) * x[i] + floor(x[i]) + x[i ^ 1])) < 1e-13);
    printf("%a\n", out[i]);
  }
}

static void check_exceptions(void) {
  const kukri_launch one = threads(1, 1);
  int32_t out[1] = {0};
  int32_t* const on_device = upload(out, sizeof out);
  EXPECT_OK(first_lookup_tripled(device, &one, on_device, 1, 3));
  EXPECT_ERROR(kukri_device_synchronize(device), "IndexError: past the table, at first.py:34");
  EXPECT_OK(first_lookup_tripled(device, &one, on_device, 1, 2));
  EXPECT_OK(FETCH(out, on_device));
  EXPECT(out[0] == 90);
}

int main(void) {
  EXPECT_OK(kukri_device_open(KUKRI_TARGET_AUTO, 0, &device));
  check_names();
  check_layouts();
  check_maths();
  check_exceptions();
  kukri_device_free(device);
  return 0;
}
