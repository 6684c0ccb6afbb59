use super::{AgentRules, Auth, Certificates, Proxy, Variable};
use crate::table::Table;

/// `workspace.toml`.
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
    pub(crate) fn read(table: &mut Table) -> Self {
        let remedy = "Agent settings go in an [agents] section, and rules in [agents.rules].";
        table.refuse_stray("agents", true, remedy);
        for key in ["rules", "agents-rules", "max-requests", "max-requests-per-minute"] {
            table.refuse_stray(key, false, remedy);
        }
        Self {
            id: table.text("id"),
            name: table.text("name").filter(|name| !name.trim().is_empty()),
            variables: table.list("variables", Variable::read),
            auth: Auth::read_from(table),
            agents: table.table("agents", AgentRules::read).unwrap_or_default(),
            proxy: table.table("proxy", Proxy::read).unwrap_or_default(),
            certificates: table.list("certificates", Certificates::read),
        }
    }
}
