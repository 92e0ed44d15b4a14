//! The models of the standard library and of Thrust.
