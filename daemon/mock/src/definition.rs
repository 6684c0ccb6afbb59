//! Chooses what answers a request: a route, an operation of the spec, or the mock's own word that nothing does.

use std::sync::Arc;

use echolot_openapi::{PathMatch, Spec};
use echolot_proto::workspace::Diagnostic;
use echolot_workspace::model::Mock;

use crate::routes::{self, RouteMatch};
use crate::{MockReply, MockRequest, problems, spec};

/// How many routes and operations the answer for an unknown path suggests.
const MAX_SUGGESTIONS: usize = 3;

/// A mock's file, with the spec that it names.
pub struct MockDefinition {
    pub mock: Mock,
    pub spec: Option<Arc<Spec>>,
}

impl MockDefinition {
    /// The reply to a request. Routes answer before the spec, and a HEAD that nothing takes is answered as a GET.
    pub fn answer(&self, request: &MockRequest) -> MockReply {
        let routes = routes::matching(&self.mock, &self.candidate_paths(&request.path));
        let operations = self.spec.as_ref().map(|spec| spec.match_path(&request.path)).unwrap_or_default();
        if let Some(reply) = self.answer_as(&request.method, request, &routes, &operations) {
            return reply;
        }
        if request.method == "HEAD"
            && let Some(reply) = self.answer_as("GET", request, &routes, &operations)
        {
            return reply;
        }
        if routes.is_empty() && operations.is_empty() {
            self.not_found()
        } else {
            self.method_not_allowed(&routes, &operations)
        }
    }

    /// What is wrong with the mock beyond the form of its file.
    pub fn problems(&self) -> Vec<Diagnostic> {
        problems::find(&self.mock, self.spec.as_deref())
    }

    /// A request's path without the base path of each of the spec's servers, and then as it is.
    fn candidate_paths<'p>(&self, path: &'p str) -> Vec<&'p str> {
        let servers = self.spec.as_ref().map(|spec| spec.servers()).unwrap_or_default();
        servers.iter().filter_map(|server| server.below_base(path)).chain([path]).collect()
    }

    /// The reply to a request as if it had `method`, or `None` if no route and no operation takes that method.
    fn answer_as(
        &self,
        method: &str,
        request: &MockRequest,
        routes: &[RouteMatch],
        operations: &[PathMatch],
    ) -> Option<MockReply> {
        let routes: Vec<_> = routes.iter().filter(|found| found.takes(method)).collect();
        if let Some(reply) = routes.iter().find_map(|found| found.answer(request)) {
            return Some(reply);
        }
        if let Some(found) = operations.iter().find(|found| found.operation.has_method(method)) {
            return Some(spec::answer(&self.mock, found, request));
        }
        let key = routes.first()?.route.key();
        Some(MockReply::problem(
            404,
            format!("The route {key} has no response whose rules hold, and none without rules."),
        ))
    }

    fn not_found(&self) -> MockReply {
        let mut suggestions: Vec<_> = self.mock.routes.iter().take(MAX_SUGGESTIONS).map(|route| route.key()).collect();
        if let Some(spec) = &self.spec {
            let room = MAX_SUGGESTIONS - suggestions.len();
            suggestions.extend(spec.operations().take(room).map(|operation| operation.key()));
        }
        let mut detail = format!("The mock {} has no route and no operation for this path.", self.mock.name);
        if !suggestions.is_empty() {
            detail += &format!(" Try {}.", suggestions.join(", or "));
        }
        MockReply::problem(404, detail)
    }

    fn method_not_allowed(&self, routes: &[RouteMatch], operations: &[PathMatch]) -> MockReply {
        let of_routes = routes.iter().map(|found| found.route.method.clone());
        let of_operations = operations.iter().map(|found| found.operation.method());
        let mut methods: Vec<_> = of_routes.chain(of_operations).collect();
        methods.sort();
        methods.dedup();
        let allowed = methods.join(", ");
        let detail = format!("At this path, the mock {} takes {allowed}.", self.mock.name);
        MockReply::problem(405, detail).with_header("Allow", allowed)
    }
}
