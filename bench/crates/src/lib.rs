//! The peers that Debian does not package. peers/crate.c calls one of these functions with an
//! example's output, its input and the input's size.

mod curves;
mod lattices;
mod pairings;
mod provers;
mod signatures;
mod transforms;
