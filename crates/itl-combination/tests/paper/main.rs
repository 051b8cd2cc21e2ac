//! The single filters and the paper's combinations.

mod reference;
mod streaming;
