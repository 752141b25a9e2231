//! `overseal link`.

use std::path::PathBuf;

use super::Name;
use crate::cli::console::{Console, Outcome};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  overseal link ~/.local/bin
  overseal link /custom-tools kustomize ksops --copy")]
#[cfg_attr(not(feature = "native"), allow(dead_code))]
pub struct Link {
    /// The folder that gets the links. It is made if it is missing
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The programs to stand in for [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<Name>,
    /// Make copies, which also work where the original is out of reach, as in another container
    #[arg(long)]
    copy: bool,
    /// Replace the programs that the folder has under these names
    #[arg(long)]
    force: bool,
}

impl Link {
    #[cfg(feature = "native")]
    pub fn run(self, console: &Console) -> Outcome {
        use clap::ValueEnum;

        use crate::native::install::{self, Method};

        let wanted = Name::value_variants().iter().filter(|name| self.names.is_empty() || self.names.contains(name));
        let values: Vec<_> = wanted.filter_map(Name::to_possible_value).collect();
        let names: Vec<&str> = values.iter().map(|value| value.get_name()).collect();
        let method = if self.copy { Method::Copy } else { Method::Link };
        let paths = install::install(&self.folder, &names, method, self.force).map_err(|fault| console.fail(&fault))?;
        console.print(paths.iter().map(|path| format!("{}\n", path.display())).collect::<String>().as_bytes())
    }

    #[cfg(not(feature = "native"))]
    pub fn run(self, console: &Console) -> Outcome {
        Err(console.fail(&crate::cli::platform::needs_native("overseal link")))
    }
}
