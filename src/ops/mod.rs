//! One typed function for each operation. The command, the function, npm and the Rust API all call these.

pub mod project;
