//! Code behind macros, C++ standards and architectures.
