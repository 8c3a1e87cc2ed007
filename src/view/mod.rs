//! Remarks for people: a listing, the annotated source, and a web page.

pub mod annotated;
pub mod listing;
pub mod page;
pub mod source_view;
