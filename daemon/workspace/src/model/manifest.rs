use super::{AgentRules, Auth, Variable};
use crate::table::Table;

/// `workspace.toml`.
#[derive(Clone, Debug, Default)]
pub struct Manifest {
    pub id: Option<String>,
    pub name: Option<String>,
    pub variables: Vec<Variable>,
    pub auth: Auth,
    pub agents: AgentRules,
    /// `[proxy]` turns the caller's proxy variables off.
    pub no_proxy: bool,
    /// `[proxy]` names a proxy of its own, which this version cannot use.
    pub manual_proxy: bool,
    /// The hosts of `[[certificates]]`, which this version cannot use.
    pub certificate_hosts: Vec<String>,
}

impl Manifest {
    pub(crate) fn read(table: &mut Table) -> Self {
        let remedy = "Agent settings go in an [agents] section, and rules in [agents.rules].";
        table.refuse_stray("agents", true, remedy);
        for key in ["rules", "agents-rules", "max-requests", "max-requests-per-minute"] {
            table.refuse_stray(key, false, remedy);
        }
        let (no_proxy, manual_proxy) = table.table("proxy", read_proxy).unwrap_or_default();
        Self {
            id: table.text("id"),
            name: table.text("name").filter(|name| !name.trim().is_empty()),
            variables: table.list("variables", Variable::read),
            auth: Auth::read_from(table),
            agents: table.table("agents", AgentRules::read).unwrap_or_default(),
            no_proxy,
            manual_proxy,
            certificate_hosts: table.list("certificates", |entry| {
                entry.warning("host", "[[certificates]] are not supported.", "Requests to this host are not sent.");
                let host = entry.required_text("host");
                entry.skip_rest(host)
            }),
        }
    }
}

fn read_proxy(table: &mut Table) -> (bool, bool) {
    table.allow(&["username", "password", "bypass"]);
    let has_url = table.has("url");
    let modes = [("manual", "manual"), ("environment", "environment"), ("system", "environment"), ("none", "none")];
    let mode = table.choice("mode", &modes).unwrap_or(if has_url { "manual" } else { "environment" });
    if mode == "manual" {
        let remedy = "Use mode = \"environment\" with HTTPS_PROXY. Until then, no request is sent.";
        table.warning("mode", "A manual proxy is not supported.", remedy);
    }
    (mode == "none", mode == "manual")
}
