// A comment "uses: a; b" lists the uses that the object must record on its line, as caller>callee.
#include "library.h"

extern "C" int plain(int);
extern "C" int variable;
int elsewhere(const char *, long);
void keep(int (*)(int));

namespace geo {
struct C1D2 {
  C1D2(int);
  ~C1D2();
  int area() const { return side; }
  int area() { return side + 1; }
  bool operator==(const C1D2 &) const;
  explicit operator bool() const;
  __attribute__((abi_tag("v2"))) int tagged();
  int *begin();
  int *end();
  void release();
  int side;
  C1D2 *next;
};
C1D2::C1D2(int n) : side(n) {}
C1D2::~C1D2() { delete next; } // uses: ~C1D2>~C1D2
}
using Box = geo::C1D2;

static int hidden(int n) { return n ? hidden(n - 1) : 0; } // uses: hidden>hidden
namespace { int unnamed(int n) { return n; } }

template <class T> int measure(const T &t) {
  return t.area(); // uses: measure>area
}
template <class T> int never(T &t) {
  return t.area() + 2;
}
template <class... T> int pack(T...) {
  return hidden(1); // uses: pack>hidden
}

__attribute__((always_inline)) inline int forced(int n) {
  return plain(n); // uses: forced>plain
}
namespace geo {
template <class T> __attribute__((always_inline)) static inline T outer(T n) {
  return forced(n) + 1; // uses: outer>forced
}
}

struct Left { virtual ~Left(); virtual void draw(); };
struct Right { virtual ~Right(); virtual void paint(); };
struct Both : Left, Right { ~Both() override; void paint() override; };
Both::~Both() {}
void Both::paint() {}
int operator""_km(unsigned long long);

int run(Box &box) {
  int sum = measure(box); // uses: run>measure
  sum += box.area(); // uses: run>area
  sum += hidden(variable); // uses: run>hidden
  sum += unnamed(2); // uses: run>unnamed
  keep(plain); // uses: run>plain
  sum += elsewhere("", 1); // uses: run>elsewhere
  sum += geo::outer(sum); // uses: run>outer
  sum += box == box; // uses: run>operator==
  if (box) sum++; // uses: run>operator bool
  for (int n : box) sum += n; // uses: run>begin; run>end
  sum += box.tagged(); // uses: run>tagged
  sum += 3_km; // uses: run>operator""_km
  sum += pack(1, 'c'); // uses: run>pack
  auto generic = [](auto &b) { return b.area(); }; // uses: operator()>area
  sum += generic(box); // uses: run>operator()
  { Box local(1); } // uses: run>C1D2; run>~C1D2
  lib::make<Box>(1); // uses: run>make
  lib::hold<Box>(); // uses: run>hold
  return sum;
}

void registers() {
  keep(hidden); // uses: registers>hidden
}

int (*table[])(int) = {hidden, plain};
