//! Tests of the `itl` binary and of the readers behind it.

mod binary_formats;
mod estimators;
mod folder;
mod simulate;
mod text;
