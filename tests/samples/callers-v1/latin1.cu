void greet(char* p) {
  cudaMemcpy(p, "café", 5, cudaMemcpyHostToDevice);
}
