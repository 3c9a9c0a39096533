// Each .idx file here is the shard that one version of clangd wrote for this file.
struct Base { virtual int area(); int side; };
struct Box : Base { Box(); int area() override; };
enum Color { red };
int paint(Box &box) { return box.area() + box.side + red; }
