#include <assert.h>
#include <stdlib.h>

#include "sum.h"

int main() {
  int *values = new int[2]{1, 2};
  if (getenv("READ_TOO_FAR"))
    sum(values, 3);
  assert(sum(values, 2) == 3);
  delete[] values;
  if (getenv("CRASH"))
    return sum(nullptr, 1);
  while (getenv("HANG")) {
  }
}
