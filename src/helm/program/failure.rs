//! What is told of a chart that helm refuses.

use base::Fault;
use yaml::Node;

use super::Rendered;
use crate::helm::values;

const MAX_LINES: usize = 40;

/// For a chart that got no secret.
pub fn quoted(chart: &str, complaint: &str) -> Fault {
    with_lines(headline(chart), complaint)
}

/// A template can print a secret in any form, so nothing of `complaint` is shown but the template's name. A second
/// run without the secrets usually fails in the same way, and what it says is safe.
pub fn withheld(chart: &str, complaint: &str, secrets: &[&Node], with_stand_ins: Rendered) -> Fault {
    let is_path = |c: char| c.is_ascii_alphanumeric() || "/._-:".contains(c);
    let template = complaint.split(|c| !is_path(c)).find(|word| word.contains("/templates/"));
    let fault = match template.filter(|template| !values::quotes_any(template, secrets)) {
        Some(template) => headline(chart).note(format!("it fails in {}", template.trim_end_matches(':'))),
        None => headline(chart),
    };
    match with_stand_ins {
        Rendered::Complaint(safe) => with_lines(fault.note("with dummies in place of the secret values, helm says:"), &safe),
        Rendered::Manifests(_) => fault
            .note("helm's message is not shown, as it may quote a secret value")
            .hint("the chart renders with dummy values, so a secret is the cause: one that needs `quote` or `toYaml` in the template, or that the chart rejects"),
    }
}

fn headline(chart: &str) -> Fault {
    fault!(HelmFailed, "helm cannot render the chart `{chart}`")
}

fn with_lines(fault: Fault, complaint: &str) -> Fault {
    let is_noise =
        |line: &str| line.is_empty() || line.contains("found symbolic link") || line.starts_with("Use --debug");
    let lines: Vec<&str> = complaint.lines().map(str::trim_end).filter(|line| !is_noise(line)).collect();
    let last = lines.iter().skip(lines.len().saturating_sub(MAX_LINES));
    last.fold(fault, |fault, line| fault.note(line.strip_prefix("Error: ").unwrap_or(line)))
}
