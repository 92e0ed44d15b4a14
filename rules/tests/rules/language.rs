//! C++ as the compiler reads it: types, overloads, initialization and templates.
