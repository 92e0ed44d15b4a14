//! Every rule that a user can name: the analysis's, and the command's own.

use std::collections::BTreeSet;

use cudalint_events::finding::Severity;
use cudalint_rules::{GROUPS, RULES, Rule};

pub static UNUSED_SUPPRESSION: Rule = Rule {
    name: "unused-suppression",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "An ignore comment hides nothing",
    explanation: "A `cudalint: ignore[...]`, `cudalint: ignore-file[...]` or `NOLINT(...)` comment names a rule that \
reports nothing there. Left in place, it will hide the next real fault on that line.

Remove the comment, or move it to the line that the finding points at. A misspelt rule and a comment that names no \
rule are reported too, since they hide nothing.

Silent on rules that did not run, on files of which a part was skipped, on comments under an `#if` (their code may \
belong to another configuration), and on names in `NOLINT` that belong to other tools.",
};

pub fn group_of(rule: &Rule) -> &'static str {
    RULES.iter().zip(GROUPS).find(|(it, _)| it.name == rule.name).map_or("comments", |(_, group)| group)
}

pub struct Catalog {
    /// Sorted by name.
    pub rules: Vec<&'static Rule>,
}

impl Catalog {
    pub fn built_in() -> Catalog {
        Catalog::of(RULES)
    }

    pub fn of(analysis: &[&'static Rule]) -> Catalog {
        let mut rules: Vec<_> = analysis.iter().copied().chain([&UNUSED_SUPPRESSION]).collect();
        rules.sort_by_key(|rule| rule.name);
        Catalog { rules }
    }

    pub fn get(&self, name: &str) -> Option<&'static Rule> {
        self.rules.iter().copied().find(|rule| rule.name == name)
    }

    /// The rule, or a message with the nearest name.
    pub fn find(&self, name: &str) -> Result<&'static Rule, String> {
        self.get(name).ok_or_else(|| {
            if name.eq_ignore_ascii_case("all") || self.groups().contains(name) {
                return format!("`{name}` is a group, and one rule is needed here; --list-rules shows them");
            }
            let typed: String = name.to_lowercase().chars().take(64).collect();
            let distance = |rule: &&&Rule| (!rule.name.contains(&typed), strsim::levenshtein(rule.name, &typed));
            let nearest = self.rules.iter().min_by_key(distance).map_or("", |rule| rule.name);
            format!("unknown rule `{name}`; the nearest is `{nearest}`")
        })
    }

    /// The names that one item of a selection stands for.
    pub fn expand(&self, item: &str) -> Result<Vec<&'static str>, String> {
        match item.trim() {
            "" => Ok(Vec::new()),
            "all" | "ALL" => Ok(self.rules.iter().map(|rule| rule.name).collect()),
            name if self.groups().contains(name) => {
                Ok(self.rules.iter().filter(|rule| group_of(rule) == name).map(|rule| rule.name).collect())
            }
            name => Ok(vec![self.find(name)?.name]),
        }
    }

    pub fn groups(&self) -> BTreeSet<&'static str> {
        self.rules.iter().map(|rule| group_of(rule)).collect()
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    const fn rule(name: &'static str, severity: Severity, enabled_by_default: bool) -> Rule {
        Rule { name, severity, enabled_by_default, summary: "A summary", explanation: "An explanation." }
    }

    /// A few rules that stay as they are while the real ones change.
    pub fn catalog() -> Catalog {
        static RULES: [Rule; 5] = [
            rule("copy-out-of-bounds", Severity::Error, true),
            rule("leak", Severity::Warning, true),
            rule("unchecked-cleanup", Severity::Warning, false),
            rule("unchecked-launch", Severity::Warning, true),
            rule("unchecked-status", Severity::Warning, true),
        ];
        Catalog::of(&RULES.each_ref())
    }

    #[test]
    fn a_group_stands_for_all_its_rules() {
        let catalog = Catalog::built_in();
        assert_eq!(
            catalog.expand("torch").unwrap(),
            ["torch-current-stream", "torch-device-guard", "torch-dtype", "torch-strides"]
        );
        assert!(catalog.find("torch").err().unwrap().starts_with("`torch` is a group"));
        assert!(catalog.groups().iter().all(|group| catalog.get(group).is_none()));
    }

    #[test]
    fn an_unknown_name_is_refused_with_the_nearest() {
        let refusal = |name| catalog().find(name).err().unwrap();
        assert_eq!(refusal("unchecked_stats"), "unknown rule `unchecked_stats`; the nearest is `unchecked-status`");
        assert_eq!(refusal("bounds"), "unknown rule `bounds`; the nearest is `copy-out-of-bounds`");
    }
}
