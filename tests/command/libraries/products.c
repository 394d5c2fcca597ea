/* Launches fourth.py's kernel with tiles. */
#include <stdio.h>

#include "fourth.h"

enum { kSize = 100 };

int main(void) {
  static float a[kSize][kSize], c[kSize][kSize];
  const kukri_launch launch = {{2, 2, 1}, {128, 1, 1}, 0, NULL};
  kukri_device* device = NULL;
  void *given = NULL, *result = NULL;
  for (int i = 0; i < kSize * kSize; ++i) a[i / kSize][i % kSize] = (float)(i % 7);
  if (kukri_device_open(KUKRI_TARGET_AUTO, 0, &device) || kukri_memory_allocate(device, sizeof a, &given) ||
      kukri_memory_allocate(device, sizeof c, &result) || kukri_memory_copy(device, given, a, sizeof a, NULL) ||
      fourth_product(device, &launch, result, kSize, kSize, given, kSize, kSize, given, kSize, kSize) ||
      kukri_memory_copy(device, c, result, sizeof c, NULL) || kukri_device_synchronize(device))
    return 1;
  for (int i = 0; i < kSize * kSize; ++i) printf("%g\n", c[i / kSize][i % kSize]);
  return 0;
}
