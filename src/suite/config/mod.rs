//! A suite's configuration, from `remarklit.toml` or from Python.

pub mod build_tree;
pub mod features;
pub mod model;
pub mod native;
pub mod python;
pub mod python_search;
pub mod toolchain;
