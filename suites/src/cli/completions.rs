//! `completions`: a script for the user's shell.

use clap::{Command, CommandFactory};
use clap_complete::Shell;

pub(super) const HELP: &str = "\
Examples:
  runcert completions bash > ~/.local/share/bash-completion/completions/runcert
  runcert completions zsh > ~/.zfunc/_runcert
  runcert completions fish > ~/.config/fish/completions/runcert.fish";

pub(super) fn script(shell: Shell) -> Vec<u8> {
    // The generators would offer hidden subcommands too.
    let whole = super::Cli::command();
    let public = whole.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command =
        Command::new("runcert").version(env!("CARGO_PKG_VERSION")).subcommands(public);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "runcert", &mut script);
    script
}
