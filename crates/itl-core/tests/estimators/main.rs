//! Tests of the estimators, through the public interface.

mod pinned;
