//! `completions`: a script for the user's shell.

use clap::CommandFactory;
use clap_complete::Shell;

pub(super) const HELP: &str = "\
Examples:
  runcert completions bash > ~/.local/share/bash-completion/completions/runcert
  runcert completions zsh > ~/.zfunc/_runcert
  runcert completions fish > ~/.config/fish/completions/runcert.fish";

pub(super) fn script(shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut super::Cli::command(), "runcert", &mut script);
    script
}
