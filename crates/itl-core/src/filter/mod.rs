//! The adaptive filter that every criterion runs on.
