project('sum', 'cpp')
sum = library('sum', 'sum.cpp')
executable('app', 'main.cpp', link_with: sum)
test('sum_test', executable('sum_test', 'sum_test.cpp', link_with: sum))
