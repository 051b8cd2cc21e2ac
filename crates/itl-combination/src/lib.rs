#![doc = include_str!("../README.md")]

mod robust;

#[allow(unused_imports)]
pub use robust::*;
