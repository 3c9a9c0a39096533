#include "sum.h"

int sum(const int *values, int count) {
  int total = start;
  for (int i = 0; i < count; i++)
    total += values[i];
  return total;
}
