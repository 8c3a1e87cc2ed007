//! The output of `remarklit show`: records one a line, or counts of them.

use std::io::{self, Write};

use foldhash::HashMap;
use serde::Serialize;
use serde_json::json;

use crate::remarks::names::readable;
use crate::remarks::{Kind, Record};

#[derive(Serialize)]
struct Argument<'a> {
    key: &'a str,
    value: &'a str,
}

#[derive(Serialize)]
struct JsonRecord<'a> {
    kind: Option<&'a str>,
    pass: Option<&'a str>,
    name: Option<&'a str>,
    function: Option<&'a str>,
    demangled: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<u32>,
    column: Option<u32>,
    hotness: Option<u64>,
    message: &'a str,
    arguments: Vec<Argument<'a>>,
}

pub fn write_json(record: &Record, out: &mut dyn Write) -> io::Result<()> {
    let (at, demangled) = (record.location(), record.function().map(readable));
    let row = JsonRecord {
        kind: record.kind.map(Kind::name),
        pass: record.pass(),
        name: record.name(),
        function: record.function(),
        demangled: demangled.as_deref(),
        file: at.map(|at| at.file),
        line: at.map(|at| at.line),
        column: at.map(|at| at.column),
        hotness: record.hotness,
        message: record.message(),
        arguments: record.arguments().map(|(key, value)| Argument { key, value }).collect(),
    };
    out.write_all(&[serde_json::to_vec(&row)?, vec![b'\n']].concat())
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Grouping {
    Pass,
    Function,
    Kind,
    Name,
    File,
}

pub struct Counts {
    grouping: Grouping,
    counts: HashMap<String, usize>,
}

impl Counts {
    pub fn new(grouping: Grouping) -> Self {
        Self { grouping, counts: HashMap::default() }
    }

    pub fn add(&mut self, record: &Record) {
        let key = match self.grouping {
            Grouping::Pass => record.pass(),
            Grouping::Function => record.function(),
            Grouping::Kind => record.kind.map(Kind::name),
            Grouping::Name => record.name(),
            Grouping::File => record.location().map(|at| at.file),
        };
        let key = key.unwrap_or("(unknown)");
        match self.counts.get_mut(key) {
            Some(count) => *count += 1,
            None => _ = self.counts.insert(key.into(), 1),
        }
    }

    /// Largest first, then the total.
    pub fn write(&self, as_json: bool, out: &mut dyn Write) -> io::Result<()> {
        let mut rows: Vec<_> =
            self.counts.iter().map(|(key, &count)| (std::cmp::Reverse(count), readable(key))).collect();
        rows.sort();
        let total = self.counts.values().sum::<usize>().to_string();
        for (count, key) in rows {
            if as_json {
                writeln!(out, "{}", json!({ "key": key, "count": count.0 }))
            } else {
                writeln!(out, "{:1$} {key}", count.0, total.len())
            }?;
        }
        if as_json { Ok(()) } else { writeln!(out, "{total} total") }
    }
}
