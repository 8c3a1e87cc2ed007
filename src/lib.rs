#![allow(dead_code, unused_imports)]
mod cancel; mod check; pub mod cli; mod limits; mod remarks; mod shell; mod spelling; mod tools;
