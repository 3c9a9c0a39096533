#include <stdio.h>
#include <stdlib.h>

#include "sum.h"

// Adds up the first values of a list. The input says how many; for a negative number there is no list.
int main(int argc, char **argv) {
  int count = 0;
  if (scanf("%d", &count) != 1)
    return 2;
  int *values = count < 0 ? 0 : new int[3]{1, 2, 3};
  const char *unit = getenv("UNIT");
  printf("%s %d %s\n", argc > 1 ? argv[1] : "sum", sum(values, abs(count)), unit ? unit : "items");
  delete[] values;
}
