cmake_minimum_required(VERSION 3.23)
project(slow_program CXX)
set(CMAKE_CXX_STANDARD 17)
add_executable(concordance concordance.cpp)
