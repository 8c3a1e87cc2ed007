//! A suite's configuration, from `remarklit.toml` or from Python.

pub mod features;
pub mod model;
pub mod native;
pub mod python;
mod python_search;
pub mod toolchain;
