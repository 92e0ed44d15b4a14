- id: cudalint
  name: cudalint
  description: Finds the CUDA calls that will fail or corrupt data
  entry: cudalint --force-exclude
  language: rust
  files: '(?i)\.(cu|cuh|c|cc|cpp|cxx|c\+\+|h|hh|hpp|hxx|h\+\+|inl|inc|ipp|tpp|tcc)$'
  # One process indexes the project once, and uses every core itself.
  require_serial: true
