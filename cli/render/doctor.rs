//! The findings of `doctor`, each with its remedy.

use echolot_proto::doctor::{Diagnosis, Health};
use echolot_proto::text::{count, visible_line};

use super::column_width;
use crate::output::{BAD, CAUTION, GOOD, paint};

pub fn diagnosis(diagnosis: &Diagnosis) -> String {
    let findings = &diagnosis.findings;
    let status_width = column_width(findings.iter().map(|finding| finding.status.name()));
    let topic_width = column_width(findings.iter().map(|finding| finding.topic.name()));
    let mut lines = Vec::new();
    for finding in findings {
        let style = match finding.status {
            Health::Ok => GOOD,
            Health::Warning => CAUTION,
            Health::Fault => BAD,
        };
        let status = paint(style, format_args!("{:status_width$}", finding.status.name()));
        lines.push(format!("{status}  {:topic_width$}  {}", finding.topic.name(), visible_line(&finding.message)));
        if let Some(remedy) = &finding.remedy {
            lines.push(format!("{:status_width$}  {:topic_width$}  {}", "", "", visible_line(remedy)));
        }
    }
    let number_of = |status| findings.iter().filter(|finding| finding.status == status).count();
    lines.push(format!(
        "\n{}, {}.",
        count(number_of(Health::Fault), "fault"),
        count(number_of(Health::Warning), "warning")
    ));
    lines.join("\n")
}
