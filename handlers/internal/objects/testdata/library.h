// This file stands for a library's header: the tests count it as not the project's own.
namespace lib {
template <class T> T *construct(int n) { return new T(n); }
template <class T> T *make(int n) { return construct<T>(n); }

struct Owner { virtual void dispose() = 0; };
template <class T> struct Holder : Owner {
  T *held = nullptr;
  void dispose() override { held->release(); }
};
template <class T> Owner *hold() { return new Holder<T>(); }
}
