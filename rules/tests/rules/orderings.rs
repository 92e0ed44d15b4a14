//! Kinds of pool, what calls wait for, and the orderings that CUDA documents.
