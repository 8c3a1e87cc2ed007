pub mod filecheck;
