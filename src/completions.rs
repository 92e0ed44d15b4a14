//! `--completions`: the options for a shell, with the names of the rules and groups.

use clap::builder::PossibleValuesParser;
use clap::{Arg, CommandFactory};
use clap_complete::Shell;

use crate::args::Args;
use crate::catalog::Catalog;

pub fn script(shell: Shell, catalog: &Catalog) -> Vec<u8> {
    let rules = || catalog.rules.iter().map(|rule| rule.name);
    let with_names = |option: Arg| match option.get_id().as_str() {
        "explain" => option.value_parser(PossibleValuesParser::new(rules())),
        "select" | "extend_select" | "ignore" => {
            option.value_parser(PossibleValuesParser::new(rules().chain(catalog.groups()).chain(["all"])))
        }
        _ => option,
    };
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command().mut_args(with_names), "cudalint", &mut script);
    script
}
