//! Explains, compares and checks builds.
