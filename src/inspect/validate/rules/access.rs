//! Roles and their bindings.

use super::Rules;
use crate::inspect::validate::field::Field;
use crate::inspect::validate::forms::Form;

const GROUP: &str = "rbac.authorization.k8s.io";

pub const RULES: Rules = &[
    ("rbac.v1.PolicyRule", policy_rule),
    ("rbac.v1.AggregationRule", |rule| rule.require(&["clusterRoleSelectors"])),
    ("rbac.v1.RoleBinding", |binding| role_reference(binding, &["Role", "ClusterRole"])),
    ("rbac.v1.ClusterRoleBinding", |binding| role_reference(binding, &["ClusterRole"])),
    ("rbac.v1.Subject", subject),
];

fn policy_rule(rule: Field) {
    rule.require(&["verbs"]);
    let urls = rule.get("nonResourceURLs");
    if !urls.is_given() {
        rule.require(&["apiGroups", "resources"]);
    } else if rule.object.resource.id().kind == "Role" {
        urls.forbid("in a Role; use a ClusterRole");
    } else if ["apiGroups", "resources", "resourceNames"].iter().any(|name| rule.get(name).is_given()) {
        urls.forbid("in a rule that is about resources too");
    }
}

fn role_reference(binding: Field, kinds: &[&str]) {
    let role = binding.get("roleRef").present();
    if role.is_set() {
        role.get("apiGroup").one_of(&[GROUP]);
        role.get("kind").required().one_of(kinds);
        role.get("name").required().form(Form::PathSegment);
    }
}

fn subject(subject: Field) {
    let name = subject.get("name").required();
    if !subject.get("kind").required().one_of(&["ServiceAccount", "User", "Group"]).is("ServiceAccount") {
        subject.get("apiGroup").one_of(&[GROUP]);
        return;
    }
    name.form(Form::Subdomain);
    if subject.object.resource.id().kind == "ClusterRoleBinding" {
        subject.get("namespace").required();
    }
    subject.get("apiGroup").forbid_given("for a ServiceAccount");
}
