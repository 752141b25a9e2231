//! Ingresses and network policies.

use core::net::IpAddr;

use super::Rules;
use crate::inspect::validate::field::Field;
use crate::inspect::validate::forms::Form;
use crate::model::schema::json::formats::{lenient_cidr, lenient_ip};

pub const RULES: Rules = &[
    ("networking.v1.Ingress", |ingress| {
        let spec = ingress.get("spec");
        let class = spec.get("ingressClassName").not_empty().form(Form::Subdomain);
        spec.refuse_if(
            !spec.get("defaultBackend").is_set() && !spec.get("rules").is_given(),
            "needs `rules` or `defaultBackend`",
        );
        let older = ingress.at("metadata.annotations").get("kubernetes.io/ingress.class");
        older.refuse_if(
            older.is_set() && class.is_set() && older.text() != class.text(),
            "must be the same as `ingressClassName`",
        );
    }),
    ("networking.v1.IngressRule", |rule| {
        let host = rule.get("host").form(Form::Host);
        host.refuse_if(lenient_ip(host.text()).is_some(), "must be a host name, not an IP address");
    }),
    ("networking.v1.HTTPIngressRuleValue", |http| http.require(&["paths"])),
    ("networking.v1.HTTPIngressPath", path),
    ("networking.v1.IngressBackend", |backend| {
        backend.exactly_one(&["service", "resource"]);
        if backend.get("resource").is_set() {
            object_reference(backend.get("resource"));
        }
    }),
    ("networking.v1.IngressServiceBackend", |service| {
        service.get("name").required().form(Form::ServiceName);
        let port = service.get("port");
        let (name, number) = (port.get("name").form(Form::PortName), port.get("number").port());
        port.refuse_if(name.is_given() == number.is_given(), "needs either `name` or `number`");
    }),
    ("networking.v1.IngressTLS", |tls| {
        tls.get("hosts").each_form(Form::Host);
        tls.get("secretName").form(Form::Subdomain);
    }),
    ("networking.v1.IngressClass", |class| _ = class.at("spec.controller").required().form(Form::DomainPath)),
    ("networking.v1.IngressClassParametersReference", |parameters| {
        object_reference(parameters);
        if parameters.get("scope").not_empty().one_of(&["Cluster", "Namespace"]).is("Namespace") {
            parameters.get("namespace").required().form(Form::DnsLabel);
        } else {
            parameters.get("namespace").forbid("unless `scope` is `Namespace`");
        }
    }),
    ("networking.v1.NetworkPolicySpec", |spec| {
        for kind in spec.get("policyTypes").at_most_items(2).items() {
            kind.required();
        }
    }),
    ("networking.v1.NetworkPolicyPort", policy_port),
    ("networking.v1.NetworkPolicyPeer", |peer| {
        let has_selector = peer.get("podSelector").is_set() || peer.get("namespaceSelector").is_set();
        if has_selector {
            peer.get("ipBlock").forbid("together with a selector; start a new item with `- `");
        }
        peer.refuse_if(
            !has_selector && !peer.get("ipBlock").is_set(),
            "needs `podSelector`, `namespaceSelector` or `ipBlock`",
        );
    }),
    ("networking.v1.IPBlock", |block| {
        let whole = lenient_cidr(block.get("cidr").required().form(Form::Cidr).text());
        for part in block.get("except").items() {
            let pair = whole.zip(lenient_cidr(part.required().form(Form::Cidr).text()));
            part.refuse_if(
                pair.is_some_and(|(whole, part)| !is_inside(part, whole)),
                "must be a smaller range inside `cidr`",
            );
        }
    }),
];

fn object_reference(reference: Field) {
    reference.get("apiGroup").not_empty().form(Form::Subdomain);
    reference.get("kind").required().form(Form::PathSegment);
    reference.get("name").required().form(Form::PathSegment);
}

fn path(rule: Field) {
    rule.get("backend").present();
    let (kind, path) = (rule.get("pathType").required().text(), rule.get("path"));
    let is_matched_by_steps = matches!(kind, "Exact" | "Prefix");
    if !path.text().starts_with('/') && (is_matched_by_steps || path.is_given()) {
        path.refuse("must start with `/`");
    }
    let inside = ["//", "/./", "/../", "%2f", "%2F"].into_iter().find(|part| path.text().contains(part));
    let at_end = ["/..", "/."].into_iter().find(|part| path.text().ends_with(part));
    if let Some(part) = inside.or(at_end).filter(|_| is_matched_by_steps) {
        path.refuse(format!("must not have `{part}`"));
    }
}

fn policy_port(rule: Field) {
    rule.get("protocol").not_empty();
    let (first, last) = (rule.get("port").not_empty().port_or_name(), rule.get("endPort").port());
    match first.int() {
        Some(first) => last.refuse_if(last.int().is_some_and(|last| last < first), "must not be less than `port`"),
        None => last.forbid("unless `port` is a number"),
    }
}

fn is_inside((address, length): (IpAddr, u8), (outer, outer_length): (IpAddr, u8)) -> bool {
    let bits = |address: IpAddr| match address {
        IpAddr::V4(address) => u128::from(address.to_bits()) << 96,
        IpAddr::V6(address) => address.to_bits(),
    };
    let shared = (bits(address) ^ bits(outer)).leading_zeros();
    address.is_ipv4() == outer.is_ipv4() && length > outer_length && shared >= outer_length.into()
}
