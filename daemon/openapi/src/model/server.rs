use serde_json::Value;

use crate::json::{entries, items, plain, text};
use crate::{Operation, Spec, Version};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Server<'a> {
    /// With its variables at their defaults, and no slash at its end. It is only a path if the spec names no host and
    /// did not come from one.
    pub url: String,
    pub description: Option<&'a str>,
}

impl Server<'_> {
    /// What follows its base path, such as `/v2`, in `path`.
    pub fn below_base<'p>(&self, path: &'p str) -> Option<&'p str> {
        let address = self.url.split_once("//").map_or(&*self.url, |(_, address)| address);
        path.strip_prefix(&address[address.find('/')?..]).filter(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

impl Spec {
    pub fn servers(&self) -> Vec<Server<'_>> {
        if self.version > Version::Swagger2 {
            return self.listed_servers(&self.root);
        }
        let base = format!("/{}", text(&self.root["basePath"]).unwrap_or_default().trim_start_matches('/'));
        let Some(host) = text(&self.root["host"]) else { return vec![self.server(&base, None)] };
        let schemes = items(&self.root["schemes"]);
        let has = |scheme: &str| schemes.iter().filter_map(text).any(|it| it.eq_ignore_ascii_case(scheme));
        let is_plain = has("http") && !has("https");
        let scheme = match self.url() {
            Some(url) if schemes.is_empty() => url.scheme().to_owned(),
            _ => if is_plain { "http" } else { "https" }.to_owned(),
        };
        let host = host.rsplit("://").next().unwrap_or(host).trim_end_matches('/');
        vec![self.server(&format!("{scheme}://{host}{base}"), None)]
    }

    fn listed_servers<'a>(&self, holder: &'a Value) -> Vec<Server<'a>> {
        let read = |node: &'a Value| {
            let fill = |url: String, (name, variable): (&str, &Value)| {
                let value = variable.get("default").unwrap_or(&variable["enum"][0]);
                // Defaults that hold one another's names would double the URL each time.
                let value = Some(plain(value)).filter(|text| !value.is_null() && !text.contains('{'));
                value.map_or(url.clone(), |value| url.replace(&format!("{{{name}}}"), &value))
            };
            let url = entries(&node["variables"]).fold(text(&node["url"])?.to_owned(), fill);
            Some(self.server(&url, text(&node["description"])))
        };
        items(&holder["servers"]).iter().filter_map(read).collect()
    }

    fn server<'a>(&self, url: &str, description: Option<&'a str>) -> Server<'a> {
        Server { url: self.absolute(url).trim_end_matches('/').to_owned(), description }
    }

    /// A relative URL counts from where the spec was fetched.
    pub fn absolute(&self, url: &str) -> String {
        let joined = self.url().filter(|_| !url.contains("://")).and_then(|base| base.join(url).ok());
        joined.map_or_else(|| url.to_owned(), |joined| joined.origin().ascii_serialization() + joined.path())
    }
}

impl<'a> Operation<'a> {
    /// Those that it or its path names in place of the spec's.
    pub fn servers(&self) -> Vec<Server<'a>> {
        let own = self.spec.listed_servers(self.node);
        if own.is_empty() { self.spec.listed_servers(self.item) } else { own }
    }
}
