use echolot_proto::inspect::models::{Finding, Quality, Severity};
use echolot_proto::text::visible_line;

use crate::output::{BAD, CAUTION, FAINT, STRONG, paint};

const CONTEXT: f64 = 200_000.0;
/// Of each rule. `--json` has them all.
const MAX_PLACES: usize = 10;

pub fn report(quality: &Quality) -> Vec<String> {
    let mut lines = vec!["How a model sees the tools (estimates)".to_owned()];
    for assumed in &quality.assumes {
        let tokens = quality.tokens.of(assumed.provider);
        let percent = tokens as f64 * 100.0 / CONTEXT;
        lines.push(format!("  {:13}  {tokens} tokens a turn, {percent:.1}% of a 200k context", assumed.vendor));
    }
    if !quality.largest.is_empty() {
        let largest: Vec<_> = quality.largest.iter().map(|cost| format!("{} {}", cost.tool, cost.tokens)).collect();
        lines.push(visible_line(&format!("  largest: {}", largest.join(", "))));
    }
    let models: Vec<_> = quality.assumes.iter().map(|assumed| assumed.model.as_str()).collect();
    lines.push(paint(FAINT, format_args!("  assuming {}", models.join(", "))));
    if quality.findings.is_empty() {
        lines.push("Nothing a model would stumble over.".to_owned());
    } else if quality.findings.iter().all(|finding| finding.severity == Severity::Note) {
        lines.push("No problems and no warnings, only notes:".to_owned());
    }
    lines.extend(findings(&quality.findings));
    lines
}

/// Rule by rule, worst first.
pub fn findings(all: &[Finding]) -> Vec<String> {
    let mut rules: Vec<Vec<&Finding>> = Vec::new();
    for finding in all {
        match rules.iter_mut().find(|rule| rule[0].rule == finding.rule) {
            Some(rule) => rule.push(finding),
            None => rules.push(vec![finding]),
        }
    }
    rules.iter().flat_map(|findings| rule(findings)).collect()
}

fn rule(findings: &[&Finding]) -> Vec<String> {
    let Finding { rule, severity, affects, fix, .. } = findings[0];
    let (style, shown) = match severity {
        Severity::Problem => (BAD, MAX_PLACES),
        Severity::Warning => (CAUTION, MAX_PLACES),
        Severity::Note => (FAINT, 3),
    };
    let place = |finding: &&Finding| match &finding.tool {
        Some(tool) => {
            format!("  {}  {}: {}", paint(STRONG, tool), paint(FAINT, &finding.path), visible_line(&finding.message))
        }
        None => format!("  {}", visible_line(&finding.message)),
    };
    let mut lines =
        vec![format!("{} {rule} {}", paint(style, severity), paint(FAINT, format_args!("(affects {affects})")))];
    lines.extend(findings.iter().take(shown).map(place));
    lines.extend((findings.len() > shown).then(|| paint(FAINT, format_args!("  and {} more", findings.len() - shown))));
    lines.push(format!("  fix: {fix}"));
    lines
}
