//! File formats and plots, shared by the `itl` command and the project's automation.
