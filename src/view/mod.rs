//! Remarks for people: a listing, the annotated source, and a web page.

mod advice;
pub mod annotated;
pub mod listing;
mod overview;
pub mod page;
pub mod source_view;
