#pragma once

const int start = 0;

int sum(const int *values, int count);
