//! Mock HTTP servers, from routes and OpenAPI documents.
//!
//! [`Definition::answer`] turns a request into a reply, and knows no network. [`Server`] puts that on a loopback port,
//! and asks its [`Source`] for the definition at each request, so that an edit counts at once.

mod incoming;
mod problems;
mod repeat;
mod reply;
mod routes;
mod server;
mod spec;
mod template;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use echolot_openapi::Spec;
use echolot_workspace::model::Mock;

pub use incoming::Incoming;
pub use reply::Reply;
pub use server::{Server, Source};
pub use template::fake_data;

/// A mock's file, with the spec that it names.
pub struct Definition {
    pub mock: Mock,
    pub spec: Option<Arc<Spec>>,
}

impl Definition {
    /// Routes answer before the spec.
    pub fn answer(&self, request: &Incoming) -> Reply {
        let servers = self.spec.as_ref().map(|spec| spec.servers()).unwrap_or_default();
        let below_bases = servers.iter().filter_map(|server| server.below_base(&request.path));
        let routes = routes::matching(&self.mock, &below_bases.chain([&*request.path]).collect::<Vec<_>>());
        let operations = self.spec.as_ref().map(|spec| spec.route(&request.path)).unwrap_or_default();
        let as_get = (request.method == "HEAD").then_some("GET");
        for method in [request.method.as_str()].into_iter().chain(as_get) {
            let taking = || routes.iter().filter(|(route, _)| routes::takes(route, method));
            if let Some(reply) = taking().find_map(|(route, parameters)| routes::answer(route, parameters, request)) {
                return reply;
            }
            if let Some((operation, parameters)) = operations.iter().find(|(it, _)| it.has_method(method)) {
                return spec::answer(&self.mock, *operation, parameters, request);
            }
            if let Some((route, _)) = taking().next() {
                let why = "has no response whose rules hold, and none without rules";
                return Reply::problem(404, format!("The route {} {why}.", route.key()));
            }
        }
        let of_routes = routes.iter().map(|(route, _)| route.method.clone());
        let mut allowed: Vec<_> = of_routes.chain(operations.iter().map(|(it, _)| it.method())).collect();
        allowed.sort();
        allowed.dedup();
        let (name, allowed) = (&self.mock.name, allowed.join(", "));
        if allowed.is_empty() {
            let of_spec = self.spec.iter().flat_map(|spec| spec.operations()).map(|operation| operation.key());
            let some: Vec<_> = self.mock.routes.iter().map(|route| route.key()).chain(of_spec).take(3).collect();
            let hint = if some.is_empty() { String::new() } else { format!(" Try {}.", some.join(", or ")) };
            Reply::problem(404, format!("The mock {name} has no route and no operation for this path.{hint}"))
        } else {
            Reply::problem(405, format!("At this path, the mock {name} takes {allowed}.")).with("Allow", allowed)
        }
    }
}
