//! The default filter.
