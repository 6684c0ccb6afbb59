//! The settings of a whole workspace.

use super::agents::read_rule;
use super::{AgentRules, Auth, Certificates, Proxy, Variable};
use crate::table::TableReader;

/// The contents of `workspace.toml`.
#[derive(Clone, Debug, Default)]
pub struct Manifest {
    pub id: Option<String>,
    pub name: Option<String>,
    pub variables: Vec<Variable>,
    pub auth: Auth,
    pub agents: AgentRules,
    pub proxy: Proxy,
    pub certificates: Vec<Certificates>,
}

impl Manifest {
    pub(crate) fn read(table: &mut TableReader) -> Self {
        let remedy = "Agent settings go in an [agents] section, verdicts on actions in [agents.rules], and rules for tools in [[rules]].";
        table.refuse_misspelled("agents", remedy);
        table.refuse_misspelled("rules", remedy);
        for key in ["agents-rules", "max-requests", "max-requests-per-minute"] {
            table.refuse_misplaced(key, remedy);
        }
        let mut agents = table.table("agents", AgentRules::read).unwrap_or_default();
        agents.for_tools = table.list("rules", read_rule).into();
        Self {
            id: table.text("id"),
            name: table.filled_text("name"),
            variables: table.list("variables", Variable::read),
            auth: Auth::read_from(table),
            agents,
            proxy: table.table("proxy", Proxy::read).unwrap_or_default(),
            certificates: table.list("certificates", Certificates::read),
        }
    }
}
