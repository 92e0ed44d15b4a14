#include "buffer.cuh"
void first() {
  Buffer b(10);
  std::vector<float> h(20);
  b.upload(h);
}
void second() {
  Buffer b(10);
  std::vector<float> h(30);
  b.upload(h);
  fill<<<1, 32>>>(b.p);
  (void)cudaPeekAtLastError();
}
