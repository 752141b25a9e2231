//! Services and their endpoints.

use core::net::IpAddr;

use rustc_hash::FxHashSet;

use super::{Rules, metadata};
use crate::inspect::validate::field::{Field, separately, unique};
use crate::inspect::validate::forms::Form;
use crate::model::schema::json::formats::lenient_ip;

pub const RULES: Rules = &[
    ("Service", |service| {
        for rule in [ports, addresses, by_type, affinity] {
            separately(service.get("spec"), rule);
        }
    }),
    ("ServicePort", |port| {
        port.get("name").form(Form::DnsLabel);
        port.get("port").required().port();
        port.get("nodePort").port();
        port.get("targetPort").port_or_name();
        port.get("appProtocol").not_empty().form(Form::QualifiedName);
    }),
    ("EndpointSubset", |subset| {
        let has_address = subset.get("addresses").is_given() || subset.get("notReadyAddresses").is_given();
        subset.refuse_if(!has_address, "needs `addresses` or `notReadyAddresses`");
        require_names(subset.get("ports"));
    }),
    ("EndpointAddress", |address| {
        routable(address.get("ip"));
        address.get("hostname").form(Form::DnsLabel);
        address.get("nodeName").not_empty().form(Form::Subdomain);
    }),
    ("EndpointPort", |port| {
        port.get("name").form(Form::DnsLabel);
        port.get("port").required().port();
        port.get("appProtocol").not_empty().form(Form::QualifiedName);
    }),
    ("discovery.v1.EndpointSlice", endpoint_slice),
];

fn require_names(ports: Field) {
    for name in ports.items().map(|port| port.get("name")).filter(|_| ports.count() > 1) {
        name.refuse_if(
            name.node().is_none_or(|name| name.text().is_empty()),
            "is required where there are several ports",
        );
    }
}

fn ports(spec: Field) {
    let ports = spec.get("ports");
    require_names(ports);
    unique(ports.items().map(|port| port.get("name")));
    metadata::labels(spec.get("selector"));
    for key in ["port", "nodePort"] {
        let mut seen = FxHashSet::default();
        for port in ports.items().filter(|port| port.get(key).is_given()) {
            let protocol = Some(port.get("protocol").text()).filter(|it| !it.is_empty()).unwrap_or("TCP");
            port.get(key).refuse_if(!seen.insert((port.get(key).int(), protocol)), "is used twice with one protocol");
        }
    }
    if !is_headless(spec) && !spec.get("type").is("ExternalName") {
        ports.required();
    }
}

fn is_headless(spec: Field) -> bool {
    spec.get("clusterIP").is("None")
}

/// An address that others can reach.
fn routable(address: Field) {
    separately(address.required().form(Form::Ip), |address| {
        let is_special = |ip: IpAddr| match ip {
            _ if ip.is_unspecified() || ip.is_loopback() => true,
            IpAddr::V4(ip) => ip.is_link_local() || ip.octets().starts_with(&[224, 0, 0]),
            IpAddr::V6(ip) => ip.is_unicast_link_local(),
        };
        let problem = "must not be an unspecified, loopback or link-local address";
        address.refuse_if(lenient_ip(address.text()).is_some_and(is_special), problem);
    });
}

fn addresses(spec: Field) {
    for address in spec.get("externalIPs").items() {
        routable(address);
    }
    for range in spec.get("loadBalancerSourceRanges").items() {
        separately(range, |range| {
            if !Form::Cidr.fits(range.text().trim()) {
                range.required().form(Form::Cidr);
            }
        });
    }
    unique(spec.get("ipFamilies").at_most_items(2).items());
    let (first, all) = (spec.get("clusterIP"), spec.get("clusterIPs").at_most_items(2));
    for address in all.items().chain([first]).filter(|address| !address.is("None")) {
        address.form(Form::Ip);
    }
    if let Some(listed) = all.items().next() {
        listed.refuse_if(listed.text() != first.text(), "must be the same as `clusterIP`");
    }
    let is_dual = spec.get("ipFamilies").count() == 2 || all.count() == 2;
    let policy = spec.get("ipFamilyPolicy").not_empty();
    policy.refuse_if(is_dual && policy.is("SingleStack"), "cannot be `SingleStack` with two families");
}

fn by_type(spec: Field) {
    let kind = Some(spec.get("type").text()).filter(|kind| !kind.is_empty()).unwrap_or("ClusterIP");
    let is_on_nodes = matches!(kind, "LoadBalancer" | "NodePort");
    match kind {
        "ClusterIP" => {
            for port in spec.get("ports").items() {
                port.get("nodePort").forbid_given("for the type `ClusterIP`");
            }
        }
        "ExternalName" => {
            for name in ["clusterIP", "ipFamilies", "ipFamilyPolicy"] {
                spec.get(name).forbid_given("for the type `ExternalName`");
            }
            let name = spec.get("externalName").required();
            if !Form::Subdomain.fits(name.text().strip_suffix('.').unwrap_or(name.text())) {
                name.form(Form::Subdomain);
            }
        }
        _ if is_on_nodes => {
            spec.get("clusterIP").refuse_if(is_headless(spec), "can be `None` only for the type `ClusterIP`")
        }
        _ => return,
    }
    if kind != "ExternalName" {
        spec.get("internalTrafficPolicy").not_empty();
    }
    spec.get("trafficDistribution").not_empty().one_of(&["PreferClose", "PreferSameZone", "PreferSameNode"]);
    spec.get("loadBalancerClass").not_empty().form(Form::QualifiedName);
    if kind != "LoadBalancer" {
        let circumstance = "unless the type is `LoadBalancer`";
        spec.get("loadBalancerSourceRanges").forbid_given(circumstance);
        spec.get("loadBalancerClass").forbid(circumstance);
        spec.get("allocateLoadBalancerNodePorts").forbid(circumstance);
    }
    let (policy, health_port) = (spec.get("externalTrafficPolicy"), spec.get("healthCheckNodePort").port());
    if !is_on_nodes && (kind == "ExternalName" || !spec.get("externalIPs").is_given()) {
        policy.forbid_given("for a Service that cannot be reached from outside");
    }
    if kind != "LoadBalancer" || !policy.is("Local") {
        health_port.forbid_given("unless the type is `LoadBalancer` and `externalTrafficPolicy` is `Local`");
    }
}

fn affinity(spec: Field) {
    if spec.get("sessionAffinity").is("ClientIP") {
        spec.at("sessionAffinityConfig.clientIP.timeoutSeconds").within(1, 86400);
    }
}

fn endpoint_slice(slice: Field) {
    let mut names = FxHashSet::default();
    for port in slice.get("ports").items() {
        let name = port.get("name").form(Form::DnsLabel);
        name.refuse_if(!names.insert(name.text()), "must be unique");
        port.get("protocol").not_empty();
        port.get("appProtocol").not_empty().form(Form::QualifiedName);
    }
    let kind = slice.get("addressType").required().text();
    for endpoint in slice.get("endpoints").at_most_items(1000).items() {
        endpoint.get("hostname").not_empty().form(Form::DnsLabel);
        endpoint.get("nodeName").not_empty().form(Form::Subdomain);
        for address in endpoint.get("addresses").required().items().filter(|_| kind.starts_with("IPv")) {
            routable(address);
            let is_other = lenient_ip(address.text()).is_some_and(|ip| ip.is_ipv4() != (kind == "IPv4"));
            address.refuse_if(is_other, "must be of the slice's `addressType`");
        }
    }
}
