//! `rules`: lists, adds and removes the rules for single requests, tools and values.

use std::collections::BTreeMap;
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use echolot_proto::rules::{AddRule, ListRules, RemoveRule, Rule, RuleVerdict};
use echolot_proto::send::Pair;
use echolot_proto::{Error, Result};

use super::arguments::{WorkspaceOption, parse_variable};
use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::{output, render};

#[derive(clap::Subcommand)]
pub enum RulesCommand {
    /// Show the workspace's rules and yours, and what you have allowed for always or for a connection
    List(WorkspaceOption),
    /// Add a rule of your own, which lies in the state directory. One that allows needs a terminal
    Add {
        /// Of the rules that match a call, the strictest wins
        #[arg(value_parser = verdict_parser())]
        verdict: RuleVerdict,
        /// A glob of saved requests or tools, such as 'issues/*' or files.write_file
        #[arg(value_name = "MATCH")]
        target: String,
        /// Only where a value matches a glob, such as repo=notes or 'path=/tmp/*'. Can be repeated
        #[arg(long = "value", value_name = "NAME=GLOB", value_parser = parse_variable)]
        values: Vec<Pair>,
        #[command(flatten)]
        workspace: WorkspaceOption,
    },
    /// Remove a rule of yours, or take an answer back. A rule that holds agents back needs a terminal
    Remove {
        /// Its id, from `rules list`
        id: String,
        #[command(flatten)]
        workspace: WorkspaceOption,
    },
}

impl RulesCommand {
    pub async fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let mut host = HostClient::control(invocation).await?;
        match self {
            Self::List(WorkspaceOption { workspace }) => {
                let rules = host.call(ListRules { workspace }).await?;
                output::result(invocation.json, &rules, || render::rules::list(&rules))
            }
            Self::Add { verdict, target, values, workspace: WorkspaceOption { workspace } } => {
                let rule = Rule { verdict, target: target.trim().to_owned(), values: by_name(values)? };
                let added = host.call(AddRule { workspace, rule }).await?;
                output::result(invocation.json, &added, || format!("Added {}", render::rules::rule(&added)))
            }
            Self::Remove { id, workspace: WorkspaceOption { workspace } } => {
                let removed = host.call(RemoveRule { workspace, id }).await?;
                output::result(invocation.json, &removed, || format!("Removed {}", render::rules::line(&removed)))
            }
        }
    }
}

fn verdict_parser() -> impl TypedValueParser<Value = RuleVerdict> {
    PossibleValuesParser::new(RuleVerdict::NAMES).try_map(|name| RuleVerdict::from_name(&name).ok_or("unknown"))
}

fn by_name(pairs: Vec<Pair>) -> Result<BTreeMap<String, String>> {
    let mut values = BTreeMap::new();
    for Pair { name, value } in pairs {
        if values.insert(name.clone(), value).is_some() {
            return Err(Error::usage(format!("The value `{name}` is given twice.")).hint("Add one rule for each."));
        }
    }
    Ok(values)
}
