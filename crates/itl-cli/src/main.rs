//! The `itl` command.

fn main() {}
