//! Where a command's three streams go. Only the redirections that lit has are accepted.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use super::dialect::Dialect;
use super::error::ShellError;
use super::expand::expand;
use super::lexer::Operator;
use super::state::State;
use super::streams::open_as_stdin;
use super::syntax::Redirect;
use super::syntax::RedirectOperator::{Append, Read, Write, WriteBoth, WriteTo};
use crate::cancel::Cancel;
use crate::os::{self, Access};

#[derive(Clone)]
pub enum Target {
    /// The next command in the pipeline, or after the last, the log of its output.
    Onward,
    /// The log of the command's errors.
    ErrorLog,
    File(Arc<File>),
}

pub struct Routes {
    pub stdin: Option<File>,
    pub stdout: Target,
    pub stderr: Target,
}

pub fn routes(redirects: &[Redirect], state: &State, cancel: &Cancel) -> Result<Routes, ShellError> {
    let folder = &state.folder;
    let mut routes = Routes { stdin: None, stdout: Target::Onward, stderr: Target::ErrorLog };
    for (index, Redirect { descriptor, operator, target }) in redirects.iter().enumerate() {
        // lit never opens a file that the next redirection takes the stream from.
        if redirects.get(index + 1).is_some_and(|next| {
            next.descriptor == *descriptor
                && matches!([next.operator, *operator], [Write | Append, Write | Append] | [Read, Read])
        }) {
            continue;
        }
        let path = || match &expand(target, folder)?[..] {
            [name] => Ok(os::redirected_file(folder, name)),
            _ => Err(ShellError::Command("the glob in a redirection matches several files".into())),
        };
        let unopened = |path: &Path, error| {
            let as_error = if state.dialect == Dialect::Bash { ShellError::Command } else { ShellError::Script };
            as_error(format!("cannot open {}: {error}", path.display()))
        };
        let output = || {
            let (path, mode) = (path()?, if *operator == Append { Access::Append } else { Access::Overwrite });
            let file = os::open(&path, mode, cancel).map_err(|error| unopened(&path, error))?;
            Ok::<_, ShellError>(Target::File(Arc::new(file)))
        };
        match (descriptor.as_deref(), *operator) {
            (None, Read) => {
                let path = path()?;
                routes.stdin = Some(open_as_stdin(&path, cancel).map_err(|error| unopened(&path, error))?);
            }
            (None, Write | Append) => routes.stdout = output()?,
            (Some("2"), Write | Append) => routes.stderr = output()?,
            (Some("2"), WriteTo) if target.text.syntax() == "1" => routes.stderr = routes.stdout.clone(),
            (Some("2"), WriteTo) if matches!(target.text.syntax(), "0" | "2") => {}
            (None, WriteTo | WriteBoth) => {
                routes.stdout = output()?;
                routes.stderr = routes.stdout.clone();
            }
            (descriptor, _) => {
                return Err(ShellError::Command(format!(
                    "unsupported redirection: {}{}{}",
                    descriptor.unwrap_or(""),
                    Operator::Redirect(*operator),
                    target.text
                )));
            }
        }
    }
    Ok(routes)
}
