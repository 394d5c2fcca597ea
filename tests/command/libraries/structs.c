/* Launches third.py's kernels, ufuncs and reductions. */
#include <stdio.h>
#include <stdlib.h>

#include "third.h"

static kukri_device* device;

#define EXPECT(condition)                                   \
  if (!(condition)) {                                       \
    fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
    exit(1);                                                \
  }

static void* upload(const void* host, size_t bytes) {
  void* memory = NULL;
  EXPECT(!kukri_memory_allocate(device, bytes, &memory));
  EXPECT(!kukri_memory_copy(device, memory, host, bytes, NULL));
  return memory;
}

static void expect_raised(kukri_error* error, const char* text) {
  if (error == NULL) error = kukri_device_synchronize(device);
  EXPECT(error != NULL && error->exception != NULL && strstr(error->exception->message, text) != NULL);
  kukri_error_free(error);
}

static const kukri_launch kTwo = {{1, 1, 1}, {2, 1, 1}, 0, NULL};

static void structs(void) {
  third_Vec points[2] = {{1, 2}, {3, 4}};
  const third_Motion motion = {-2, {10, 100}, 0.5};
  third_Vec* const moved = upload(points, sizeof points);
  EXPECT(!third_shift(device, &kTwo, moved, 2, motion));
  EXPECT(!kukri_memory_copy(device, points, moved, sizeof points, NULL));
  EXPECT(points[1].y == 3 - 20 && points[1].x == 4 + 50);

  const third_TIGHT records[2] = {{3, 0.25, {7, 8}}, {1, 0.5, {20, 30}}};
  double answer = 0;
  double* const out = upload(&answer, sizeof answer);
  EXPECT(!third_gather(device, &kTwo, out, 1, upload(records, sizeof records), 2, records[0]));
  EXPECT(!kukri_memory_copy(device, &answer, out, sizeof answer, NULL));
  EXPECT(sizeof records == 26 && answer == 0.5 + 30 + 0.75 + 7);
}

static void ufuncs(void) {
  float x[5] = {1, 2, 3, 4, 5};
  const int32_t times[5] = {0, 1, 2, 3, -1};
  float* const values = upload(x, sizeof x);
  const kukri_launch deep = {{1, 2, 1}, {1, 1, 2}, 0, NULL};
  EXPECT(!third_scale(device, &deep, values, 5, upload(times, sizeof times), 5, values, 5));
  EXPECT(!kukri_memory_copy(device, x, values, sizeof x, NULL));
  EXPECT(x[0] == 0 && x[3] == 12 && x[4] == -5);
  expect_raised(third_scale(device, &kTwo, values, 4, upload(times, sizeof times), 5, values, 5), "shapes");

  double rows[3][2] = {{1, 2}, {3, 4}, {5, 6}};
  double* const matrix = upload(rows, sizeof rows);
  double* const out = upload(rows, sizeof rows);
  EXPECT(!third_dot(device, &kTwo, matrix, 3, 2, matrix, 3, 2, out, 3));
  EXPECT(!kukri_memory_copy(device, rows, out, sizeof rows, NULL));
  EXPECT(rows[0][0] == 5 && rows[0][1] == 25 && rows[1][0] == 61);
  expect_raised(third_dot(device, &kTwo, matrix, 3, 2, matrix, 3, 1, out, 3), "shapes");
}

static void reductions(void) {
  enum { MOST = 600000 };
  static int64_t counting[MOST];
  for (int i = 0; i < MOST; ++i) counting[i] = i + 1;
  const int64_t* const values = upload(counting, sizeof counting);
  int64_t* const total = upload(counting, sizeof *total);
  const int64_t counts[] = {0, 1, 512, 513, 70001, MOST};
  for (int i = 0; i < 6; ++i) {
    int64_t answer = -1;
    EXPECT(!third_total(device, NULL, values, counts[i], total));
    EXPECT(!kukri_memory_copy(device, &answer, total, sizeof answer, NULL));
    EXPECT(answer == counts[i] * (counts[i] + 1) / 2);
  }
  int64_t answer = 0;
  EXPECT(!third_minus_reduce(device, NULL, values, 1000, total));
  EXPECT(!kukri_memory_copy(device, &answer, total, sizeof answer, NULL));
  EXPECT(answer == 2 - 1000 * 1001 / 2);
  expect_raised(third_minus_reduce(device, NULL, values, 0, total), "no identity");
}

int main(void) {
  EXPECT(!kukri_device_open(KUKRI_TARGET_AUTO, 0, &device));
  structs();
  ufuncs();
  reductions();
  kukri_device_free(device);
  return 0;
}
